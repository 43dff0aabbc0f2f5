PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet -c constraints.txt

.PHONY: demo test lint browser

demo: runs/demo/provenance.json
	$(BIN)/omt evaluate --model runs/demo --data starter
	$(BIN)/omt code examples/sosci_export.csv --model runs/demo --output runs/demo-answers.csv
	@head -n 4 runs/demo-answers.csv | cut -c 1-200

# A finished model is kept: delete runs/demo to train it again.
runs/demo/provenance.json: | .venv/installed
	$(BIN)/omt train --data starter --output runs/demo

test: .venv/installed-dev browser
	$(BIN)/python -m pytest -n 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The browser tests need Chromium. Outside CI they are skipped if it cannot be installed.
browser:
	@command -v chromium >/dev/null \
	  || (apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium) >/dev/null \
	  || echo "Install Chromium to run the browser tests."

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e ".[dev]"
	@touch $@ .venv/installed
