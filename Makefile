PYTHON ?= python3
# What users run: the `all` extra, and nothing else.
VENV := .venv
# Also the semantic plugin and the tools, apart so that they do not change how `beacon` behaves or how fast it starts.
DEV ?= .venv-dev
PLUGINS := $(patsubst %/pyproject.toml,%,$(wildcard plugins/*/pyproject.toml))
PROJECTS := pyproject.toml constraints.txt $(PLUGINS:%=%/pyproject.toml)
INSTALL := -m pip install --quiet --disable-pip-version-check -c constraints.txt
# For other people's programs: a network namespace that has only loopback. Linux only.
OFFLINE = unshare --net $$([ $$(id -u) = 0 ] || echo --map-root-user) sh -c 'ip link set lo up && exec "$$@"' sh

.PHONY: install demo test lint packages e2e bench

install: $(VENV)/.installed

demo: install
	@home=$$(mktemp -d) && env -i HOME="$$home" PATH="$$PATH" $(VENV)/bin/beacon demo && rmdir "$$home"

test: $(DEV)/.installed
	$(DEV)/bin/pytest -q -n auto

lint: $(DEV)/.installed
	$(DEV)/bin/ruff check .
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/mypy --strict beacon_core $(wildcard plugins/*/beacon_*)
	$(DEV)/bin/lint-imports

packages: $(DEV)/.installed
	PATH="$(CURDIR)/$(DEV)/bin:$$PATH" .ci/packages

e2e: $(DEV)/.installed .e2e/.installed .e2e/llama/bin/llama-server .e2e/model.gguf
	PATH="$(CURDIR)/$(DEV)/bin:$(CURDIR)/.e2e/node_modules/.bin:$$PATH" $(OFFLINE) pytest -q e2e --basetemp=/var/tmp/beacon-e2e

bench: install .bench/peer/.installed
	@$(OFFLINE) $(VENV)/bin/python benchmarks/speed.py .bench .bench/peer/bin/agentsview $(PARTS)

%/bin/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Beacon needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $*

$(VENV)/.installed: $(PROJECTS) | $(VENV)/bin/python
	$(VENV)/bin/python $(INSTALL) hatchling editables
	$(VENV)/bin/python $(INSTALL) --no-build-isolation -e . $(patsubst %,-e %,$(filter-out plugins/recall_semantic,$(PLUGINS)))
	@touch $@

$(DEV)/.installed: $(PROJECTS) requirements-dev.txt | $(DEV)/bin/python
	$(DEV)/bin/python $(INSTALL) uv
	$(DEV)/bin/uv pip install --quiet --compile-bytecode --python $(DEV)/bin/python -c constraints.txt \
		-r requirements-dev.txt -e . $(PLUGINS:%=-e %)
	@touch $@

.e2e/.installed: e2e/package.json
	mkdir -p .e2e && cp e2e/package.json .e2e/
	npm install --prefix .e2e --silent --no-package-lock
	@touch $@

.e2e/llama/bin/llama-server:
	micromamba create --yes --quiet --prefix "$(CURDIR)/.e2e/llama" --channel conda-forge llama.cpp

.e2e/model.gguf: e2e/make_model.py | $(DEV)/.installed
	mkdir -p .e2e
	$(DEV)/bin/uv run --quiet --no-project --isolated --with gguf,huggingface-hub,ml-dtypes,safetensors $< $@

.bench/peer/.installed: | .bench/peer/bin/python
	.bench/peer/bin/python -m pip install --quiet --disable-pip-version-check agentsview==0.46.1
	@touch $@
