# Every target does its own set-up: missing Debian packages, then the virtual environment.

PYTHON ?= python3
WORKERS ?= 2
BIN := .venv/bin

.PHONY: help setup peers demo test test-full lint demo-model docs tools
.DELETE_ON_ERROR:

help:
	@echo "make demo        detect attacks on the simulated SoC, offline"
	@echo "make test        lint, type-check and test"
	@echo "make test-full   also the long tests"
	@echo "make setup       only the set-up; leaves $(BIN)/yett with all that it can use"
	@echo "make peers       also what the benchmarks compare Yett with"
	@echo "make demo-model  retrain the model that the demo ships"
	@echo "make docs        refresh the command reference in docs/cli.md"

demo: .venv/has-base
	$(BIN)/yett demo

setup: .venv/has-extras
	@PYTHON="$(PYTHON)" sh scripts/install-tools.sh images

peers: .venv/has-peers
	@PYTHON="$(PYTHON)" sh scripts/install-tools.sh peers

# Ruff's cache misses that a new module changes how other files' imports sort.
lint: setup
	$(BIN)/ruff check --no-cache .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry models gateware soc host

test: lint
	$(BIN)/pytest -n $(WORKERS) --dist loadfile -m "not full" --timeout 600

test-full: lint peers
	$(BIN)/pytest -n $(WORKERS) --dist loadfile

demo-model: setup
	$(BIN)/python -m yett.demo

docs: .venv/has-base
	$(BIN)/python -m yett.cli.manual docs/cli.md

tools:
	@PYTHON="$(PYTHON)" sh scripts/install-tools.sh

# pip comes last in a new environment, so a creation that was cut short is done again.
$(BIN)/pip: | tools
	$(PYTHON) -m venv .venv

.venv/has-base: pyproject.toml | tools $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check --quiet --editable .
	@touch $@

.venv/has-extras: pyproject.toml | tools $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check --quiet --editable ".[train,attack,cluster,fpga,dev]"
	@touch .venv/has-base $@

.venv/has-peers: .venv/has-extras
	$(BIN)/python -m pip install --disable-pip-version-check --quiet --editable ".[peers]"
	@touch $@
