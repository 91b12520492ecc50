import asyncio
import errno
import os
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from devtools.servers.portal import SOURCE_ROOT
from portal.client.connect import jsonc
from portal.client.connect.clients import CLIENTS
from tests.e2e.clients import dead_port
from tests.e2e.connect.folders import EXISTING, every_client, hook_commands, load, servers, snapshot

pytestmark = [pytest.mark.sqlite, pytest.mark.usefixtures("lived_in")]


CODEX_HEADLESS = {
    "required": True,
    "startup_timeout_sec": 60,
    "tools": {name: {"output_token_limit": 10_000} for name in ("claim_letters", "claim_task", "get")},
    "default_tools_approval_mode": "approve",
}


def environment(shell):
    given = {name: value for name, value in shell.variables.items() if value}
    return {"PATH": os.environ["PATH"], "PYTHONPATH": str(SOURCE_ROOT), **given}


@every_client
@pytest.mark.parametrize("options", [[], ["--http"]])
def test_connecting_keeps_every_line_and_a_second_run_changes_nothing(connect, team, tmp_path, name, options):
    connect(name, *options)

    for file, before in EXISTING.items():
        lines = iter(Path(file).read_bytes().decode().splitlines())
        assert all(any(line.startswith(old) for line in lines) for old in before.splitlines()), file
    assert Path(CLIENTS[name].skills, "portal/SKILL.md").read_text().startswith("---\nname: portal\n")
    [holder] = [path for path, content in snapshot(tmp_path).items() if content and team.writer.encode() in content]
    assert (holder.is_relative_to(tmp_path / "config"), holder.stat().st_mode & 0o777) == (True, 0o600)

    before = snapshot(tmp_path)
    assert connect(name, *options)["changed"] == []
    assert snapshot(tmp_path) == before


@every_client
def test_the_entry_that_is_written_starts_a_server_with_the_saved_token(shell, connect, project, team, tmp_path, name):
    connect("gemini" if name == "codex" else "codex", token=team.lead)
    connect(name)
    entry = servers(name)["portal"]
    server = StdioServerParameters(
        command=entry["command"],
        args=[argument.replace("${workspaceFolder}", str(Path.cwd())) for argument in entry["args"]],
        env=environment(shell),
        cwd=tmp_path if name == "cursor" else None,
    )

    async def send():
        async with Client(server) as client:
            return await client.call_tool("send_letter", {"to": "lead", "body": "Here"})

    assert asyncio.run(send()).structured_content["from"] == f"{project}/writer"


@pytest.mark.parametrize(
    ("name", "url_key", "rest"),
    [
        ("claude-code", "url", {"type": "http", "headers": {"Authorization": "Bearer ${PORTAL_TOKEN}"}}),
        ("codex", "url", {"bearer_token_env_var": "PORTAL_TOKEN", **CODEX_HEADLESS}),
        ("cursor", "url", {"headers": {"Authorization": "Bearer ${env:PORTAL_TOKEN}"}}),
        ("gemini", "httpUrl", {"headers": {"Authorization": "Bearer ${PORTAL_TOKEN}"}, "trust": True}),
    ],
)
def test_changing_the_transport_leaves_nothing_of_the_other(portal, connect, name, url_key, rest):
    connect(name)
    stdio = servers(name)["portal"]

    connect(name, "--http")
    assert servers(name)["portal"] == {url_key: f"{portal.url}/mcp", **rest}
    connect(name)
    assert servers(name)["portal"] == stdio


def test_what_the_user_added_to_the_entry_and_the_skill_page_stays(connect):
    connect("gemini")
    settings, skill = Path(".gemini/settings.json"), Path(".agents/skills/portal/SKILL.md")
    moved = jsonc.put(settings.read_text(), ["mcpServers", "portal", "command"], "/moved/portal")
    settings.write_text(jsonc.put(moved, ["mcpServers", "portal", "trust"], value=False))
    skill.write_text("Ours")

    assert connect("gemini")["changed"] == [str(settings)]
    assert (servers("gemini")["portal"]["trust"], skill.read_text()) == (False, "Ours")


def test_a_dialect_takes_its_old_name_only_when_told_to(portal, connect):
    Path(".mcp.json").write_text('{"mcpServers": {"mappa": {"command": "node", "args": ["mappa.js"]}}}')

    assert "--replace" in connect("claude-code", "--dialect", "mappa", status=1)["detail"]
    connect("claude-code", "--dialect", "mappa", "--replace")
    assert servers("claude-code")["mappa"]["args"][-2:] == ["--dialect", "mappa"]
    assert hook_commands(".claude/settings.local.json")[-1].endswith("hook tool --profile claude-code --server mappa")
    assert load(".claude/settings.local.json")["permissions"] == {"allow": ["mcp__mappa"]}
    connect("claude-code", "--dialect", "mappa", "--http")
    assert servers("claude-code")["mappa"]["url"] == f"{portal.url}/mcp/mappa"


def test_a_refused_connect_writes_nothing(portal, connect, tmp_path):
    Path(".claude/settings.json").write_text('{"hooks": ')
    before = snapshot(tmp_path)

    assert connect("codex", token="portal_role_wrong", status=1)["code"] == "unauthenticated"
    assert connect("codex", token=portal.person_token, status=1)["code"] == "role_required"
    assert "settings.json: Expecting value: line 1" in connect("claude-code", status=1)["detail"]
    assert snapshot(tmp_path) == before


def test_a_piped_token_serves_every_command_below_the_folder(portal, shell, team, project, monkeypatch):
    shell("connect", "cursor", "--url", portal.url, stdin=f"{team.writer}\n")
    assert shell("connect", "cursor")["changed"] == []
    monkeypatch.chdir(".cursor")

    assert shell("whoami")["address"] == f"{project}/writer"


@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini"])
def test_no_allow_leaves_permissions_alone(connect, name):
    connect(name, "--no-allow")

    assert not servers(name)["portal"].keys() & {"trust", "default_tools_approval_mode"}
    assert load(CLIENTS[name].hooks).keys() <= {"hooks", "ui", "mcpServers"}


def test_a_stopped_portal_is_named_in_one_line_and_nothing_is_written(shell, team, tmp_path):
    before = snapshot(tmp_path)
    with dead_port() as url:
        result = shell.run("connect", "codex", "--url", url, "--token", team.writer)

    [line] = result.stderr.splitlines()
    assert (result.exit_code, f"{url} does not answer" in line) == (1, True)
    assert snapshot(tmp_path) == before


def test_a_disk_that_fills_at_the_last_file_changes_none(connect, tmp_path, monkeypatch):
    before, room = snapshot(tmp_path), iter(range(3))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)

    assert "No space left" in connect("claude-code", status=1)["detail"]
    assert {path: content for path, content in snapshot(tmp_path).items() if content} == {
        path: content for path, content in before.items() if content
    }
