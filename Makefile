# make run [PORT=N]   start Keepword        make test   run all but the slow tests
# make setup          only build .venv      make lint   check style, types and imports
# make test-slow      run the rest: browser journeys, stacks, connectors, sandboxes, an upgrade and a short chaos run
# make docs           build the manual into site/, rewriting its generated pages and checking its links
# make wheel          build the wheel, and try it outside this folder
# make chaos [SEED=N] [MESSAGES=N] [KILLS=N]   take orders while parts are killed, then check the records
# make limits         try each limit just past its edge, under a cap on memory
# make bench [ONLY="turns verify"] [DATA=FOLDER]   run the benchmarks, and print their ratios
# make messages       bring the translation catalogues up to date with the code, and compile them
# make pins           pin the dependencies of pyproject.toml in the requirements files

PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
NO_DOWNLOAD := { echo "Could not install the Python packages (pip's reason is in .venv/pip.log). \
Check the network and try again." >&2; exit 1; }
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder

.PHONY: run setup test test-slow lint docs messages wheel chaos limits bench pins
.NOTPARALLEL:

run: setup
	@exec $(BIN)/keepword up $(if $(PORT),--port "$(PORT)")

setup: .venv/installed
	@:

test: .venv/installed-dev
	@$(BIN)/python -m compileall -q agents audit console knowledge
	$(PYTEST) -m "not slow"

test-slow: .venv/installed-dev
	@$(BIN)/python -m tests.browser
	@$(BIN)/python -m compileall -q agents audit console knowledge
	$(PYTEST) -m slow
	$(BIN)/python -m tests.chaos --seed 5 --messages 160 --kills 10

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/python -m mkdocs build

messages: .venv/installed-dev
	$(BIN)/python -m tests.translations

wheel: .venv/installed
	@$(PIP) uv
	$(BIN)/python -B -m tests.wheel

chaos: .venv/installed-dev
	@exec $(BIN)/python -m tests.chaos $(if $(SEED),--seed "$(SEED)") \
		$(if $(MESSAGES),--messages "$(MESSAGES)") $(if $(KILLS),--kills "$(KILLS)")

limits: .venv/installed-dev
	$(BIN)/pytest -p tests.limits.cap tests/limits/check_*.py

bench: .venv/installed-dev
	@$(BIN)/python -m compileall -q agents audit console knowledge
	@exec $(BIN)/python -m benchmarks --data "$(or $(DATA),../shared/data)" $(ONLY)

pins: $(BIN)/pip
	@$(PIP) uv
	$(COMPILE) pyproject.toml -o requirements.txt
	$(COMPILE) pyproject.toml --extra dev -c requirements.txt -o requirements-dev.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "Keepword needs Python 3.11 or newer. Install it, or name it: make PYTHON=python3.12" >&2; exit 1; }
	@$(PYTHON) -m venv .venv >/dev/null 2>&1 || { \
		echo "Could not create .venv. Check that this folder is writable, and that Python has its venv \
	module (on Debian and Ubuntu: apt-get install python3-venv)." >&2; exit 1; }

.venv/installed: requirements.txt pyproject.toml | $(BIN)/pip
	@echo "Installing the Python packages into .venv (a minute or two, once)"
	@$(PIP) -r requirements.txt -e . >.venv/pip.log 2>&1 || $(NO_DOWNLOAD)
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	@echo "Installing the test and lint tools into .venv"
	@$(PIP) -r requirements-dev.txt >.venv/pip.log 2>&1 || $(NO_DOWNLOAD)
	@touch $@
