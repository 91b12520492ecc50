"""Team, and stopping and resuming from it."""

import re

import pytest
from django.utils.html import strip_tags

from portal.models import Project, Role
from tests.admin.desk import Desk, url
from tests.cast import ok
from tests.runs.desk import ask_to_start, let_lease_pass, start, why_not

pytestmark = pytest.mark.slow


TEAM = "runs_runnerstate_changelist"


def role_id(agent):
    return Role.objects.get(name=agent.address.split("/")[1]).pk


def row(desk, agent):
    """The role's state, and the words of its row."""
    found = re.search(f'<li id="role-{role_id(agent)}" data-state="(\\w+)".*?</li>', desk.read(TEAM), re.DOTALL)
    return found[1], " ".join(strip_tags(found[0]).split())


def give_task(person, agent, title="Write the notes"):
    return ok(person.post("tasks", title=title, assignee=agent.address, project="shop"), 201)["id"]


def test_with_no_runner_it_says_how_to_start_one(desk, manager, clock):
    assert row(desk, manager)[0] == "no_runner"
    assert "portal run</pre>" in desk.read(TEAM)

    ask_to_start(manager)
    assert row(desk, manager)[0] == "idle"
    assert "portal run</pre>" not in desk.read(TEAM)

    let_lease_pass(clock)
    assert "Its runner was last seen" in row(desk, manager)[1]


def test_a_working_role_shows_its_task_and_can_be_stopped_and_resumed(desk, owner, writer):
    give_task(owner, writer)
    run = start(writer)
    state, words = row(desk, writer)
    assert (state, "Write the notes" in words) == ("working", True)
    assert url("runs_run_stop", run.id) in desk.read(TEAM, fresh="")

    desk.post("runs_run_stop", run.id)
    assert row(desk, writer)[0] == "paused"
    assert url("portal_role_resume", role_id(writer)) in desk.read(TEAM)
    desk.post("portal_role_resume", role_id(writer))
    assert row(desk, writer)[0] == "idle"


def test_a_role_waits_for_you_then_for_its_team(desk, owner, manager, writer):
    give_task(owner, manager)
    run = start(manager)
    question = run.agent.ask(subject="Tag 2.0?")
    assert row(desk, manager)[0] == "working"
    run.end()
    state, words = row(desk, manager)
    assert (state, "Tag 2.0?" in words) == ("waiting_for_you", True)

    owner.decide(question, "approve")
    run = start(manager)
    task = give_task(run.agent, writer)
    run.end()
    state, words = row(desk, manager)
    assert (state, f"#{task}" in words) == ("waiting_for_team", True)


def test_a_live_run_that_asks_for_a_permission_waits_for_you(desk, owner, writer):
    give_task(owner, writer)
    run = start(writer)
    writer.do(f"runs/{run.id}/permissions", call="one", kind="command", command="git push", folder="/shop")
    assert row(desk, writer)[0] == "waiting_for_you"
    assert url("runs_run_stop", run.id) in desk.read(TEAM)


def test_a_role_rests_after_a_failure_and_stands_at_a_limit(desk, owner, writer, clock):
    give_task(owner, writer)
    start(writer).end("failed")
    assert row(desk, writer)[0] == "resting"
    ok(owner.patch("projects/shop", max_runs_per_day=1))
    assert row(desk, writer)[0] == "at_a_limit"


def test_an_unreported_cost_is_unknown_and_a_partial_sum_says_so(desk, owner, writer, clock):
    def spend(**usage):
        owner.send(to=writer.address)
        start(writer).end(**usage)
        return row(desk, writer)[1]

    ok(owner.patch("projects/shop/roles/writer", max_usd_per_day=5))
    assert "Runs 1 of 200 Tokens 1,200 Cost unknown of $5.00" in spend(tokens=1200)
    assert "Tokens at least 1,200 Cost at least $0.004 of $5.00" in spend(usd="0.004")
    clock.shift(86400)
    assert "Runs 1 of 200 Tokens 0 Cost $0.00 of" in spend(tokens=0, usd=0)


def test_more_roles_take_no_more_queries(desk, owner, manager, statements):
    def grow(name):
        agent = owner.add_project(name)
        owner.send(to=agent.address)
        run = start(agent)
        run.agent.ask()
        run.end(tokens=5)
        ok(owner.post("tasks", title="Go", assignee=agent.address, project=name), 201)
        start(agent)
        with statements() as made:
            desk.read(TEAM)
        return len(made)

    assert grow("one") == grow("two") == grow("three")


def test_stop_everything_first_says_what_it_affects_and_can_be_undone(desk, owner, writer, editor):
    owner.add_project("attic")
    ok(owner.patch("projects/attic", paused=True))
    give_task(owner, writer)
    run = start(writer)

    page = desk.read("runs_runnerstate_stop_everything")
    assert [word in page for word in ("shop/writer", "Write the notes", "attic", "blog")] == [True, True, False, False]
    assert run.read()["status"] == "running"

    desk.post("runs_runnerstate_stop_everything", pause_reason="The build is broken")
    assert (run.read()["status"], why_not(writer), why_not(editor)) == ("stopped", "paused", "idle")
    assert owner.read("projects/shop")["pause_reason"] == "The build is broken"

    ticked = re.findall(r'name="projects" value="(\w+)" checked', desk.read("runs_runnerstate_resume_projects"))
    assert ticked == ["shop"]
    desk.post("runs_runnerstate_resume_projects", projects=ticked)
    assert start(writer).task == run.task
    assert Project.objects.get(address="attic").paused


def test_nobody_resumes_a_project_that_is_not_theirs(owner, manager, outsider, editor):
    ok(owner.patch("projects/shop", paused=True))
    Desk(outsider).post("runs_runnerstate_resume_projects", projects=["blog", "shop"])
    assert owner.read("projects/shop")["paused"]
