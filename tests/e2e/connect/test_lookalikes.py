"""Servers and hooks that resemble the portal's, and that `connect` never wrote."""

import json
from pathlib import Path

import pytest

from tests.e2e.connect.folders import hook_commands, lay, servers, snapshot

pytestmark = pytest.mark.sqlite

OTHERS = {
    "cloud": {"command": "npx", "args": ["cloud"], "env": {"CLOUD_PORTAL_TOKEN": "x"}},
    "wiki": {"url": "https://wiki.test/mcp", "headers": {"Authorization": "Bearer ${WIKI_PORTAL_TOKEN}"}},
    "docs": {"command": "dev-portal", "args": ["mcp", "--profile", "staging"]},
    "scoped": {"command": "npx", "args": ["@acme/portal", "mcp"]},
    "reports": {"command": "node", "args": ["reports.js"], "env": {"PORTAL_TOKEN": "${PORTAL_TOKEN}"}},
}
THEIR_HOOK = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "dev-portal hook stop"}]}]}}


@pytest.fixture
def lookalikes():
    return {".mcp.json": json.dumps({"mcpServers": OTHERS}), ".claude/settings.local.json": json.dumps(THEIR_HOOK)}


def test_they_are_neither_rewritten_nor_spared_by_a_pause_nor_taken_out(shell, connect, lookalikes, tmp_path):
    lay(".", lookalikes)
    before = snapshot(tmp_path)

    connect("claude-code")

    commands = hook_commands(".claude/settings.local.json")
    assert "dev-portal hook stop" in commands
    assert not any("--server" in command for command in commands)
    shell("disconnect")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("other", OTHERS)
def test_one_that_has_the_portals_name_is_not_overwritten(connect, other):
    lay(".", {".mcp.json": json.dumps({"mcpServers": {"portal": OTHERS[other]}})})

    assert connect("claude-code", status=1)["code"] == "name_taken"
    assert servers("claude-code") == {"portal": OTHERS[other]}


def test_a_subfolder_that_has_them_keeps_the_role_of_the_folder(shell, connect, lookalikes, project, monkeypatch):
    connect("claude-code")
    lay("web", lookalikes)
    monkeypatch.chdir("web")

    assert shell("whoami")["address"] == f"{project}/writer"


def test_an_entry_for_the_portal_that_the_user_wrote_stays_with_its_token(shell, connect, team):
    theirs = {"as-lead": {"command": "portal", "args": ["mcp"], "env": {"PORTAL_TOKEN": team.lead}}}
    lay(".", {".mcp.json": json.dumps({"mcpServers": theirs})})
    connect("claude-code")

    assert shell("disconnect")["left"] == [".mcp.json"]
    assert json.loads(Path(".mcp.json").read_text()) == {"mcpServers": theirs}


def test_a_skill_of_the_users_that_is_named_portal_is_no_sign_of_a_move(shell, connect, project, monkeypatch):
    connect("claude-code")
    lay("web", {".claude/skills/portal/SKILL.md": "How to deploy our customer portal."})
    monkeypatch.chdir("web")

    assert shell("whoami")["address"] == f"{project}/writer"
