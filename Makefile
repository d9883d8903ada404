# Each target sets up .venv first. Only Python 3.14 and make are needed.
PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
DATA ?= ../shared/data
STORES ?= store
BIN = $(VENV)/bin

.PHONY: demo test lint ready-en ready-en-fast ready-zh

demo: $(VENV)/.installed
	$(BIN)/m3hg predict examples/dinner --model en

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Rebuild a pretrained model. DATA holds a folder for each corpus (see docs/inputs.md).
ENGLISH = --dataset ecf --dataset reccon --dataset written-support --dataset written-talk \
  --dataset goemotions --dataset service --spans $(DATA)/semeval/Subtask_1_train.json --restyle bare

# One round of training: its recipe's name, extract's options, and the model's folder.
define round
	$(BIN)/m3hg extract $(2) --data $(DATA) --tuning recipes/$(1).toml --int8 --out $(STORES)/$(1).h5
	$(BIN)/m3hg fit --features $(STORES)/$(1).h5 --out $(3) --overwrite
endef

ready-en: $(VENV)/.installed
	$(call round,en,$(ENGLISH),$(STORES)/en-first)
	$(call round,en-again,$(ENGLISH) --text-encoder $(STORES)/en-first,m3hg/pretrained/en)

ready-en-fast: $(VENV)/.installed # after ready-en, whose first round teaches it
	$(call round,en-fast,$(ENGLISH) --text-encoder FacebookAI/roberta-base --teacher $(STORES)/en.h5,m3hg/pretrained/en-fast)

ready-zh: $(VENV)/.installed
	$(call round,zh,--dataset mecad --dataset mecesd --dataset ecf,$(STORES)/zh-first)
	$(call round,zh-again,--dataset mecad --dataset ecf --text-encoder $(STORES)/zh-first,m3hg/pretrained/zh)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@ $(VENV)/.installed
