"""`portal run --merge`, with real processes and repositories."""

import shlex
import signal
from itertools import count

import pytest
from playwright.sync_api import expect

from devtools.servers.portal import PATIENCE_SECONDS, eventually
from portal.client.git.repository import Repository
from tests.e2e.clients import Shell
from tests.e2e.runs.git_desk import agent, sh

pytestmark = pytest.mark.sqlite


@pytest.fixture
def desk(git_desk):
    return git_desk


def accepted(desk, token, script="echo two > shop.txt"):
    task = desk.add()
    desk.once(token, agent(script), "--merge")
    task = desk.decide(task, "accept")
    assert (task["status"], task["landing"]) == ("submitted", True)
    return task


def listed(rest):
    return rest.get("/me/changes").json()["to_land"]


def landings(checkout):
    return checkout.git("log", "--first-parent", "--merges", "--format=%H", "main").split()


def test_only_the_reviewed_commit_lands_and_only_if_the_check_passes(desk, team, checkout, tmp_path):
    task, before = accepted(desk, team.writer), checkout.tip()
    told = shlex.quote(str(tmp_path / "prompt"))
    check = sh("cat ready shop.txt; env | grep ^PORTAL_; echo $MY_API_KEY; seq 300000; grep -q three shop.txt")
    flags = ["--once", "--merge", "--setup", sh("echo was set up > ready"), "--check", check]

    script = agent(f"cat > {told}; rm ready; echo three > shop.txt")
    assert desk.start(team.writer, script, *flags, MY_API_KEY="dummy-value").wait(PATIENCE_SECONDS) == 0

    prompt = (tmp_path / "prompt").read_text()
    assert [word for word in ("status 1", "was set up", "two", "300000") if word not in prompt] == []
    assert [word for word in ("PORTAL_TOKEN=", "dummy-value", "150000") if word in prompt] == []
    assert (checkout.tip(), desk.task(task)["status"], desk.task(task)["landing"]) == (before, "submitted", False)

    desk.decide(task, "accept")
    change = listed(team.rest)[0]["change"]
    later = checkout.git("commit-tree", "-p", change["commit"], "-m", "Afterwards", f"{before}^{{tree}}")
    checkout.git("update-ref", f"refs/heads/{change['branch']}", later)
    desk.once(team.writer, "true", *flags)

    assert (desk.task(task)["status"], desk.task(task)["landed_commit"]) == ("closed", checkout.tip())
    assert checkout.git("log", "-1", "--format=%P") == f"{before} {change['commit']}"
    assert ((checkout.root / "shop.txt").read_text(), checkout.git("status", "--porcelain")) == ("three\n", "")


def test_a_check_that_hangs_fails(desk, team, checkout):
    task, before = accepted(desk, team.writer), checkout.tip()

    printed = desk.once(team.writer, "true", "--merge", "--check", "sleep 600", "--check-seconds", "0.2")

    assert f"could not land {task['ref']}: check failed" in printed
    assert (checkout.tip(), desk.task(task)["status"]) == (before, "open")


def test_a_task_that_is_cancelled_during_its_check_does_not_land(desk, team, checkout, tmp_path):
    task, before = accepted(desk, team.writer), checkout.tip()
    check = sh(f"touch {tmp_path}/began; until test -e {tmp_path}/go; do sleep 0.05; done")
    runner = desk.start(team.writer, "true", "--once", "--merge", "--check", check)
    eventually((tmp_path / "began").exists)

    desk.decide(task, "cancel")
    (tmp_path / "go").touch()

    assert (runner.wait(PATIENCE_SECONDS), checkout.tip()) == (0, before)


def test_it_waits_for_the_user_and_checks_again_only_if_the_base_moved(desk, team, checkout, tmp_path):
    task = accepted(desk, team.writer)
    checkout.write({"shop.txt": "mine\n"})
    checks = tmp_path / "checks"
    commits = f"git -C '{checkout.root}' -c user.name=User -c user.email=user@example.com commit --allow-empty -m Mine"
    check = sh(f"test -e {checks} || {commits}; git rev-parse HEAD >> {checks}")
    runner = desk.start(team.writer, "true", "--merge", "--check", check)

    assert "shop.txt" in eventually(lambda: listed(team.rest)[0]["waiting"])
    assert ((checkout.root / "shop.txt").read_text(), landings(checkout)) == ("mine\n", [])
    checkout.git("stash")

    eventually(lambda: desk.task(task)["status"] == "closed")
    assert checks.read_text().split()[1:] == landings(checkout) == [desk.task(task)["landed_commit"]]
    assert checkout.git("log", "-1", "--format=%s", "main~") == "Mine"
    runner.send_signal(signal.SIGINT)
    assert runner.wait(PATIENCE_SECONDS) == 0


@pytest.mark.parametrize("user_is_on", ["main", "mine"])
def test_a_runner_that_is_killed_at_each_step_lands_once(desk, team, checkout, user_is_on):
    task, first = accepted(desk, team.writer, "echo two > shop.txt; echo new > new.txt"), checkout.tip()
    checkout.git("switch", "--force-create", user_is_on)
    before = checkout.leave_own_work()

    for step in count(1):
        deadly = desk.killing(step, ["worktree", "--all", "merge", "update-ref"])
        runner = desk.start(team.writer, "true", "--once", "--merge", "--check", "true", **deadly)
        status = runner.wait(PATIENCE_SECONDS)
        with Repository.find(checkout.root).lock("landing"):  # The orphan has it until it ends.
            assert checkout.own_work() == before
            assert checkout.tip() == first or len(landings(checkout)) == 1
        if status != -signal.SIGKILL:
            break
        now = desk.task(task)  # The last steps remove the worktree of a task that has closed.
        assert now["status"] == "submitted" or [now["landed_commit"]] == landings(checkout)

    assert step > 5
    assert (status, desk.task(task)["status"], [desk.task(task)["landed_commit"]]) == (0, "closed", landings(checkout))
    assert checkout.git("show", "main:shop.txt", "main:new.txt") == "two\nnew"
    assert len(checkout.git("worktree", "list").splitlines()) == 1


def test_three_agents_share_a_repository_while_a_person_reviews(
    desk, portal, project, checkout, sign_in, tmp_path, monkeypatch
):
    portal.project(project, "lead", "prices", "stock", "taxes")
    together = tmp_path / "together"
    edits = {
        "prices": "echo prices > shop.txt",
        "stock": "echo stock > stock.txt",
        "taxes": """if grep -q CONFLICT; then
            git merge main; printf 'prices\\ntaxes\\n' > shop.txt
            else echo taxes > shop.txt; fi""",
    }
    meet = f"echo >> {together}; until test $(wc -l < {together}) -ge 3; do sleep 0.05; done"
    tasks = {role: desk.add(role, f"Add {role}") for role in edits}
    last = desk.add("lead", "Release", depends_on=[task["id"] for task in tasks.values()])
    scripts = {role: f"{meet}\n{edit}" for role, edit in edits.items()}
    scripts["lead"] = f"cat shop.txt stock.txt > {tmp_path}/found"
    numbers = {role: task["id"] for role, task in (tasks | {"lead": last}).items()}
    script = agent(f"case $PORTAL_TASK in {''.join(f'{numbers[role]}) {scripts[role]};; ' for role in numbers)} esac")
    monkeypatch.chdir(checkout.root)
    for role in numbers:
        token = portal.token(f"{project}/{role}")
        Shell(**checkout.variables)("connect", "cursor", "--url", portal.url, "--token", token, "--beside")
    before = checkout.leave_own_work()
    desk.start("", script, "--merge", "--check", sh("! grep '<<<<' shop.txt"))
    desktop, phone = sign_in(portal), sign_in(portal, viewport={"width": 375, "height": 700})

    def review(page, role, line):
        eventually(lambda: desk.task(tasks[role])["status"] == "submitted")
        page.goto(f"/admin/tasks/task/{tasks[role]['id']}/")
        expect(page.locator("#diff ins").filter(has_text=line).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        with page.expect_navigation():
            page.get_by_role("button", name="Accept").first.click()

    review(desktop, "prices", "prices")
    review(phone, "stock", "stock")
    eventually(lambda: [desk.task(tasks[role])["status"] for role in ("prices", "stock")] == ["closed"] * 2)
    review(phone, "taxes", "taxes")
    eventually(lambda: desk.task(tasks["taxes"])["attempt"] == 2)
    eventually(lambda: desk.task(tasks["taxes"])["status"] == "submitted")
    assert (len(landings(checkout)), desk.task(last)["attempt"]) == (2, 0)
    review(desktop, "taxes", "taxes")

    eventually(lambda: desk.task(last)["status"] == "submitted")
    assert (tmp_path / "found").read_text() == "prices\ntaxes\nstock\n"
    assert set(landings(checkout)) == {desk.task(task)["landed_commit"] for task in tasks.values()}
    assert checkout.own_work() == before
