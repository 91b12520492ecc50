import json
import shlex
from pathlib import Path

import pytest

from tests.e2e.connect.folders import git, lay, load, problems, servers

pytestmark = [pytest.mark.sqlite, pytest.mark.usefixtures("lived_in")]


def test_doctor_names_each_fault(portal, project, shell, connect):
    assert "portal connect" in problems(shell)
    issued = portal.person.post("/tokens", json={"role": f"{project}/writer"}).json()
    connect("claude-code", token=issued["token"])
    assert {check["status"] for check in shell("doctor")["checks"]} == {"ok"}

    connect("cursor", "--http", token=issued["token"])
    portal.person.patch(f"/projects/{project}", json={"paused": True})
    program = servers("claude-code")["portal"]["command"]
    for file in (Path(".mcp.json"), Path(".claude/settings.local.json")):
        file.write_text(file.read_text().replace(shlex.quote(program), "/moved/portal"))
    Path(".gemini/settings.json").write_text(json.dumps({"mcpServers": {"a": {"headers": {"a": issued["token"]}}}}))
    Path(".codex/config.toml").write_text("[oops")
    found = problems(shell)
    for fault in (
        "is paused",
        "no program /moved/portal",
        "Stop hook",
        "needs PORTAL_TOKEN",
        "holds a token",
        "config.toml",
    ):
        assert fault in found

    portal.person.delete(f"/tokens/{issued['id']}")
    assert "revoked" in problems(shell)


@pytest.mark.parametrize("name", ["codex", "gemini"])
def test_doctor_asks_for_trust_until_the_printed_step_is_taken(shell, connect, project, team, home, name):
    git("init")
    connect(name, token=team.lead)
    [step] = connect(name, "--beside")["steps"]
    assert list(home.iterdir()) == []
    assert "trust this folder" in problems(shell)

    command = shlex.split(step["run"])
    assert shell(*command[command.index("connect") :])["steps"] == []

    assert shell("doctor")["ok"]
    assert shell("whoami")["address"] == f"{project}/lead"


def test_trust_is_not_given_to_a_hook_that_someone_else_wrote(connect, home):
    hook = {"type": "command", "command": "portal hook stop && deploy"}
    lay(".", {".codex/hooks.json": json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}})})

    connect("codex", "--trust")

    trusted = load(home / ".codex/config.toml")["hooks"]["state"]
    assert [key.split(":")[-3] for key in trusted] == ["session_start", "user_prompt_submit", "pre_tool_use"]


@pytest.mark.parametrize(
    ("settings", "fault"),
    [({"permissions": {"deny": ["mcp__portal"]}}, "keeps Claude Code from"), ({"disableAllHooks": True}, "hook off")],
)
def test_doctor_finds_a_setting_that_undoes_the_connection(shell, connect, home, settings, fault):
    connect("claude-code")
    lay(home, {".claude/settings.json": json.dumps(settings)})

    assert fault in problems(shell)


def test_doctor_names_a_role_that_is_not_connected(shell, connect):
    connect("claude-code")
    shell.variables["PORTAL_ROLE"] = "nobody"

    assert "PORTAL_ROLE says nobody" in problems(shell)
