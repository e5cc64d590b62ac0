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

# The peers live in an environment of their own. Two of them need Python 3.12 or later.
BENCH_PYTHON ?= $(shell for python in $(PYTHON) python3.13 python3.12 $$HOME/.pyenv/versions/3.1[23]*/bin/python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null && echo $$python && break; done)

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
	$(or $(BENCH_PYTHON),$(error The peers need Python 3.12: make bench BENCH_PYTHON=/path/to/it)) -m venv .venv-bench
	.venv-bench/bin/python -m pip install -q -e . -r benchmarks/requirements.txt
	touch $@
