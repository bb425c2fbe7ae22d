PYTHON ?= python3
BIN := .venv/bin

.PHONY: serve test lint deep

serve: .venv/app
	$(BIN)/texsite serve $(ARGS)

test: .venv/dev
	$(BIN)/pytest $(ARGS)

deep: .venv/app
	$(BIN)/pip install --editable ".[deep]"

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	TEXSITE_DATA_DIR=.mypy_cache/data $(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/app: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable ".[dev]"
	touch $@ .venv/app
