PYTHON ?= python3
BIN := .venv/bin
CORE := .venv/.core
READY := .venv/.ready

.PHONY: demo test test-engines lint bench clean

demo: $(CORE)
	$(BIN)/tremaux queens 8
	$(BIN)/tremaux queens 16 --count
	$(BIN)/tremaux run examples/langford.py:Langford 12 --count
	$(BIN)/tremaux run examples/langford.py:Langford 12 --explain

# Many tests start a new process, which should not have to compile the source again.
test: $(READY)
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -q -n 2 --dist loadgroup

# The compiler, the engines and checkpoints on another Python: `make test-engines PYTHON=python3.15`.
test-engines:
	$(PYTHON) -m venv --clear build/other
	build/other/bin/pip install -q -e . pytest pytest-xdist
	build/other/bin/pytest -q -n 2 tests/compiler tests/functions tests/search tests/running/test_checkpoint.py --ignore tests/search/test_gpu.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# `make bench ONLY=engine` runs one suite. The baselines need a C compiler.
bench: $(READY)
	$(BIN)/pip install -q -e '.[bench]'
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m bench $(ONLY)

$(CORE): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

$(READY): $(CORE)
	$(BIN)/pip install -q -e '.[dev]'
	touch $@

clean:
	rm -rf .venv build
