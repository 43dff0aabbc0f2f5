PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install -c constraints.txt
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

LOWEST := .venv/lowest
SITE := import sysconfig; print(sysconfig.get_path('purelib'))
# What the widget fetches from a CDN. Its test serves these copies instead.
WIDGET_PACKAGES := @huggingface/transformers@4.3.2 onnxruntime-web@1.31.0-dev.20260914-8d85527a0
TEST_NEEDS := .venv/installed-dev .venv/transformers-4 .venv/npm browser r calc

.PHONY: app demo starter cards catalogue test test-lowest lint browser r calc

demo: .venv/installed
	$(BIN)/python examples/demo.py
	$(BIN)/omt code examples/sosci_export.csv --model runs/demo --output runs/demo-answers.csv
	$(BIN)/omt report runs/demo-answers.csv --output runs/demo-report.html

# Trains a ready model again, for hours on a CPU, and puts it into the package. It resumes.
# FLAGS go to train.py. MEASURE takes options of benchmarks/outside.py, such as --pse FILE.
NAME ?= starter
starter: runs/$(NAME)/provenance.json
	$(BIN)/python benchmarks/outside.py --model runs/$(NAME) --record $(MEASURE)
	$(BIN)/python scripts/pack_starter.py runs/$(NAME) $(NAME)
	$(MAKE) cards

# The two settings keep glibc from returning memory after each step, only to ask for it again.
runs/$(NAME)/provenance.json: | .venv/installed
	MALLOC_TRIM_THRESHOLD_=2000000000 MALLOC_MMAP_THRESHOLD_=33000000 \
	  $(BIN)/python train.py --data starter --recipe $(NAME) --output runs/$(NAME) $(FLAGS)

cards: .venv/installed
	$(BIN)/python scripts/write_cards.py

catalogue: .venv/installed
	$(BIN)/python scripts/update_catalogue.py

app: .venv/installed-app
	$(BIN)/omt app --open

test: $(TEST_NEEDS)
	$(BIN)/python -m pytest -n 2 --dist loadfile

# The tests, with each dependency at its lower bound. All else, torch too, is shared with .venv.
test-lowest: $(TEST_NEEDS)
	$(PYTHON) -m venv --clear $(LOWEST)
	$(BIN)/python -c "$(SITE)" > "$$($(LOWEST)/bin/python -c "$(SITE)")/shared.pth"
	$(LOWEST)/bin/pip install --quiet -e . $$($(BIN)/python tests/lower_bounds.py)
	$(LOWEST)/bin/python -m pytest -n 2 --dist loadfile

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

# The exported R script is run in R. Outside CI its tests are skipped if R cannot be installed.
r:
	@command -v Rscript >/dev/null \
	  || (apt-get update -qq && apt-get install -y -qq --no-install-recommends r-base-core) >/dev/null \
	  || echo "Install R to test the exported script."

# A workbook is saved by LibreOffice, and read back.
calc:
	@command -v soffice >/dev/null \
	  || (apt-get update -qq && apt-get install -y -qq --no-install-recommends libreoffice-calc-nogui) >/dev/null \
	  || echo "Install LibreOffice to test a workbook that it has saved."

# The oldest transformers that a published model supports. Its tests put this first on the path.
.venv/transformers-4: tests/transformers-4.txt | $(BIN)/python
	rm -rf $@ $@.tmp
	$(BIN)/python -m pip install --quiet --no-deps --target $@.tmp -r $<
	mv $@.tmp $@

# Packed, not installed: their dependencies are large, and serve Node alone.
.venv/npm: Makefile | $(BIN)/python
	command -v npm >/dev/null || (apt-get update -qq && apt-get install -y -qq npm) >/dev/null
	rm -rf $@ $@.tmp
	set -e; for package in $(WIDGET_PACKAGES); do \
	  mkdir -p $@.tmp/$$package; \
	  (cd $@.tmp/$$package && tar -xzf "$$(npm pack --silent $$package)" --strip-components 1); \
	done
	mv $@.tmp $@

$(BIN)/python:
	@$(PYTHON) scripts/check_platform.py
	$(PYTHON) -m venv .venv

# On Linux, PyPI's torch brings 3 GB of CUDA, which is of no use without an NVIDIA GPU.
.venv/torch: constraints.txt | $(BIN)/python
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
	  echo "There is no NVIDIA GPU, so torch's CPU build will do."; \
	  $(INSTALL) --no-deps --retries 0 --timeout 15 --index-url $(TORCH_INDEX) torch \
	    || echo "That build is out of reach. The usual one follows, and may take 3 GB."; \
	fi
	@touch $@

.venv/installed: pyproject.toml .venv/torch
	$(INSTALL) -e .
	@touch $@

.venv/installed-app: pyproject.toml .venv/torch
	$(INSTALL) -e ".[app]"
	@touch $@ .venv/installed

.venv/installed-dev: pyproject.toml .venv/torch
	$(INSTALL) -e ".[dev]"
	@touch $@ .venv/installed
