PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PLUGINS := $(patsubst %/pyproject.toml,%,$(wildcard plugins/*/pyproject.toml))
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: install demo test lint e2e bench

install: $(VENV)/.installed

demo: install
	home=$$(mktemp -d) && env -i HOME="$$home" PATH="$$PATH" $(BIN)/beacon demo && rmdir "$$home"

test: $(VENV)/.dev
	$(BIN)/pytest -q -n auto

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict beacon_core $(wildcard plugins/*/beacon_*)
	$(BIN)/lint-imports

$(VENV)/.installed: pyproject.toml constraints.txt $(PLUGINS:%=%/pyproject.toml)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Beacon needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(PIP) -e . $(PLUGINS:%=-e %)
	@touch $@

$(VENV)/.dev: $(VENV)/.installed requirements-dev.txt
	$(PIP) -r requirements-dev.txt
	@touch $@

# These two run other people's programs, so they get a network namespace that has only loopback. Linux only.
OFFLINE = unshare --net $$([ $$(id -u) = 0 ] || echo --map-root-user) sh -c 'ip link set lo up && exec "$$@"' sh

e2e: $(VENV)/.dev .e2e/.installed
	PATH="$(CURDIR)/$(BIN):$(CURDIR)/.e2e/node_modules/.bin:$$PATH" $(OFFLINE) pytest -q e2e --basetemp=/var/tmp/beacon-e2e

bench: install .bench/peer/.installed
	$(OFFLINE) $(BIN)/python benchmarks/speed.py .bench .bench/peer/bin/agentsview $(PARTS)

.bench/peer/.installed:
	$(PYTHON) -m venv .bench/peer && .bench/peer/bin/python -m pip install --quiet agentsview==0.46.1
	@touch $@

.e2e/.installed: e2e/package.json
	mkdir -p .e2e && cp e2e/package.json .e2e/
	npm install --prefix .e2e --silent --no-package-lock
	@touch $@
