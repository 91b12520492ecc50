"""`portal run --worktrees` and `--change`, on real repositories and a real portal."""

import asyncio
import random
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from devtools.servers.portal import eventually
from tests.client.repositories import Shop
from tests.e2e.clients import Shell, mcp_agent

pytestmark = pytest.mark.sqlite

COMPLETE = f'{sys.executable} -m portal task complete "$PORTAL_TASK" Done'
COMPLETE_BY_REST = f"""{sys.executable} -c 'import os; from portal.client.http import Client
Client.find().post("tasks/%s/complete" % os.environ["PORTAL_TASK"], summary="Done")'"""


class Desk:
    def __init__(self, portal, project, team, shop, stack):
        self.portal, self.project, self.team, self.shop, self._stack = portal, project, team, shop, stack

    def shell(self, role="writer", **variables):
        token = getattr(self.team, role)
        return Shell(PORTAL_URL=self.portal.url, PORTAL_TOKEN=token, **self.shop.variables | variables)

    def start(self, script, *flags, role="writer", folder="", **variables):
        """The script is untracked, so the worktree does not have it."""
        (self.shop.root / folder / "agent.sh").write_text(f"set -e\n{script}")
        command = ("run", "--worktrees", "--exec", "sh agent.sh", *flags)
        process = self.shell(role, **variables).start(*command, cwd=self.shop.root / folder, text=True)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def run(self, script, *flags, **options):
        process = self.start(script, "--once", *flags, **options)
        printed = "".join(process.communicate(timeout=120))
        assert process.returncode == 0, printed
        return printed

    def post(self, path, **fields):
        answer = self.portal.person.post(path, json=fields)
        assert answer.is_success, answer.text
        return answer.json()

    def add(self, title="Fix login", review="human"):
        return self.post("/tasks", title=title, assignee=f"{self.project}/writer", review=review)["id"]

    def claimed(self):
        task = self.add()
        self.team.rest.post(f"/tasks/{task}/claim", json={}).raise_for_status()
        return task

    def task(self, task):
        return self.portal.person.get(f"/tasks/{task}").json()

    def change(self, task):
        return max(self.task(task)["reports"], key=lambda report: report["attempt"])["change"]

    def diff(self, task):
        return self.portal.person.get(f"/files/{self.change(task)['diff'].removeprefix('f:')}").content

    def runs(self):
        return self.portal.person.get("/runs", params={"project": self.project}).json()["results"]

    def transcript(self):
        pages = (self.portal.person.get(f"/runs/{run['id']}/transcript").json() for run in self.runs())
        return "".join(entry["text"] for page in pages for entry in page["results"])


@pytest.fixture
def desk(portal, project, team, tmp_path):
    with ExitStack() as stack:
        yield Desk(portal, project, team, Shop(tmp_path), stack)


def test_a_task_keeps_its_branch_through_a_return_a_new_title_and_another_role(desk, tmp_path):
    shop, task = desk.shop, desk.add()
    shop.git("switch", "--create", "mine")
    own = shop.leave_own_work()
    setup = ("--base", "main", "--setup", f"sh -c 'echo Installed it; echo x > lib.log; echo x >> {tmp_path}/setups'")

    desk.run(f"cat > {tmp_path}/prompt; pwd > {tmp_path}/folder; echo one > a.txt; {COMPLETE}", *setup, folder="web")

    branch, folder = f"portal/{task}-fix-login", Path((tmp_path / "folder").read_text().strip())
    counts = {"branch": branch, "base": "main", "commit": shop.tip(branch), "files": 1, "insertions": 1, "deletions": 0}
    assert desk.change(task).items() >= counts.items()
    assert b"+++ b/web/a.txt\n@@ -0,0 +1 @@\n+one\n" in desk.diff(task)
    assert (folder.name, folder.is_relative_to(shop.root)) == ("web", False)
    assert all(words in (tmp_path / "prompt").read_text() for words in (str(folder), branch, "git merge main"))
    assert "Installed it\n" in desk.transcript()

    desk.post(f"/tasks/{task}/return", feedback="More.")
    desk.portal.person.patch(f"/tasks/{task}", json={"title": "Other", "assignee": f"{desk.project}/lead"})
    desk.run(f"echo two >> a.txt; {COMPLETE_BY_REST}", *setup, role="lead", folder="web")

    assert (desk.change(task)["branch"], desk.task(task)["change_pending"]) == (branch, False)
    assert b"+one\n+two\n" in desk.diff(task)
    assert (tmp_path / "setups").read_text() == "x\n"

    desk.post(f"/tasks/{task}/accept")
    desk.start("true", role="lead", folder="web")
    eventually(lambda: not folder.parent.exists())
    assert shop.tip(branch) == desk.change(task)["commit"]
    (shop.root / "web/agent.sh").unlink()
    assert shop.state() == own


def test_no_work_is_lost_when_the_runner_is_killed_in_setup_and_before_it_reports(desk, tmp_path):
    task, waiting = desk.add(), tmp_path / "waiting"
    setup = f"sh -c 'echo x >> {tmp_path}/setups; [ -e {waiting} ] || {{ touch {waiting}; exec sleep 600; }}'"
    runner = desk.start("exit 1", "--setup", setup)
    eventually(waiting.exists)
    runner.kill()
    # This stands for the end of its lease.
    desk.team.rest.post(f"/runs/{desk.runs()[0]['id']}/end", json={"outcome": "interrupted"}).raise_for_status()

    script = f"echo a > a.txt; git add a.txt; git commit -qm A; echo b > b.txt; {COMPLETE_BY_REST}; sleep 600"
    runner = desk.start(script, "--setup", setup)
    eventually(lambda: desk.task(task)["change_pending"])
    runner.kill()
    runner.wait()
    next(desk.shop.root.glob(".git/worktrees/*")).joinpath("index.lock").touch()
    desk.run("exit 1", "--setup", setup)

    assert (tmp_path / "setups").read_text() == "x\nx\n"
    assert desk.shop.git("diff", "--name-only", "main", desk.change(task)["commit"]).split() == ["a.txt", "b.txt"]


def test_a_failed_setup_starts_no_agent_and_is_run_again(desk, tmp_path):
    task = desk.add()
    setup = f"sh -c 'test -e {tmp_path}/mended || {{ echo No such package; exit 3; }}; echo x > lib.log'"

    desk.run(f"touch {tmp_path}/started", "--setup", setup)
    assert "--setup ended with status 3.\nNo such package" in desk.runs()[0]["error"]
    assert (desk.task(task)["status"], (tmp_path / "started").exists()) == ("open", False)

    (tmp_path / "mended").touch()
    desk.start(f"test -e lib.log; {COMPLETE}", "--setup", setup)
    eventually(lambda: desk.task(task)["status"] == "submitted")
    assert (desk.change(task)["files"], desk.change(task)["diff"]) == (0, None)


def test_conflict_markers_are_not_handed_in_and_the_task_says_why(desk):
    task = desk.add()
    conflict = f"""echo mine > shop.txt; git commit -qam Mine
    (cd '{desk.shop.root}'; echo theirs > shop.txt; git commit -qam Theirs); git merge main || true"""

    printed = desk.run(f"{conflict}\nif {COMPLETE}; then exit 1; fi; {COMPLETE_BY_REST}")

    assert "conflict markers in shop.txt" in printed
    [note] = desk.task(task)["notes"]
    assert "conflict markers in shop.txt" in note["text"]
    assert desk.task(task)["change_pending"]

    desk.post(f"/tasks/{task}/return", feedback="Resolve it.")
    desk.run(f"echo both > shop.txt; {COMPLETE}")
    assert b"-theirs\n+both\n" in desk.diff(task)


def test_change_commits_on_a_new_branch_says_so_and_takes_a_20_mb_diff(desk, monkeypatch):
    shop, task, main = desk.shop, desk.claimed(), desk.shop.tip("main")
    monkeypatch.chdir(shop.root / "web")
    shop.write({"big.txt": random.Random(1).randbytes(10**7).hex("\n", 50) + "\n"})
    own = shop.state()

    assert desk.shell("lead").run("task", "complete", str(task), "Done", "--change").exit_code == 1
    assert shop.state() == own
    first, repeat = (desk.shell().run("task", "complete", str(task), "Done", "--change") for _ in range(2))

    assert (first.exit_code, repeat.exit_code) == (0, 0)
    assert f"now on the new branch portal/{task}-fix-login" in first.stderr
    assert ": big.txt." in first.stderr
    assert (shop.tip("main"), desk.change(task)["insertions"]) == (main, 200_000)
    assert len(desk.diff(task)) > 20 * 10**6


def test_the_stdio_tool_hands_in_a_change_only_when_asked(desk):
    shop, plain, task = desk.shop, desk.claimed(), desk.claimed()
    shop.git("switch", "--create", "feature")
    shop.write({"new.txt": "new\n"})

    async def complete():
        async with mcp_agent(desk.portal, desk.team.writer) as agent:
            refusal = await agent.refused("complete_task", ref=task, summary="Done", change=True)
            assert "Over HTTP" in refusal["detail"]
        async with mcp_agent(desk.portal, desk.team.writer, "stdio", folder=shop.root) as agent:
            await agent.call("complete_task", ref=plain, summary="Done")
            assert shop.tip("feature") == shop.tip("main")
            return await agent.call("complete_task", ref=task, summary="Done", change=True)

    assert asyncio.run(complete())["git"] == "Committed on feature: new.txt."
    assert (desk.change(plain), desk.change(task)["commit"]) == (None, shop.tip("feature"))


@pytest.mark.parametrize(("is_a_repository", "says"), [(False, "not in a git repository"), (True, "has no commit")])
def test_a_folder_that_is_no_use_gets_one_line(desk, tmp_path, monkeypatch, is_a_repository, says):
    (folder := tmp_path / "plain").mkdir()
    monkeypatch.chdir(folder)
    if is_a_repository:
        desk.shop.git("init", cwd=folder)

    for command in (
        ("run", "--worktrees", "--exec", "true"),
        ("task", "complete", str(desk.claimed()), "x", "--change"),
    ):
        result = desk.shell().run(*command)
        [line] = result.output.splitlines()
        assert (result.exit_code, says in line) == (1, True)
