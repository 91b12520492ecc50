"""What reaches those who have no part in a task. `tests/privacy/` looks for the same everywhere."""

import json

import pytest

from tests.admin.desk import Desk
from tests.cast import ok, refused
from tests.tasks.board import act, attempt_to, create, edit, last_letter, listen, queued, read


@pytest.mark.parametrize(("action", "field"), [("cancel", "reason"), ("reject", "feedback")])
def test_why_a_dependency_ended_is_repeated_only_where_every_reader_sees_it(owner, manager, editor, action, field):
    doomed = create(manager, escalation=True)
    waiting = {"depends_on": [doomed["id"]]}
    own = create(manager, **waiting)
    shared = [
        create(editor, **waiting),
        create(editor, project="shop", **waiting),
        create(manager, project="blog", **waiting),
        create(manager, notify=["blog"], **waiting),
        create(manager, reviewer="blog", **waiting),
    ]

    act(owner, action, doomed, **{field: "Fraud"})

    assert [(one["person"], one["text"]) for one in read(manager, own)["remarks"]] == [("owner", "Fraud")]
    assert "Fraud" in manager.list("letters", task=own["id"])[0]["body"]
    assert {read(editor, task)["status"] for task in shared} == {"blocked"}
    known = json.dumps([editor.list("tasks"), editor.list("letters")])
    assert ("Fraud" in known, "owner" in known) == (False, False)


def test_a_step_is_cancelled_in_the_portals_name_if_the_person_has_no_part_in_it(outsider, owner, manager, editor):
    parent = create(editor, project="shop")
    step = create(manager, parent=parent["id"])

    act(outsider, "cancel", parent)

    assert manager.list("letters", task=step["id"])[0]["body"].startswith("The portal cancelled")
    assert owner.list("events", ref=step["ref"])[0]["actor"] == "system"


def test_a_member_learns_nothing_new_of_a_task_that_was_taken_from_it(owner, manager, writer, tester):
    ok(owner.patch("projects/shop", topology="hub"))
    task = act(writer, "claim", create(manager, assignee="writer"))

    ok(edit(manager, task, assignee="tester", slug="fraud"))
    act(owner, "cancel", task, reason="fraud")

    assert "You no longer hold it" in last_letter(writer)["body"]
    assert "fraud" not in json.dumps([writer.list("letters"), writer.read("me/signals")])


def test_the_giver_of_a_task_is_not_told_who_holds_a_path_or_why(outsider, manager, writer, tester, editor):
    act(tester, "claim", create(manager, title="Fraud", paths=["src/fraud.py"]))
    task = act(writer, "claim", create(editor, project="shop"))

    for giver in (editor, outsider):
        answer = refused(edit(giver, task, paths=["src"]), 409, "reserved")
        assert (answer["holder"], answer["paths"], "fraud" in json.dumps(answer).lower()) == (None, ["src"], False)
    assert refused(edit(manager, task, paths=["src"]), 409, "reserved")["reason"] == "Fraud"


def test_a_revoked_approval_tells_the_giver_of_its_task_only_that(owner, manager, editor):
    task = ok(edit(manager, create(editor, project="shop"), escalation=True))
    question = owner.decide(manager.ask(subject="Fraud", task=task["id"]), "approve")

    owner.do(f"confirmations/{question['id']}/revoke", reason="Fraud")

    assert "no longer an approval" in last_letter(editor)["body"]
    assert ("Fraud" in json.dumps(editor.list("letters")), "Fraud" in last_letter(manager)["body"]) == (False, True)


@pytest.fixture(params=["by the lead", "by the lead's person", "by the giver", "by the giver's person", "when made"])
def raised(request, owner, outsider, manager, editor):
    """A task that `blog` gave to `shop`, and each side's person, lead and channel. The raising side is first."""
    sides = [(owner, manager, listen("shop")), (outsider, editor, listen("blog"))]
    task = create(editor, project="shop", escalation=request.param == "when made")
    ours, theirs = sides if "lead" in request.param else sides[::-1]
    return ok(edit(ours[0 if "person" in request.param else 1], task, escalation=True)), ours, theirs


def test_only_the_people_of_the_project_that_raised_an_escalation_decide_on_it(raised):
    task, (person, lead, channel), (other, other_lead, other_channel) = raised

    for action in ("approve", "reject"):
        refused(attempt_to(other, action, task), 403, "forbidden")
    refused(edit(other, task, escalation=False), 403, "forbidden")
    assert not other.decide(question := other_lead.ask(task=task["id"]), "approve")["opens_task"]
    assert (question["opens_task"], read(lead, task)["status"]) == (False, "proposed")
    assert ("proposed" in queued(channel), "proposed" in queued(other_channel)) == (True, False)

    person.decide(lead.ask(task=task["id"]), "approve")
    assert act(person, "approve", task)["approved_by"] == person.user.username
    for change in ({"title": "Wider"}, {"escalation": False}):
        refused(edit(other, task, **change), 403, "forbidden")


@pytest.mark.slow
@pytest.mark.sqlite
def test_the_admin_offers_an_escalation_only_to_those_people(raised):
    task, (person, *_), (other, *_) = raised
    for desk, decides in ((Desk(person), True), (Desk(other), False)):
        page = desk.read("tasks_task_change", task["id"])
        assert ('value="approve"' in page, "/cancel/" in page) == (decides, not decides)
        assert (f"task/{task['id']}/decide/" in desk.read("index")) == decides


def test_the_givers_approval_does_not_keep_a_lead_from_asking_its_own_people(owner, outsider, manager, editor):
    task = create(editor, project="shop", escalation=True)
    refused(edit(manager, task, escalation=True), 409, "wrong_status")
    act(outsider, "approve", task)

    assert ok(edit(manager, task, escalation=True))["status"] == "proposed"

    ok(edit(editor, task, escalation=True))
    refused(attempt_to(outsider, "approve", task), 403, "forbidden")
    assert act(owner, "approve", task)["status"] == "open"
