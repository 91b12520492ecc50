import pytest

from tests.cast import ok, refused
from tests.tasks.board import act, attempt_to, create, edit, events, hand_in, last_letter, read, take


def test_returned_work_goes_back_to_the_same_role_and_is_then_accepted(manager, writer, tester):
    task = create(manager, review="commissioner")
    assert hand_in(writer, task)["reviewer"] == "shop/manager"

    returned = act(manager, "return", task, feedback="Add a test")
    assert returned == act(manager, "return", task, feedback="Add a test")
    assert [(one["action"], one["from"], one["text"]) for one in returned["remarks"]] == [
        ("returned", "shop/manager", "Add a test")
    ]
    assert take(tester) is None
    hand_in(writer, task)
    assert act(manager, "accept", task) == act(manager, "accept", task)

    assert (events(manager, task), events(writer, task)) == (["submitted"] * 2, ["returned", "closed"])


def test_an_old_letter_shows_the_tasks_status_now(manager, writer):
    task = create(manager, review="commissioner")
    hand_in(writer, task)
    submitted = last_letter(manager)
    act(manager, "return", task, feedback="Again")

    assert (submitted["task_status"], manager.read(f"letters/{submitted['id']}")["task_status"]) == (
        "submitted",
        "open",
    )


def test_finishing_a_letter_never_finishes_its_task(manager, writer):
    task = create(manager, assignee="writer")
    assert writer.do(f"letters/{last_letter(writer)['id']}/done")["task_status"] == "open"
    assert read(writer, task) == task


def test_returning_needs_feedback(manager, writer):
    task = hand_in(writer, create(manager, review="commissioner"))
    assert "feedback" in refused(attempt_to(manager, "return", task, feedback=" "), 400, "invalid")["fields"]


@pytest.mark.parametrize(("review", "worker"), [("human", "writer"), ("commissioner", "manager")])
def test_a_person_reviews_when_asked_to_and_whenever_a_role_would_judge_itself(request, owner, manager, review, worker):
    task = hand_in(request.getfixturevalue(worker), create(manager, review=review))

    assert task["reviewer"] == "human"
    refused(attempt_to(manager, "accept", task), 403, "person_required")
    refused(attempt_to(manager, "return", task, feedback="No"), 403, "person_required")
    assert act(owner, "accept", task)["status"] == "closed"


def test_a_verdict_on_an_earlier_report_does_not_close_a_later_one(owner, manager, writer):
    task = hand_in(writer, create(manager, review="commissioner"))
    act(manager, "return", task, feedback="Again")
    hand_in(writer, task)
    refused(attempt_to(owner, "accept", task, attempt=1), 409, "stale_claim")


def test_only_a_person_weakens_a_review(owner, manager):
    task = create(manager, review="commissioner")

    refused(edit(manager, task, review="none"), 403, "person_required")
    ok(edit(manager, task, review="human"))
    refused(edit(manager, task, review="commissioner"), 403, "person_required")
    assert ok(edit(owner, task, review="none"))["review"] == "none"


def test_a_person_who_commissioned_work_hears_of_its_end_by_letter(owner, writer):
    task = hand_in(writer, create(owner, assignee="shop/writer"))
    assert events(owner, task) == ["closed"]


@pytest.mark.parametrize("action", ["accept", "return", "unblock", "approve", "reject"])
def test_a_decision_that_the_status_forbids_says_so(owner, manager, action):
    task = create(manager)
    body = {"feedback": "No"} if action == "return" else {}
    assert refused(attempt_to(owner, action, task, **body), 409, "wrong_status")["status"] == "open"


def test_unblocking_tells_the_role_that_was_stuck(manager, writer):
    task = act(writer, "claim", create(manager))
    act(writer, "block", task, blocker="No key")

    assert act(manager, "unblock", task, note="Key is in the vault") == act(manager, "unblock", task)
    assert (events(writer, task), take(writer)["attempt"]) == (["unblocked"], 2)


def test_a_finished_task_is_neither_edited_nor_cancelled(manager):
    task = hand_in(manager, create(manager))
    refused(edit(manager, task, title="Other"), 409, "wrong_status")
    refused(attempt_to(manager, "cancel", task), 409, "wrong_status")
