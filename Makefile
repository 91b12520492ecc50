VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)

.PHONY: run test lint demo bench chaos

# ARGS go to the command: make run ARGS="--port 9000", make test ARGS="-k claim", make bench ARGS=send
run: $(READY)
	@exec $(BIN)/portal up $(ARGS)

# A file's tests stay on one process, so they share its portal and its browser.
test: $(READY)
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python manage.py makemigrations --check --dry-run

demo: $(READY)
	@exec $(BIN)/python -m demo $(ARGS)

bench: $(READY)
	@exec $(BIN)/python -m benchmarks $(ARGS)

chaos: $(READY)
	@exec $(BIN)/python -m chaos $(ARGS)

$(READY): requirements.txt pyproject.toml
	$(if $(PYTHON),,$(error Python 3.11 or later is needed. Install it, or name it: make PYTHON=/path/to/python))
	@echo "Installing into $(VENV). The first time takes a minute or two."
	@test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement requirements.txt
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --editable .
	@touch $@
