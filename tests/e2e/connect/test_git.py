from pathlib import Path

import pytest

from tests.e2e.connect.folders import EXISTING, git, lay, problems, snapshot

pytestmark = pytest.mark.sqlite


@pytest.fixture(autouse=True)
def checkout(shell):
    lay(".", {".mcp.json": EXISTING[".mcp.json"], "part [1]/README": ""})
    git("init")
    git("add", "--all")
    git("commit", "--message", "Start")


@pytest.mark.parametrize("folder", [".", "part [1]"])
def test_git_picks_up_no_path_of_this_machine_for_claude_code(shell, connect, monkeypatch, folder):
    monkeypatch.chdir(folder)
    connect("claude-code")

    git("add", "--all")

    assert git("diff", "--cached", "--name-only", "--relative") == ".claude/skills/portal/SKILL.md\n"
    assert {check["status"] for check in shell("doctor")["checks"]} == {"ok"}


@pytest.mark.parametrize("where", ["inside", "../beside"])
@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini"])
def test_a_worktree_needs_no_token_and_is_disconnected_with_its_checkout(
    shell, connect, project, team, tmp_path, monkeypatch, name, where
):
    git("worktree", "add", where)
    main, before = Path.cwd(), snapshot(tmp_path)
    step = connect(name, "--trust")["in_a_worktree"]
    monkeypatch.chdir(where)
    assert step in problems(shell) if step else shell("doctor")["ok"]

    assert shell("connect", name, "--trust")["borrowed_from"] == str(main)
    assert shell("doctor")["ok"]

    monkeypatch.chdir(main)
    connect(name, token=team.lead)
    monkeypatch.chdir(where)
    assert shell("whoami")["address"] == f"{project}/lead"
    monkeypatch.chdir(main)
    assert shell("disconnect")["left"] == []
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini"])
def test_disconnecting_a_worktree_leaves_its_checkout_connected(shell, connect, tmp_path, monkeypatch, name):
    connect(name, "--trust")
    git("worktree", "add", "../fix")
    main = snapshot(tmp_path / "shop") | snapshot(tmp_path / "home")
    monkeypatch.chdir("../fix")
    connect(name, "--trust")

    shell("disconnect")

    assert snapshot(tmp_path / "shop") | snapshot(tmp_path / "home") == main
