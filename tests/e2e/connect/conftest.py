import pytest

from tests.e2e.clients import Shell
from tests.e2e.connect.folders import EXISTING, lay


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def shell(tmp_path, home, monkeypatch):
    """In an empty project folder."""
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")
    monkeypatch.setenv("HOME", str(home))
    unset = dict.fromkeys(["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"])
    return Shell(XDG_CONFIG_HOME=str(tmp_path / "config"), XDG_CACHE_HOME=str(tmp_path / "cache"), **unset)


@pytest.fixture
def lived_in(shell):
    """The folder already has every client's settings."""
    lay(".", EXISTING)


@pytest.fixture
def connect(shell, portal, team):
    def run(name, *options, token=team.writer, status=0):
        return shell("connect", name, "--url", portal.url, "--token", token, *options, status=status)

    return run
