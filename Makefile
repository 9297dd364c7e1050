PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-producers lint schema benchmark soak

run: .venv/installed
	@exec $(BIN)/lineage-gateway serve --demo

test: .venv/installed-test
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-producers: .venv/installed-test .venv-spark/installed .venv-dbt/installed .venv-airflow/installed
	$(BIN)/pytest examples/tests --timeout 900

lint: .venv/installed-test .venv/installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m gateway.api.schema | diff schema.graphql - || { echo "Run: make schema"; exit 1; }

schema: .venv/installed
	$(BIN)/python -m gateway.api.schema > schema.graphql

benchmark: .venv/installed
	$(BIN)/python -m benchmarks $(ARGS)

soak: .venv/installed-test
	$(BIN)/python -m soak $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed. Name one: make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@

.venv-%/installed: examples/%/requirements.txt | $(BIN)/python
	$(BIN)/python -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --requirement $<
	@touch $@
