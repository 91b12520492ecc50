VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed
AGENTS := .agent-programs
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)

# The tests start hundreds of Python processes, which would each compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-slow test-sqlite test-postgresql test-pgbouncer test-agents lint messages check-messages demo bench chaos

# ARGS go to the command: make run ARGS="--port 9000", make test ARGS="-k claim", make bench ARGS=send
run: $(READY)
	@exec $(BIN)/portal up $(ARGS)

# A file's tests stay on one process, so they share its browser. Files keep their order, so the shared portals soon stop.
PYTEST = $(BIN)/python -m pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder $(ARGS)

# The quick tier, on SQLite. It needs only Python and git.
test: $(READY)
	$(PYTEST) -m "not slow"

# The rest on SQLite. Tests that need a missing program, such as chromium, are skipped, except in CI.
test-slow: $(READY)
	$(PYTEST) -m slow

# Both of those in one run.
test-sqlite: $(READY)
	$(PYTEST)

# Both tiers on a throwaway PostgreSQL and Redis.
test-postgresql: $(READY)
	@$(BIN)/python -m devtools.servers.stores
	TEST_ON=postgresql $(PYTEST)

# The same through PgBouncer in session mode.
test-pgbouncer: $(READY)
	TEST_ON=pgbouncer $(PYTEST)

# The real Claude Code, Codex and Gemini CLI, against a scripted model. Needs Node 22 or later.
test-agents: $(READY) $(AGENTS)/.installed
	$(BIN)/python -m pytest tests/agents --numprocesses 2 $(ARGS)

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python manage.py makemigrations --check --dry-run

messages: $(READY)
	@$(BIN)/python -m devtools.translations

check-messages: $(READY)
	@$(BIN)/python -m devtools.translations --check

demo: $(READY)
	@exec $(BIN)/python -m devtools.demo $(ARGS)

bench: $(READY)
	@exec $(BIN)/python -m devtools.benchmarks $(ARGS)

chaos: $(READY)
	@exec $(BIN)/python -m devtools.chaos $(ARGS)

$(READY): requirements.txt pyproject.toml
	$(if $(PYTHON),,$(error Python 3.11 or later is needed. Install it, or name it: make PYTHON=/path/to/python))
	@echo "Installing into $(VENV). The first time takes a minute or two."
	@test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement requirements.txt
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --editable .
	@touch $@

# Claude Code's install script puts its binary in place. The other packages need none.
$(AGENTS)/.installed: tests/agents/package.json
	@node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' || { echo "Node 22 or later is needed on the PATH. Install it, or use .ci/run." >&2; exit 1; }
	@echo "Installing the agent programs into $(AGENTS). They take about 1 GB."
	@mkdir -p $(AGENTS) && cp $< $(AGENTS)/
	@npm install --prefix $(AGENTS) --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel error
	@node $(AGENTS)/node_modules/@anthropic-ai/claude-code/install.cjs
	@touch $@
