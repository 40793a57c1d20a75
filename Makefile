PYTHON ?= python3
CORES ?= all
VENV ?= .venv
BIN = $(VENV)/bin
SNAKEMAKE = $(BIN)/snakemake --cores $(CORES) $(FLAGS)
PIP_INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --prefer-binary
# requirements.txt where all its pins have wheels, and otherwise empty.
PINS = $(VENV)/pins.txt
INSTALL_WORKFLOW = $(PIP_INSTALL) --only-binary :all: --constraint $(PINS) --editable '.[workflow]'

.PHONY: demo demo-everything thesis everything report compare reference install test test-system lint format benchmark

demo: $(VENV)/.workflow
	$(SNAKEMAKE) --configfile config/demo.yaml

demo-everything: $(VENV)/.workflow
	$(SNAKEMAKE) --configfile config/demo.yaml -- everything

thesis: $(VENV)/.workflow
	$(SNAKEMAKE)

everything: $(VENV)/.peers
	$(SNAKEMAKE) -- everything

report: thesis
	$(SNAKEMAKE) --report results/thesis/report.html

compare: $(VENV)/.workflow
	$(SNAKEMAKE) --force -- compare

reference: $(VENV)/.peers
	$(SNAKEMAKE) --force -- update_reference

install: $(VENV)/.workflow

test: $(VENV)/.dev
	$(BIN)/pytest -m "not system" $(FLAGS)

test-system: $(VENV)/.dev $(VENV)/.slurm
	$(BIN)/pytest -m system $(FLAGS)

benchmark: $(VENV)/.peers
	$(BIN)/python -m benchmarks $(FLAGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow pac_core benchmarks/Snakefile
	$(BIN)/snakemake --lint

format: $(VENV)/.dev
	$(BIN)/ruff check --fix-only --quiet
	$(BIN)/ruff format --quiet
	$(BIN)/snakefmt Snakefile workflow pac_core benchmarks/Snakefile

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else \
		"pac-core needs Python 3.11 or later. Name one: make PYTHON=python3.13")'
	$(PYTHON) -m venv $(VENV)

# Only two small packages that Snakemake needs may be built. Anything else could take an hour.
$(VENV)/.workflow: pyproject.toml requirements.txt | $(BIN)/python
	@echo "Installing pac-core into $(VENV)"
	@$(PIP_INSTALL) --constraint requirements.txt connection_pool immutables || { \
		echo "Could not install Snakemake's dependencies. From Python 3.14 on, one needs a C compiler."; \
		exit 1; }
	@cp requirements.txt $(PINS)
	@$(INSTALL_WORKFLOW) 2>$(VENV)/pinned.log || { \
		echo "The pinned versions do not install here ($(VENV)/pinned.log); taking the newest with wheels."; \
		: >$(PINS); $(INSTALL_WORKFLOW); } || { \
		echo "A dependency has no wheel for this Python and system, or pip could not reach its index."; \
		echo "Delete $(VENV) and try another Python: make PYTHON=python3.13"; \
		exit 1; }
	@touch $@

$(VENV)/.%: $(VENV)/.workflow
	$(PIP_INSTALL) --constraint $(PINS) --editable '.[$*]'
	touch $@
