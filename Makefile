PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs bench ablations

demo: .venv/installed
	$(BIN)/saltus compare examples/flights-july.parquet --against examples/flights-january.parquet

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto --dist loadgroup

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . site
	@echo The manual is at site/docs/index.html

# The peers live in an environment of their own.
bench: .venv-bench/installed
	DO_NOT_TRACK=1 .venv-bench/bin/python -m benchmarks $(ONLY)

ablations: .venv/installed-dev
	$(BIN)/python -m benchmarks.ablation $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@ .venv/installed

.venv-bench/installed: pyproject.toml benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install -q -e . -r benchmarks/requirements.txt
	touch $@
