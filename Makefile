PYTHON ?= python3
BIN := .venv/bin
SOURCES := mddb ingest migrations queries
GCC_TARBALL ?= $(wildcard /usr/src/gcc-12/gcc-12*.tar.xz)

.PHONY: demo test lint bench gcc-tree install-check

demo: .venv/installed
	@mkdir -p build
	$(BIN)/mddb --db build/demo.sqlite ingest examples/gcc/tern
	$(BIN)/mddb --db build/demo.sqlite query bypass load alu

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 $(PYTEST_FLAGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m benchmarks $(BENCH_FLAGS)

# The parts of Debian's gcc-12-source that mddb reads, where the tests look for them.
gcc-tree:
	$(if $(GCC_TARBALL),,$(error install Debian's gcc-12-source, or set GCC_TARBALL))
	mkdir -p build/gcc-12
	tar -xf $(GCC_TARBALL) -C build/gcc-12 --strip-components=1 --wildcards \
	  --no-wildcards-match-slash '*/gcc/config' '*/gcc/common' '*/gcc/*.md' '*/gcc/*.def' \
	  '*/gcc/recog.cc' '*/gcc/BASE-VER'

install-check: .venv/installed-dev
	sh tests/check_install.sh $(BIN)/python

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q $(SOURCES)
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	$(BIN)/python -m compileall -q $(SOURCES)
	@touch $@ .venv/installed
