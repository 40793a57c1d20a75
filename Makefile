PYTHON ?= python3
CORES ?= all
VENV ?= .venv
BIN = $(VENV)/bin
SNAKEMAKE = $(BIN)/snakemake --cores $(CORES) $(FLAGS)
PIP_INSTALL = $(BIN)/python -m pip install --quiet --constraint requirements.txt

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
	$(PYTHON) -m venv $(VENV)

$(VENV)/.workflow: pyproject.toml requirements.txt | $(BIN)/python
	$(PIP_INSTALL) --editable '.[workflow]'
	touch $@

$(VENV)/.%: $(VENV)/.workflow
	$(PIP_INSTALL) --editable '.[$*]'
	touch $@
