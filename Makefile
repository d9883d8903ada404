# Each target sets up .venv first. Only Python 3.11+ and make are needed.
PYTHON ?= python3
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
en = $(ENGLISH)
en-fast = $(ENGLISH) --text-encoder FacebookAI/roberta-base --teacher $(STORES)/en.h5 # ready-en's
zh = --dataset mecad --dataset mecesd --dataset ecf

ready-en ready-en-fast ready-zh: ready-%: $(VENV)/.installed
	$(BIN)/m3hg extract $($*) --data $(DATA) --tuning recipes/$*.toml --int8 --out $(STORES)/$*.h5
	$(BIN)/m3hg fit --features $(STORES)/$*.h5 --out m3hg/pretrained/$* --overwrite

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@ $(VENV)/.installed
