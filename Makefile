# Each target sets up .venv first. Only Python 3.11+ and make are needed.
PYTHON ?= python3
VENV ?= .venv
DATA ?= ../shared/data
BIN = $(VENV)/bin

.PHONY: demo test lint ready-en ready-zh

demo: $(VENV)/.installed
	$(BIN)/m3hg predict examples/dinner --model en

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Rebuild a pretrained model. DATA holds the folders ecf/, mecad/ and semeval/ (see docs/inputs.md).
ready-en: $(VENV)/.installed
	$(BIN)/m3hg extract --dataset ecf --data $(DATA) --spans $(DATA)/semeval/Subtask_1_train.json
	$(BIN)/m3hg fit --features store/ecf.h5 --out m3hg/pretrained/en

ready-zh: $(VENV)/.installed
	$(BIN)/m3hg extract --dataset mecad --dataset ecf --data $(DATA) --epochs 1
	$(BIN)/m3hg fit --features store/mecad+ecf.h5 --out m3hg/pretrained/zh

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@ $(VENV)/.installed
