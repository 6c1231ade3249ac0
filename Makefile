PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint lock

install: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -qq --no-deps --requirement requirements.lock
	$(BIN)/pip install -qq --no-deps --editable .
	touch $@

demo: install
	$(BIN)/dbt build
	$(BIN)/twyman report --out .

# Each test process has a core, so more threads for small matrices would only wait for each other.
test: install
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 -rfEs

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/dbt build --quiet
	$(BIN)/sqlfluff lint models dbt_project/tests

COMPILE := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate

lock:
	$(COMPILE) --all-extras --output-file requirements-all.lock
	$(COMPILE) --extra dev --constraint requirements-all.lock --output-file requirements.lock
