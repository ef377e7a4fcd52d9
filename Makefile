# Each target does its own set-up, in .venv. It needs only Python 3.11 to 3.14, except that `web` needs Node,
# and `test-all` needs Node and micromamba.

PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$name -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check

# The tests start hundreds of processes, and without cached bytecode each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all lint docs web
# Two pips must not write to one environment at once.
.NOTPARALLEL:

demo: .venv/.installed
	@$(BIN)/memwell demo

test: .venv/.installed-test
	$(BIN)/python $(if $(COVERAGE_FILE),-m coverage run) -m pytest -n auto --dist worksteal --quick

test-all: .venv/.installed-test-all tests/clients/node_modules/.installed
	.ci/browser
	.ci/postgres .ci/test-all

lint: .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src
	$(BIN)/lint-imports

docs: .venv/.installed
	$(BIN)/python -m tests.support.reference
	$(BIN)/python -m tests.promises.names

# The bundle that this builds is committed, so that installing needs no Node.
web: web/node_modules/.installed
	cd web && npm run --silent check && npm run --silent build

$(BIN)/python:
	$(or $(PYTHON),$(error Memwell needs Python 3.11 to 3.14. Install it, or run make with PYTHON=/path/to/python)) -m venv .venv

# An environment that uv made, or one whose creation was interrupted, has no pip.
$(BIN)/pip3: | $(BIN)/python
	@test -e $@ || $(BIN)/python -m ensurepip

.venv/.installed: pyproject.toml | $(BIN)/pip3
	$(PIP) install --quiet --editable .
	@touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/pip3
	$(PIP) install --quiet --editable '.[$*]'
	@touch $@ .venv/.installed

tests/clients/node_modules/.installed: tests/clients/package.json
	cd tests/clients && npm install --ignore-scripts --no-package-lock --no-audit --no-fund
	@touch $@

web/node_modules/.installed: web/package.json web/package-lock.json
	cd web && npm ci --ignore-scripts --no-audit --no-fund
	@touch $@
