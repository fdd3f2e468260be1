PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint reference picture coverage-study bench

demo: .venv/.product
	$(BIN)/evalstats classify fixtures/preds.jsonl

test: .venv/.test
	$(BIN)/pytest -q -n 2

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.3.8 ci --error-on-warnings

# Rewrites the docs' tables of metrics, options and notes, and the suite's schema, from the product itself.
reference: .venv/.test
	$(BIN)/python -m tools.reference

picture: .venv/.test
	$(BIN)/python -m tools.picture

coverage-study: .venv/.test
	$(BIN)/python -m benchmarks.coverage

bench: .venv/.test
	$(BIN)/python -m benchmarks.speed

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/.test: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e '.[test]'
	touch $@ .venv/.product

.venv/.lint: .venv/.test
	$(BIN)/python -m pip install --quiet -e '.[lint]'
	touch $@
