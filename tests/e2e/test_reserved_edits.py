"""`portal reserve`, the tool hook and the commit guard, in real repositories."""

import json
import os
import subprocess

import pytest

from devtools.servers.portal import SOURCE_ROOT
from portal.client.hooks import running
from portal.client.http import Client
from tests.e2e.clients import Shell, dead_port
from tests.e2e.runs.acp_desk import acp  # noqa: F401

pytestmark = pytest.mark.sqlite


class Checkout:
    """The writer's. The lead holds `src` and one file in `docs`."""

    def __init__(self, root, variables):
        self.root, self.variables = root, variables
        self.shell = Shell(**variables)

    def type(self, line, folder=".", **variables):
        author = {f"GIT_{who}_{what}": "tests" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
        environment = os.environ | author | {"PYTHONPATH": str(SOURCE_ROOT)} | self.variables | variables
        return subprocess.run(["sh", "-ec", line], cwd=self.root / folder, env=environment, capture_output=True)

    def commits(self, change, folder=".", **variables):
        assert self.type(change, folder).returncode == 0
        done = self.type("git commit -qam Change", folder, **variables)
        assert done.returncode == 0 or b"has reserved" in done.stderr, done.stderr
        self.type("git reset -q --hard", folder)
        return done.returncode == 0

    def may(self, tool, given, program="claude-code", cwd="."):
        event = {"tool_name": tool, "tool_input": given, "cwd": str(self.root / cwd)}
        result = self.shell.run("hook", "tool", "--profile", program, stdin=json.dumps(event))
        assert (result.exit_code, result.stderr) == (0, "")
        assert not result.stdout or ('"deny"' in result.stdout and "New login" in result.stdout)
        return not result.stdout


@pytest.fixture
def checkout(portal, team, tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")
    monkeypatch.setattr(running, "_PATIENCE_SECONDS", 60)
    places = {"HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    made = Checkout(tmp_path / "shop", {"PORTAL_URL": portal.url, "PORTAL_TOKEN": team.writer, **places})
    files = "mkdir src src2 docs; echo a > src/a.py; echo b > src2/b.py; echo c > 'docs/мой план.md'; ln -s src link"
    assert made.type(f"git init -q -b main; {files}; git add .; git commit -qm Begin").returncode == 0
    held = {"paths": ["src", "docs/мой план.md"], "reason": "New login"}
    portal.client(team.lead).post("/reservations", json=held).raise_for_status()
    return made


def test_the_command_reads_paths_from_the_current_folder(checkout, monkeypatch):
    shell = checkout.shell
    monkeypatch.chdir("src2")

    made = shell("reserve", "--reason", "Mine", "--", "b.py", "-x", "../new file", str(checkout.root / "lib"))

    assert made["paths"] == ["src2/b.py", "src2/-x", "new file", "lib"]
    assert shell("reserve", "../src/a.py", status=1)["code"] == "reserved"
    assert "outside" in shell("reserve", "../../x", status=1)["detail"]
    assert len(shell("reserve")["results"]) == 2
    shell("reserve", "--release", made["ref"])
    assert len(shell("reserve")["results"]) == 1
    assert shell("task", "create", "Work", "--path", "a", "--path", "b")["paths"] == ["a", "b"]


def test_the_hook_refuses_each_programs_edits_of_a_reserved_path(checkout):
    for path, free in (("src/a.py", False), ("src2/b.py", True)):
        file = {"file_path": str(checkout.root / path)}
        patch = f"*** Begin Patch\n*** Update File: x.py\n*** Move to: {path}\n@@\n-a\n+b\n*** End Patch"
        assert checkout.may("Edit", file) is checkout.may("Write", file) is checkout.may("MultiEdit", file) is free
        assert checkout.may("NotebookEdit", {"notebook_path": path}) is free
        assert checkout.may("write_file", file, "gemini") is checkout.may("replace", file, "gemini") is free
        assert checkout.may("apply_patch", {"command": patch}, "codex") is free
        assert checkout.may("Bash", {"command": f"apply_patch <<'E'\n{patch}\nE"}, "codex") is free
        assert checkout.may("Read", file)
    for odd in (None, [], {"file_path": 7}, {"file_path": "a\0b"}, {"file_path": "x" * 9000}):
        assert checkout.may("Edit", odd)


def test_the_hook_knows_a_file_by_any_of_its_names(checkout, tmp_path):
    checkout.type("git worktree add -q ../beside; git worktree add -q .trees/inside; git init -q ../other")
    (tmp_path / "alias").symlink_to(checkout.root)
    taken = ["link/a.py", "src2/../src/new/x.py", "docs/мой план.md", f"{tmp_path}/alias/src/a.py", "src/a\nb"]
    taken += ["../beside/src/a.py", ".trees/inside/src/a.py", "~/shop/src/a.py"]
    free = ["docs/other.md", "../other/src/a.py", "../src/a.py", "src2/src/a.py"]

    assert [path for path in taken + free if checkout.may("Write", {"file_path": path})] == free
    assert not checkout.may("Write", {"file_path": "мой план.md"}, cwd="docs")


def test_the_hook_makes_one_request_and_lets_an_edit_go_on_when_the_portal_is_down(checkout, monkeypatch):
    sent, send = [], Client.send
    monkeypatch.setattr(Client, "send", lambda client, request: sent.append(request) or send(client, request))
    assert not checkout.may("Edit", {"file_path": "link/a.py"})
    assert len(sent) == 1

    with dead_port() as url:
        event = json.dumps({"tool_name": "Edit", "tool_input": {"file_path": "src/a.py"}})
        result = Shell(**checkout.variables | {"PORTAL_URL": url}).run("hook", "tool", stdin=event)
    assert (result.exit_code, result.stdout) == (0, "")


def test_the_guard_refuses_a_commit_that_changes_moves_or_deletes_a_reserved_path(checkout):
    checkout.shell("guard", "install")
    checkout.type("git worktree add -q ../beside")

    assert not checkout.commits("echo more >> 'мой план.md'", "docs")
    assert not checkout.commits("git mv src/a.py moved.py")
    assert not checkout.commits("rm src/a.py", "../beside")
    assert not checkout.commits("seq -f docs/a-long-name-%g 900 | xargs touch; touch src/z; git add .")
    assert checkout.commits("touch ./-n docs/other.md; git add .")
    with dead_port() as url:
        assert checkout.commits("echo more >> src/a.py", PORTAL_URL=url)
    assert checkout.commits("touch own; git add own; git commit -qnm Own; git merge -q --no-commit main", "../beside")


@pytest.mark.parametrize(
    "earlier",
    [
        '#!/bin/sh\nbasename "$0" >> ran\nexit $(cat status)\n',
        "#!/usr/bin/env python3\nprint('pre-commit', file=open('ran', 'a'))\nexit(int(open('status').read()))\n",
    ],
    ids=["shell", "python"],
)
def test_the_guard_goes_beside_a_hook_that_is_there(checkout, earlier):
    checkout.type("mkdir 'my hooks'; git config core.hooksPath 'my hooks'; echo 0 > status")
    hook = checkout.root / "my hooks/pre-commit"
    hook.write_text(earlier)
    hook.chmod(0o755)

    checkout.shell("guard", "install")
    once = hook.read_text()
    checkout.shell("guard", "install")

    assert hook.read_text() == once
    assert not checkout.commits("echo more >> src/a.py")
    assert checkout.commits("echo more >> src2/b.py")
    assert (checkout.root / "ran").read_text() == "pre-commit\n"
    assert checkout.type("echo 1 > status; git commit -q --allow-empty -m Empty").returncode == 1


def test_outside_a_repository_the_guard_says_so_in_one_line(checkout, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for command in (["guard"], ["guard", "install"]):
        result = checkout.shell.run(*command)
        [line] = result.stderr.splitlines()
        assert (result.exit_code, "not a git repository" in line) == (1, True)


def test_the_runner_refuses_an_edit_of_a_reserved_path_without_asking_a_person(acp):  # noqa: F811
    other = acp.person("POST", f"projects/{acp.project}/roles", name="other")["address"]
    held = {"paths": ["src"], "reason": "New login"}
    acp.portal.client(acp.portal.token(other)).post("/reservations", json=held).raise_for_status()
    calls = [{"kind": "edit", "title": "Write", "locations": [{"path": path}]} for path in ("src2/a.py", "src/a.py")]
    (acp.folder / "calls.json").write_text(json.dumps(calls))

    run = acp.run("asks")

    assert json.loads((acp.folder / "answers.json").read_text()) == [True, False]
    assert "New login" in acp.transcript(run, "prompt")[1]
    assert acp.person("GET", "confirmations", project=acp.project)["results"] == []
