import asyncio
import json
import os
import shlex
import subprocess
import tomllib
from functools import partial
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from portal.client.connect import jsonc
from portal.client.connect.clients import CLIENTS
from portal.client.connect.entries import HOOKS
from portal.runtime.scratch import SOURCE_ROOT, eventually
from tests.e2e.clients import Shell, dead_port

pytestmark = pytest.mark.sqlite

EXISTING = {
    ".mcp.json": '{\n    "mcpServers": {\n        "docs": {"command": "docs"}\n    }\n}\n',
    ".claude/settings.json": '{\n  "hooks": {\n    "Stop": [\n'
    '      {"hooks": [{"type": "command", "command": "lint"}]},\n    ],\n  },\n  "model": "ünïcode"\n}',
    ".codex/config.toml": '# Mine\nmodel = "x"  # for now\n\n[mcp_servers.docs]\ncommand = "docs"\n\n[tui]\na = 1\n',
    ".cursor/mcp.json": '\ufeff{\r\n\t"mcpServers": {\r\n\t\t"docs": {"url": "http://docs.test//mcp"},\r\n\t}\r\n}\r\n',
    ".gemini/settings.json": '// Mine\n{\n  /* dark */ "ui": {"theme": "Dracula"}, // for now\n}\n',
}
every_client = pytest.mark.parametrize("name", CLIENTS)


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """In a project folder that already has every client's settings."""
    for name, text in EXISTING.items():
        (path := tmp_path / "shop" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    monkeypatch.chdir(tmp_path / "shop")
    return Shell(XDG_CONFIG_HOME=str(tmp_path / "config"), XDG_CACHE_HOME=str(tmp_path / "cache"))


@pytest.fixture
def connect(shell, portal, team):
    def run(name, *options, token=team.writer, status=0):
        return shell("connect", name, "--url", portal.url, "--token", token, *options, status=status)

    return run


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def servers(name):
    text = Path(CLIENTS[name].settings).read_text()
    return (tomllib.loads(text) if name == "codex" else jsonc.load(text))[CLIENTS[name].servers_key]


def environment(shell):
    given = {name: value for name, value in shell.variables.items() if value}
    return {"PATH": os.environ["PATH"], "PYTHONPATH": str(SOURCE_ROOT), **given}


def hook(shell, event, **fields):
    """Runs the hook as Claude Code would: the command in its settings, through a shell."""
    command = jsonc.load(Path(".claude/settings.json").read_text())["hooks"][event][-1]["hooks"][0]["command"]
    event = json.dumps({"session_id": "one", "hook_event_name": event, **fields})
    return subprocess.run(
        command, shell=True, env=environment(shell), input=event, capture_output=True, text=True, check=True
    ).stdout


def problems(shell):
    return " ".join(check["detail"] for check in shell("doctor", status=1)["checks"] if check["status"] == "problem")


@every_client
@pytest.mark.parametrize("options", [[], ["--http"]])
def test_connecting_keeps_every_line_and_a_second_run_changes_nothing(connect, team, tmp_path, name, options):
    connect(name, *options)

    for file, before in EXISTING.items():
        lines = iter(Path(file).read_bytes().decode().splitlines())
        assert all(any(line.startswith(old) for line in lines) for old in before.splitlines()), file
    assert Path(CLIENTS[name].skills, "portal/SKILL.md").read_text().startswith("---\nname: portal\n")
    [holder] = [path for path, (content, _) in snapshot(tmp_path).items() if team.writer.encode() in content]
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
        env=environment(shell) | entry.get("env", {}),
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
        ("codex", "url", {"bearer_token_env_var": "PORTAL_TOKEN"}),
        ("cursor", "url", {"headers": {"Authorization": "Bearer ${env:PORTAL_TOKEN}"}}),
        ("gemini", "httpUrl", {"headers": {"Authorization": "Bearer ${PORTAL_TOKEN}"}}),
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
    settings.write_text(jsonc.put(moved, ["mcpServers", "portal", "trust"], True))
    skill.write_text("Ours")

    assert connect("gemini")["changed"] == [str(settings)]
    assert (servers("gemini")["portal"]["trust"], skill.read_text()) == (True, "Ours")


def test_a_dialect_takes_its_old_name_only_when_told_to(portal, connect):
    Path(".mcp.json").write_text('{"mcpServers": {"mappa": {"command": "node", "args": ["mappa.js"]}}}')

    assert "--replace" in connect("claude-code", "--dialect", "mappa", status=1)["detail"]
    connect("claude-code", "--dialect", "mappa", "--replace")
    assert servers("claude-code")["mappa"]["args"][-2:] == ["--dialect", "mappa"]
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


def test_hooks_tell_of_mail_without_taking_or_quoting_it(portal, project, shell, connect, team):
    connect("claude-code")
    assert hook(shell, "UserPromptSubmit") == hook(shell, "Stop") == ""
    letter = portal.client(team.lead).post("/letters", json={"to": "writer", "subject": "Hi", "body": "BODY"}).json()

    # On a busy machine a hook may give up, and prints nothing.
    start, news, verdict = (eventually(partial(hook, shell, event)) for event in HOOKS)

    assert f"{project}/writer" in start
    assert news == f"Portal: 1 unread letter ({letter['ref']}).\n"
    assert json.loads(verdict)["decision"] == "block"
    assert "BODY" not in start + verdict
    assert hook(shell, "UserPromptSubmit") == hook(shell, "Stop", stop_hook_active=True) == ""
    assert eventually(partial(hook, shell, "UserPromptSubmit", session_id="two")) == news
    assert team.rest.get(f"/letters/{letter['id']}").json()["status"] == "unread"


@pytest.mark.parametrize("listening", [False, True])
@pytest.mark.parametrize("name", ["start", "prompt", "stop"])
def test_a_hook_never_stands_in_the_way_of_an_agent(name, listening):
    with dead_port(listening=listening) as url:
        shell = Shell(PORTAL_URL=url, PORTAL_TOKEN="portal_role_x")
        with shell.start("hook", name) as process:
            # Far less than the client's own timeout, which only the hook's deadline can beat.
            printed, _ = process.communicate(timeout=20)

    assert (process.returncode, printed) == (0, b"")


def test_doctor_names_each_fault(portal, project, shell, connect):
    assert "portal connect" in problems(shell)
    issued = portal.person.post("/tokens", json={"role": f"{project}/writer"}).json()
    connect("claude-code", token=issued["token"])
    assert {check["status"] for check in shell("doctor")["checks"]} == {"ok"}

    connect("cursor", "--http", token=issued["token"])
    portal.person.patch(f"/projects/{project}", json={"paused": True})
    program = servers("claude-code")["portal"]["command"]
    for file in (Path(".mcp.json"), Path(".claude/settings.json")):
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
