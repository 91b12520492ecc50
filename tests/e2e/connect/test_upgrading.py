from pathlib import Path

import pytest

from portal.client.connect.clients import CLIENTS
from tests.agents import first_release
from tests.e2e.connect.folders import git, hook_commands, lay, load, problems, snapshot

pytestmark = pytest.mark.sqlite


FIRST_SKILL_PAGE = Path(__file__).with_name("first_skill_page.txt").read_text(encoding="utf-8")


@pytest.fixture
def released(portal, shell, team, home):
    shell.variables["XDG_CONFIG_HOME"] = str(home / ".config")

    def connect(name):
        first_release.connect(name, Path.cwd(), home, portal.url, team.writer)
        lay(CLIENTS[name].skills, {"portal/SKILL.md": FIRST_SKILL_PAGE})

    return connect


@pytest.mark.parametrize("in_git", [False, True])
@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini"])
def test_the_first_releases_files_are_upgraded_and_nothing_is_doubled(shell, released, project, home, name, in_git):
    released(name)
    if in_git:
        git("init")
    assert shell("whoami")["address"] == f"{project}/writer"
    assert f"connect {name}" in problems(shell)

    result = shell("connect", name, "--trust")

    assert (result["displaced"], [role["address"] for role in result["roles"]]) == (None, [f"{project}/writer"])
    files = [content for content in (snapshot(Path.cwd()) | snapshot(home)).values() if content]
    for written in (b'"mcp"', b" hook start", b" hook prompt", b" hook stop", b" hook tool"):
        assert sum(content.count(written) for content in files) == 1, written
    assert not Path(".claude/settings.json").exists()
    assert "portal wait" in Path(CLIENTS[name].skills, "portal/SKILL.md").read_text()
    assert shell("doctor")["ok"]


@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini"])
def test_the_first_releases_files_can_be_disconnected(shell, released, name):
    released(name)

    shell("disconnect")

    assert list(Path.cwd().iterdir()) == []


def test_a_hook_that_the_user_wrapped_is_neither_changed_nor_doubled(shell, released):
    released("claude-code")
    shared = Path(".claude/settings.json")
    shared.write_text(shared.read_text().replace("hook stop", "hook stop || true"))

    shell("connect", "claude-code")

    assert hook_commands(shared) == [f"{first_release.PORTAL} hook stop || true"]
    assert "Stop" not in load(".claude/settings.local.json")["hooks"]


def test_a_new_token_of_the_saved_role_takes_the_place_of_the_old(portal, connect, released, project):
    released("codex")

    result = connect("codex", "--beside", token=portal.token(f"{project}/writer"))

    assert [role["address"] for role in result["roles"]] == [f"{project}/writer"]


@pytest.mark.parametrize(
    ("name", "usual", "chosen"),
    [
        ("claude-code", ".claude/settings.local.json", ".claude/settings.json"),
        ("claude-code", ".claude/settings.local.json", "../home/.claude/settings.json"),
        ("claude-code", ".mcp.json", "../home/.claude.json"),
        ("codex", ".codex/config.toml", "../home/.codex/config.toml"),
        ("codex", ".codex/hooks.json", "../home/.codex/hooks.json"),
        ("gemini", ".gemini/settings.json", "../home/.gemini/settings.json"),
    ],
)
def test_a_repeat_leaves_an_entry_where_the_user_moved_it(connect, name, usual, chosen):
    connect(name)
    Path(chosen).parent.mkdir(exist_ok=True)
    Path(usual).rename(chosen)

    assert connect(name)["changed"] == []
