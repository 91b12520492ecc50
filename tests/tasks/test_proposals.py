import pytest

from tests.cast import ok, refused
from tests.tasks.board import act, attempt_to, create, edit, events, last_letter, read, take


@pytest.fixture
def proposal(manager, writer):
    return create(manager, assignee="writer", escalation=True)


def test_a_proposed_task_waits_for_a_person(owner, manager, writer, proposal):
    assert (proposal["status"], take(writer), events(writer, proposal)) == ("proposed", None, [])
    refused(attempt_to(writer, "claim", proposal), 409, "not_ready")

    approved = act(owner, "approve", proposal, feedback="Keep it small")

    assert approved == act(owner, "approve", proposal)
    assert (approved["approved_by"], events(manager, proposal), events(writer, proposal)) == (
        "owner",
        ["approved"],
        ["ready"],
    )
    assert take(writer)["remarks"][0]["text"] == "Keep it small"


def test_a_rejection_cancels_it_and_carries_the_feedback(owner, manager, proposal):
    assert act(owner, "reject", proposal, feedback="Not now")["status"] == "cancelled"
    assert 'owner (a person) wrote: "Not now"' in last_letter(manager)["body"]
    refused(attempt_to(owner, "approve", proposal), 409, "wrong_status")


def test_only_a_person_takes_the_mark_off(owner, manager, proposal):
    refused(edit(manager, proposal, escalation=False), 403, "person_required")
    assert ok(edit(owner, proposal, escalation=False))["status"] == "open"


def test_blocking_and_unblocking_gives_it_back_as_proposed(manager, proposal):
    decoy = create(manager)
    ok(edit(manager, proposal, depends_on=[decoy["id"]]))
    act(manager, "cancel", decoy)

    assert read(manager, proposal)["status"] == "blocked"
    assert act(manager, "unblock", proposal)["status"] == "proposed"


def test_marking_a_held_task_stops_the_work(manager, writer):
    task = act(writer, "claim", create(manager))
    assert ok(edit(manager, task, escalation=True))["status"] == "proposed"
    refused(attempt_to(writer, "complete", task, summary="Done"), 409, "wrong_status")


@pytest.mark.parametrize("field", ["title", "slug", "description", "done_when", "attachments"])
def test_only_a_person_rewords_what_a_person_approved(owner, manager, proposal, field):
    act(owner, "approve", proposal)
    value = [manager.upload()["id"]] if field == "attachments" else "wider"

    refused(edit(manager, proposal, **{field: value}), 403, "person_required")

    assert read(manager, proposal)["revision"] == 1
    ok(edit(manager, proposal, priority=0))
    assert ok(edit(owner, proposal, title="Narrower"))["status"] == "open"


def test_an_approval_is_not_spent_on_wording_that_changed_after_it_was_read(owner, manager, proposal):
    ok(edit(manager, proposal, description="And drop the database."))

    refused(attempt_to(owner, "approve", proposal, revision=proposal["revision"]), 409, "stale_revision")
    refused(attempt_to(owner, "approve", proposal), 409, "revision_required")
    refused(edit(owner, proposal, escalation=False), 409, "revision_required")
    assert act(owner, "approve", proposal, revision=read(owner, proposal)["revision"])["status"] == "open"


def test_approving_a_confirmation_that_names_it_opens_it(owner, manager, writer, proposal):
    question = manager.ask(task=proposal["ref"])
    assert question["opens_task"]

    owner.decide(question, "approve")

    assert (take(writer)["approved_by"], [one["type"] for one in manager.list("letters")]) == ("owner", ["decision"])


def test_a_rejected_confirmation_leaves_it_proposed(owner, manager, proposal):
    owner.decide(manager.ask(task=proposal["id"]), "reject")
    assert read(manager, proposal)["status"] == "proposed"


def test_a_confirmation_does_not_cover_later_wording(owner, manager, proposal):
    question = manager.ask(task=proposal["id"])
    ok(edit(manager, proposal, description="And drop the database."))

    assert not owner.read(f"confirmations/{question['id']}")["opens_task"]
    owner.decide(question, "approve")
    assert read(manager, proposal)["status"] == "proposed"


def test_a_confirmation_does_not_cover_a_task_that_was_marked_later(owner, manager):
    task = create(manager)
    question = manager.ask(task=task["id"])
    ok(edit(manager, task, escalation=True))

    owner.decide(question, "approve")
    assert read(manager, task)["status"] == "proposed"


def test_another_projects_person_cannot_be_used_to_open_it(outsider, manager, editor):
    task = create(manager, escalation=True, notify=["blog"])
    outsider.decide(editor.ask(task=task["id"]), "approve")
    assert read(manager, task)["status"] == "proposed"
