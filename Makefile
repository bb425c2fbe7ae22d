PYTHON ?= python3
BIN := .venv/bin

.PHONY: serve test lint deep heic

serve: .venv/app
	$(BIN)/texsite serve $(ARGS)

test: .venv/dev
	$(BIN)/pytest --numprocesses 3 --dist worksteal $(ARGS)

deep heic: .venv/app
	$(BIN)/pip install --editable ".[$@]"

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/djlint templates --lint --check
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
