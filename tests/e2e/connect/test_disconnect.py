import json
from pathlib import Path

import pytest

from portal.client.connect.clients import CLIENTS
from tests.e2e.connect.folders import EXISTING, git, lay, servers, snapshot

pytestmark = pytest.mark.sqlite


USERS_OWN = {
    "nothing": {},
    "settings": EXISTING | {"../home/.codex/config.toml": '[projects."/other"]\ntrust_level = "trusted"\n\n# End'},
    "empty": {
        ".mcp.json": '{"mcpServers": {}}',
        ".claude/settings.local.json": '{\n  "permissions": {"allow": []},\n  "hooks": {"Stop": []}\n}\n',
        ".codex/config.toml": "",
        ".codex/hooks.json": "{}",
        ".gemini/settings.json": "// Nothing yet\n{}\n",
        "../home/.gemini/trustedFolders.json": "{}\n",
    },
    "one line": {
        ".claude/settings.local.json": '{"permissions":{"allow":["Bash(ls)","mcp__portal"]}}',
        ".codex/config.toml": 'mcp_servers = { a = { command = "a" } }\r\n',
        ".gemini/settings.json": '{"mcpServers":{"a":{"command":"a"}}}',
        "../home/.claude.json": '{"projects": {"/other": {"mcpServers": {}}}}',
    },
}


@pytest.mark.parametrize("in_git", [False, True])
@pytest.mark.parametrize("own", USERS_OWN)
def test_disconnecting_gives_back_every_byte(shell, connect, team, tmp_path, own, in_git):
    lay(".", USERS_OWN[own])
    Path(".cursor").mkdir(exist_ok=True)
    if in_git:
        git("init")
    before = snapshot(tmp_path)
    for name in CLIENTS:
        connect(name, "--trust")
        connect(name, "--beside", "--dialect", "mappa", "--trust", token=team.lead)

    assert shell("disconnect")["clients"] == list(CLIENTS)

    assert snapshot(tmp_path) == before
    assert shell("whoami", status=1)["code"] == "no_token"
    assert shell("disconnect")["changed"] == []


def test_one_client_goes_and_the_other_keeps_the_skill_page_that_they_share(shell, connect, project, team):
    connect("gemini", token=team.lead)
    before = snapshot(Path.cwd())
    connect("codex")

    shell("disconnect", "codex")

    assert snapshot(Path.cwd()) == before
    assert shell("whoami")["address"] == f"{project}/lead"


def test_what_the_user_wrote_since_stays(shell, connect):
    connect("codex")
    config, page = Path(".codex/config.toml"), Path(".agents/skills/portal/SKILL.md")
    mine = '\n# My docs\n[mcp_servers.docs]\ncommand = "docs"\n'
    config.write_text(config.read_text() + mine)
    page.write_text("Ours")

    assert shell("disconnect")["left"] == [str(page)]
    assert (config.read_text(), page.read_text()) == (mine, "Ours")


def test_a_server_that_was_replaced_comes_back(shell, connect):
    theirs = {"mappa": {"command": "node", "args": ["mappa.js"]}}
    lay(".", {".mcp.json": json.dumps({"mcpServers": theirs})})
    connect("claude-code", "--dialect", "mappa", "--replace")

    shell("disconnect")

    assert servers("claude-code") == theirs


def test_a_renamed_folder_can_be_disconnected(shell, connect, tmp_path):
    connect("claude-code")
    renamed = Path.cwd().rename(tmp_path / "store")

    shell("disconnect")

    assert list(renamed.iterdir()) == []


def test_a_broken_file_stops_it_before_anything_is_taken_out(shell, connect, tmp_path):
    connect("codex")
    Path(".codex/hooks.json").write_text("{")
    before = snapshot(tmp_path)

    assert "hooks.json: Expecting" in shell("disconnect", status=1)["detail"]
    assert snapshot(tmp_path) == before


def test_a_page_that_stayed_is_named_as_the_reason_why_the_folder_is_refused(shell, connect):
    connect("codex")
    page = Path(".agents/skills/portal/SKILL.md")
    page.write_text(page.read_text() + "Ours")
    shell("disconnect")

    assert str(page) in shell("whoami", status=1)["detail"]
