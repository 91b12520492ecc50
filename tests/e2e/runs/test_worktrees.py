"""`portal run --worktrees` and `--change`, on real repositories and a real portal."""

import asyncio
import random
import signal
from itertools import count
from pathlib import Path

import pytest

from devtools.servers.portal import PATIENCE_SECONDS, eventually
from portal.client.git import worktrees
from portal.client.git.repository import Repository
from portal.client.profiles import Profile
from portal.client.runner.link import Link
from portal.client.runner.upkeep import Upkeep
from tests.e2e.clients import Shell, mcp_agent
from tests.e2e.runs.git_desk import COMPLETE, COMPLETE_BY_REST, agent, sh

pytestmark = pytest.mark.sqlite


@pytest.fixture
def desk(git_desk):
    return git_desk


def shell(desk, token):
    return Shell(PORTAL_URL=desk.portal.url, PORTAL_TOKEN=token, **desk.checkout.variables)


def claimed(desk, team):
    task = desk.add()
    team.rest.post(f"/tasks/{task['id']}/claim", json={}).raise_for_status()
    return task


def worktree_of(desk, task, role, monkeypatch):
    """As a run of this attempt would have left it."""
    for name, value in desk.checkout.variables.items():
        monkeypatch.setenv(name, value)
    worktree = worktrees.assign(Repository.find(desk.checkout.root), task, "main")
    worktree.role, worktree.attempt = role, task["attempt"]
    worktree.make("main")
    return worktree


def end_runs(desk, team):
    """This stands for the end of their leases."""
    for run in desk.runs(status="running"):
        team.rest.post(f"/runs/{run['id']}/end", json={"outcome": "interrupted"}).raise_for_status()


def test_a_task_keeps_its_branch_through_a_return_a_new_title_and_another_role(desk, team, checkout, tmp_path):
    task = desk.add()
    checkout.git("switch", "--create", "mine")
    # The script is untracked, so the worktree does not have it.
    checkout.write({"web/agent.sh": f"cat > {tmp_path}/prompt; pwd > {tmp_path}/folder; echo one > a.txt; {COMPLETE}"})
    own = checkout.leave_own_work()
    setup = ("--setup", sh(f'echo Installed it; cp "$PORTAL_CHECKOUT/../my.env" .; cat my.env >> {tmp_path}/setups'))

    desk.once(team.writer, "sh agent.sh", *setup, folder="web")

    branch, folder = f"portal/{task['id']}-fix-login", Path((tmp_path / "folder").read_text().strip())
    named = {"branch": branch, "base": "main", "commit": checkout.tip(branch)}
    assert desk.change(task).items() >= (named | {"files": 1, "insertions": 1, "deletions": 0}).items()
    assert b"+++ b/web/a.txt\n@@ -0,0 +1 @@\n+one\n" in desk.diff(task)
    assert (folder.name, folder.is_relative_to(checkout.root)) == ("web", False)
    assert all(words in (tmp_path / "prompt").read_text() for words in (str(folder), branch, "git merge main"))
    entries = desk.person("GET", f"runs/{desk.runs()[0]['id']}/transcript")["entries"]
    assert "Installed it\n" in [entry["text"] for entry in entries]

    desk.decide(task, "return", feedback="More.")
    desk.person("PATCH", f"tasks/{task['id']}", title="Other", assignee=f"{desk.project}/lead")
    desk.once(team.lead, agent("echo two >> a.txt", COMPLETE_BY_REST), *setup, folder="web")

    assert (desk.change(task)["branch"], desk.task(task)["change_pending"]) == (branch, False)
    assert b"+one\n+two\n" in desk.diff(task)
    assert (tmp_path / "setups").read_text() == "ignored\n"

    desk.decide(task, "accept")
    desk.once(team.lead, "true")
    assert (folder.parent.exists(), checkout.tip(branch)) == (False, desk.change(task)["commit"])
    assert checkout.own_work() == own


def test_a_run_for_a_letter_is_told_to_leave_the_checkout_alone(desk, team, tmp_path):
    desk.person("POST", "letters", to=f"{desk.project}/writer", subject="Hello", body="How is it going?")

    desk.once(team.writer, sh(f"cat > {tmp_path}/prompt"))

    assert "Change no file here" in (tmp_path / "prompt").read_text()
    assert desk.checkout.git("branch", "--format=%(refname:short)") == "main"


def test_a_runner_that_is_killed_at_each_step_of_making_and_reporting_loses_nothing(desk, team, checkout):
    checkout.git("switch", "--create", "mine")
    own = checkout.leave_own_work()
    script = agent("echo a >> a.txt; git add a.txt; git commit -qm A; echo b >> b.txt", COMPLETE_BY_REST)

    for step in count(1):
        task = desk.add()
        deadly = desk.killing(step, ["update-ref", "worktree", "--all", "commit", "--numstat"])
        status = desk.start(team.writer, script, "--once", **deadly).wait(PATIENCE_SECONDS)
        end_runs(desk, team)
        desk.once(team.writer, script)

        change = desk.change(task)
        assert (change["branch"], change["files"]) == (f"portal/{task['id']}-fix-login", 2)
        assert checkout.git("show", f"{change['commit']}:a.txt", f"{change['commit']}:b.txt") == "a\nb"
        assert checkout.own_work() == own
        desk.decide(task, "accept")
        if status != -signal.SIGKILL:
            break
    assert step > 5


def test_no_work_is_lost_when_the_runner_is_killed_in_setup_or_while_its_agent_works(desk, team, checkout, tmp_path):
    task, waiting = desk.add(), tmp_path / "waiting"
    wait = f"touch {waiting}; exec sleep 600"
    setup = ("--setup", sh(f"echo x >> {tmp_path}/setups; test $(wc -l < {tmp_path}/setups) = 2 || {{ {wait}; }}"))
    for script in ("false", agent(f"echo a > a.txt; git add a.txt; git commit -qm A; echo b > b.txt; {wait}")):
        runner = desk.start(team.writer, script, *setup)
        eventually(waiting.exists)
        runner.kill()
        runner.wait()
        waiting.unlink()
        end_runs(desk, team)
    next(checkout.root.glob(".git/worktrees/*")).joinpath("index.lock").touch()

    desk.once(team.writer, agent("git add b.txt || exit 1"), *setup)

    assert (tmp_path / "setups").read_text() == "x\nx\n"
    assert checkout.git("diff", "--name-only", "main", desk.change(task)["commit"]).split() == ["a.txt", "b.txt"]


def test_a_failed_setup_starts_no_agent_and_is_run_again(desk, team, tmp_path):
    task = desk.add()
    setup = ("--setup", sh(f"test -e {tmp_path}/mended || {{ echo No such package; exit 3; }}; echo x > lib.log"))

    assert "--setup ended with status 3." in desk.once(team.writer, f"touch {tmp_path}/started", *setup)
    assert (desk.task(task)["status"], (tmp_path / "started").exists()) == ("open", False)

    (tmp_path / "mended").touch()
    desk.start(team.writer, agent("test -e lib.log || exit 1"), *setup)
    eventually(lambda: desk.task(task)["status"] == "submitted")
    assert (desk.change(task)["files"], desk.change(task)["diff"]) == (0, None)


def test_conflict_markers_are_not_handed_in_and_the_task_says_why(desk, team, checkout):
    task = desk.add()
    conflict = f"""echo mine > shop.txt; git commit -qam Mine
    (cd '{checkout.root}'; echo theirs > shop.txt; git commit -qam Theirs); git merge main"""

    printed = desk.once(team.writer, agent(f"{conflict}\n{COMPLETE} && exit 1", COMPLETE_BY_REST))

    assert "conflict markers in shop.txt" in printed
    [note] = desk.task(task)["notes"]
    assert "conflict markers in shop.txt" in note["text"]
    assert (desk.task(task)["change_pending"], desk.task(task)["landing_waits_for"]) == (True, note["text"])

    desk.decide(task, "return", feedback="Resolve it.")
    desk.once(team.writer, agent("echo both > shop.txt"))
    assert b"-theirs\n+both\n" in desk.diff(task)


def test_a_later_run_without_worktrees_does_not_hand_in_the_old_one(desk, team, checkout):
    task = desk.add()
    desk.once(team.writer, agent("echo a > a.txt; cd /"))
    assert desk.change(task)["files"] == 1
    desk.decide(task, "return", feedback="Again.")

    with shell(desk, team.writer).start("run", "--once", "--exec", agent("true"), cwd=checkout.root) as runner:
        runner.communicate(timeout=PATIENCE_SECONDS)

    assert (desk.task(task)["attempt"], desk.task(task)["status"], desk.change(task)) == (2, "submitted", None)


def test_change_commits_on_a_new_branch_says_so_and_takes_a_20_mb_diff(desk, team, checkout, monkeypatch):
    task, main = claimed(desk, team), checkout.tip()
    checkout.write({"web/big.txt": random.Random(1).randbytes(10**7).hex("\n", 50) + "\n"})
    monkeypatch.chdir(checkout.root / "web")
    own, command = checkout.own_work(), ("task", "complete", str(task["id"]), "Done", "--change")

    assert shell(desk, team.lead).run(*command).exit_code == 1
    assert checkout.own_work() == own
    first, repeat = (shell(desk, team.writer).run(*command) for _ in range(2))

    assert (first.exit_code, repeat.exit_code) == (0, 0)
    assert f"now on the new branch portal/{task['id']}-fix-login" in first.stderr
    assert ": web/big.txt." in first.stderr
    assert (checkout.tip(), desk.change(task)["insertions"]) == (main, 200_000)
    assert len(desk.diff(task)) > 20 * 10**6


def test_the_stdio_tool_hands_in_a_change_only_when_asked(desk, team, checkout):
    plain, task = claimed(desk, team), claimed(desk, team)
    checkout.git("switch", "--create", "feature")
    checkout.write({"new.txt": "new\n"})

    async def complete():
        async with mcp_agent(desk.portal, team.writer) as tools:
            refusal = await tools.refused("complete_task", ref=task["id"], summary="Done", change=True)
            assert "Over HTTP" in refusal["detail"]
        async with mcp_agent(desk.portal, team.writer, "stdio", folder=checkout.root) as tools:
            await tools.call("complete_task", ref=plain["id"], summary="Done")
            assert checkout.tip("feature") == checkout.tip()
            return await tools.call("complete_task", ref=task["id"], summary="Done", change=True)

    assert asyncio.run(complete())["git"] == "Committed on feature: new.txt."
    assert (desk.change(plain), desk.change(task)["commit"]) == (None, checkout.tip("feature"))


@pytest.mark.parametrize(("is_a_repository", "says"), [(False, "not in a git repository"), (True, "has no commit")])
def test_a_folder_that_is_no_use_gets_one_line(desk, team, tmp_path, monkeypatch, is_a_repository, says):
    (folder := tmp_path / "plain").mkdir()
    monkeypatch.chdir(folder)
    if is_a_repository:
        desk.checkout.git("init", cwd=folder)

    for command in (
        ("run", "--worktrees", "--exec", "true"),
        ("task", "complete", str(claimed(desk, team)["id"]), "x", "--change"),
    ):
        result = shell(desk, team.writer).run(*command)
        [line] = result.stderr.splitlines()
        assert (result.exit_code, says in line) == (1, True)


def test_an_idle_runner_only_waits_and_leaves_another_projects_worktree_alone(desk, team, portal, monkeypatch):
    task, role = desk.task(claimed(desk, team)), f"{desk.project}/writer"
    portal.project(other := f"{desk.project}-web", "lead")
    theirs = worktree_of(desk, desk.person("POST", "tasks", title="Theirs", project=other), other, monkeypatch)
    own, asked = worktree_of(desk, task, role, monkeypatch), []
    monkeypatch.setattr("portal.client.runner.upkeep._PAUSE_SECONDS", 0)

    class Counting(Link):
        async def get(self, path, /, **query):
            asked.append(path)
            return await super().get(path, **query)

    async def serve():
        link = Counting(Profile(address=role, url=portal.url, token=team.writer), print)
        upkeep = asyncio.create_task(Upkeep(own.repository, link, print).keep_up())
        await asyncio.to_thread(eventually, lambda: "me/changes" in asked or upkeep.done())
        await asyncio.wait([upkeep], timeout=0.3)
        assert asked[2:] == ["me/changes"]
        desk.decide(task, "cancel")
        await asyncio.to_thread(eventually, lambda: not own.folder.exists())
        upkeep.cancel()

    asyncio.run(serve())
    assert (asked[3:], theirs.folder.exists()) == ([f"tasks/{task['id']}"], True)


def test_a_task_with_a_worktree_takes_nothing_from_the_checkout_and_a_terminal_shows_its_change(
    desk, team, checkout, monkeypatch
):
    task = desk.task(claimed(desk, team))
    checkout.write({"a.txt": "a\n"}, worktree_of(desk, task, f"{desk.project}/writer", monkeypatch).folder)
    own = checkout.leave_own_work()
    monkeypatch.chdir(checkout.root)

    shell(desk, team.writer)("task", "complete", str(task["id"]), "Done", "--change")

    assert (checkout.own_work(), desk.change(task)["files"]) == (own, 1)
    person = shell(desk, desk.portal.person_token)
    for screen in (
        person.run("review", stdin="s\n" * 2000).stdout,
        person.in_terminal("task", "show", str(task["id"])),
    ):
        assert f"portal files get {desk.change(task)['diff']} -" in screen
        assert f"on portal/{task['id']}-fix-login, for main" in screen
