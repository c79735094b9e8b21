PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: setup demo test test-fast lint bench graph

setup: .venv/installed

.venv/installed: pyproject.toml envs/constraints.txt workflow/nigra/imaging/t1/ants_worker.py
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint envs/constraints.txt --editable '.[dev]'
	-$(BIN)/python -m nigra.imaging.t1.ants_process
	touch $@

demo: setup
	$(BIN)/snakemake --cores $(CORES)

test: setup
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder

test-fast: setup
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup -m "not slow" tests/unit

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

bench: setup
	$(BIN)/python -m tests.benchmarks $(ONLY)

graph: demo
	$(BIN)/snakemake --rulegraph dot | $(BIN)/python -m tests.helpers.rule_graph | tred | dot -Tsvg >docs/rules.svg
