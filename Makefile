# Needs only Python 3 and make. Each target builds .venv from uv.lock when it has to.
PYTHON ?= python3
OUT ?= results/latest
BIN := .venv/bin
UV := .tools/bin/uv
SYNC := $(UV) sync --frozen --inexact --compile-bytecode --python "$$($(PYTHON) scripts/platforms.py)"
REMEDY := { echo "The set-up failed. If this machine has no Python with wheels, docs/install.md lists those that do: install one and pass it as PYTHON=, or use conda." >&2; exit 1; }

.PHONY: results lab book teaching author test lint unit nbval bench setup
.PHONY: check-book check-handout check-install check-wheels notebooks reference segmenter

results: .venv/.runtime  ## Run the series; pass options as ARGS="--dataset upol"
	$(BIN)/irislib run --out "$(OUT)" $(ARGS)

lab: .venv/.runtime  ## Open a copy of the notebooks, which git ignores, in JupyterLab
	$(BIN)/irislib lab $(ARGS)

book: .venv/.book  ## Write the course and the manual as a site, in results/book
	$(BIN)/python book/build.py results/book $(UV)

teaching: .venv/.teaching  ## Install nbgrader, which `irislib handout` needs

author: setup  ## Edit the originals in notebooks/, with the real sets out of reach
	IRISLIB_DATA="$$(mktemp -d)" JUPYTER_PREFER_ENV_PATH=1 JUPYTER_CONFIG_PATH="$(CURDIR)/settings/lab" \
		$(BIN)/jupyter lab notebooks $(ARGS)

# Each part leaves a core idle at times, so two run at once. macOS's make has no output-sync.
test: setup  ## Everything that must pass before a commit
	$(MAKE) --jobs=2 $(if $(filter output-sync,$(.FEATURES)),--output-sync) lint unit nbval

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

unit: setup
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

nbval: setup
	$(BIN)/python scripts/notebooks.py check

bench: setup  ## Measure each stage beside its baseline
	$(BIN)/python -m benchmarks $(ARGS)

check-book: setup book  ## Build the book, and read it in a browser
	$(BIN)/pytest tests/extras/test_book.py

check-handout: setup teaching  ## Take a class from the install to its feedback, with nbgrader
	$(BIN)/pytest tests/extras/test_handout.py

check-install: setup  ## Install the wheel, and from git, into clean environments and use them
	$(BIN)/python scripts/check_install.py --uv $(UV) $(ARGS)

check-wheels: setup  ## Check that the lock has wheels for each platform that the docs name
	$(BIN)/python scripts/platforms.py --check $(UV)

notebooks: setup  ## Refresh the outputs committed in notebooks/, on synthetic eyes
	$(BIN)/python scripts/notebooks.py refresh $(ARGS)

reference: .venv/.runtime  ## Run on the real sets, then refresh results/reference/, docs and notebooks
	$(SYNC) --no-dev --extra irisseg
	$(MAKE) results
	$(BIN)/python scripts/record_reference.py "$(OUT)"
	$(BIN)/python scripts/write_results.py
	$(BIN)/python scripts/notebooks.py refresh

segmenter: .venv/.runtime  ## Train the weights of `auto` on the real sets, and measure them
	$(SYNC) --no-dev --group training
	$(BIN)/python -m training.train $(ARGS)
	$(BIN)/python -m training.measure

setup: .venv/.development

.venv/.runtime: uv.lock pyproject.toml | $(UV)
	$(SYNC) --no-dev --no-install-project --no-build || $(REMEDY)
	$(SYNC) --no-dev
	touch $@

.venv/.development: uv.lock pyproject.toml | $(UV)
	$(SYNC) || $(REMEDY)
	touch $@ .venv/.runtime

.venv/.book: .venv/.runtime
	$(SYNC) --no-dev --group book
	touch $@

.venv/.teaching: .venv/.runtime
	$(SYNC) --no-dev --extra teaching
	touch $@

# Debian's Python may have pip without venv, or venv without pip.
$(UV):
	$(PYTHON) -m venv .tools && .tools/bin/python -m pip install --quiet "uv>=0.14,<0.15" \
		|| $(PYTHON) -m pip install --quiet --upgrade --target .tools "uv>=0.14,<0.15"
