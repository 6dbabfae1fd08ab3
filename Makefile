# Needs only Python 3.11 or later. Each target builds .venv from uv.lock when it has to.
PYTHON ?= python3
OUT ?= results/latest
BIN := .venv/bin
UV := .tools/bin/uv
SYNC := $(UV) sync --frozen --inexact --compile-bytecode --python "$(PYTHON)"

.PHONY: results lab author test lint unit nbval bench check-install notebooks reference segmenter setup

results: .venv/.runtime  ## Run the series; pass options as ARGS="--dataset upol"
	$(BIN)/irislib run --out "$(OUT)" $(ARGS)

lab: .venv/.runtime  ## Open a copy of the notebooks, which git ignores, in JupyterLab
	$(BIN)/irislib lab $(ARGS)

author: setup  ## Edit the originals in notebooks/, with the real sets out of reach
	IRISLIB_DATA="$$(mktemp -d)" JUPYTER_PREFER_ENV_PATH=1 $(BIN)/jupyter lab notebooks $(ARGS)

test: lint unit nbval  ## Everything that must pass before a commit

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

unit: setup
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

nbval: setup
	$(BIN)/python scripts/notebooks.py check

bench: setup  ## Measure each stage beside its baseline
	$(BIN)/python -m benchmarks $(ARGS)

check-install: setup  ## Install the wheel, and from git, into clean environments and use them
	$(BIN)/python scripts/check_install.py --uv $(UV) $(ARGS)

notebooks: setup  ## Refresh the outputs committed in notebooks/, on synthetic eyes
	$(BIN)/python scripts/notebooks.py refresh $(ARGS)

reference: results  ## Run on the real sets, then refresh results/reference/ and the notebooks
	$(BIN)/python scripts/record_reference.py "$(OUT)"
	$(BIN)/python scripts/notebooks.py refresh

segmenter: .venv/.runtime  ## Train the weights of `auto` on the real sets, and measure them
	$(SYNC) --no-dev --group training
	$(BIN)/python -m training.train $(ARGS)
	$(BIN)/python -m training.measure

setup: .venv/.development

.venv/.runtime: uv.lock pyproject.toml | $(UV)
	$(SYNC) --no-dev
	touch $@

.venv/.development: uv.lock pyproject.toml | $(UV)
	$(SYNC)
	touch $@ .venv/.runtime

# Debian's Python may have pip without venv, or venv without pip.
$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "irislib needs Python 3.11 or later: set PYTHON to one.")'
	$(PYTHON) -m venv .tools && .tools/bin/python -m pip install --quiet "uv>=0.14,<0.15" \
		|| $(PYTHON) -m pip install --quiet --upgrade --target .tools "uv>=0.14,<0.15"
