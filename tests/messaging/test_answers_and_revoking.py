"""An answer is no approval, and a revoked approval is none any more."""

from types import SimpleNamespace

import pytest

from portal.client.dialects import terms
from portal.client.dialects.mailbox import human
from tests.admin.desk import Desk
from tests.cast import ok, refused
from tests.governance.notes import remember
from tests.runs.desk import start
from tests.runs.permissions import at_work, decide, may
from tests.tasks.board import act, attempt_to, create, read, take


def revoke(person, confirmation, reason="The price changed."):
    return person.post(f"confirmations/{confirmation['ref']}/revoke", reason=reason)


def check_human(lead, type="needs_confirm"):
    def each(path, **query):
        return lead.list(path, **{name: value for name, value in query.items() if value})

    return human.check(SimpleNamespace(me=lead.read("me"), client=SimpleNamespace(each=each)), type)


def revocations(role):
    return [letter for letter in role.list("letters") if letter["subject"].startswith("[decision: revoked]")]


@pytest.mark.sqlite
def test_an_open_question_is_answered_in_words_and_approves_nothing(owner, manager):
    task = create(manager, escalation=True)
    asked, plain = manager.ask(needs="answer", type="open", task=task["id"]), manager.ask()
    assert not asked["opens_task"]
    refused(manager.post("confirmations", subject="Which?", body="?", needs="answer", options=["a"]), 400, "invalid")
    for request, decision, words in [(asked, "approve", "Yes"), (asked, "answer", " "), (plain, "answer", "Yes")]:
        refused(owner.post(f"confirmations/{request['id']}/decide", decision=decision, feedback=words), 400, "invalid")

    answered = owner.decide(asked, "answer", feedback="Yes, on Monday.")

    assert (answered["status"], answered["decided_by"]) == ("answered", owner.user.username)
    assert read(manager, task)["status"] == "proposed"
    refused(manager.post("letters", to="human", body="Go", cites=[asked["ref"]]), 409, "not_ratified")
    refused(manager.post("tasks", title="Go", cites=[asked["ref"]]), 409, "not_ratified")
    assert check_human(manager, "open")["confirmed"] is False
    refused(revoke(owner, asked), 409, "wrong_status")
    assert 'which is no approval: "Yes, on Monday."' in manager.read("briefing")["text"]
    assert [one["body"] for one in manager.read("me/signals")["letters_from_people"]] == ["Yes, on Monday."]


@pytest.mark.sqlite
def test_an_answer_resumes_the_run_that_asked(owner, manager):
    run = at_work(owner, manager)
    asked = run.agent.ask(needs="answer")
    run.end()
    owner.decide(asked, "answer", feedback="Monday")

    resumed = start(manager)

    assert manager.read(f"runs/{resumed.id}")["resumes"] == run.id


def test_revoking_tells_each_who_was_given_it_once_and_shows_in_every_citation(owner, manager, writer, tester, editor):
    approval = owner.decide(manager.ask(), "approve")
    cites = [approval["ref"]]
    letter, _again = (manager.send(to="blog", cites=cites) for _ in range(2))
    task = create(manager, assignee="writer", cites=cites)
    assert check_human(manager)["confirmed"] is True
    refused(revoke(owner, approval, " "), 400, "invalid")

    revoked = ok(revoke(owner, approval))

    assert ok(revoke(owner, approval, "Again")) == revoked
    assert (revoked["status"], revoked["decided_at"]) == ("revoked", approval["decided_at"])
    assert [len(revocations(role)) for role in (manager, editor, writer, tester)] == [1, 1, 1, 0]
    letter = editor.read(f"letters/{letter['id']}")
    for [cited] in (letter["cites"], read(writer, task)["cites"]):
        assert (cited["status"], cited["revoked_at"]) == ("revoked", revoked["revoked_at"])
    for role in (manager, editor):
        refused(role.post("letters", to="human", body="Go", cites=cites), 409, "not_ratified")
    assert f"cites {approval['ref']} (revoked" in writer.read("briefing")["text"]
    assert "The price changed." in editor.read("me/signals")["letters_from_people"][0]["body"]
    assert "Cites a revoked approval" in Desk(owner).read("tasks_task_change", task["id"])
    assert check_human(manager)["confirmed"] is False
    # The letter that said "approved" is still unread, and a dialect shows little but its text.
    for shown in (letter, *manager.claim(type="decision")):
        assert approval["ref"] in terms.stamps(shown)["revoked"]


@pytest.mark.sqlite
def test_a_task_that_a_revoked_approval_opened_needs_approval_again(owner, manager, writer):
    tasks = held, blocked, unstarted, direct = [create(manager, escalation=True) for _ in range(4)]
    asked = [manager.ask(task=task["id"]) for task in tasks]
    act(owner, "approve", direct)
    for one in asked:
        owner.decide(one, "approve")
    for task in (held, blocked):
        act(writer, "claim", task)
    act(writer, "block", blocked, blocker="Stuck")

    for one in asked:
        ok(revoke(owner, one))

    assert act(manager, "unblock", blocked)["status"] == "proposed"
    assert [read(owner, task)["status"] for task in (held, unstarted)] == ["proposed", "proposed"]
    refused(attempt_to(writer, "complete", held, summary="Done"), 409, "wrong_status")
    assert len(revocations(writer)) == 2
    assert (take(writer)["id"], take(writer)) == (direct["id"], None)
    assert act(owner, "approve", held)["status"] == "open"


def test_work_handed_in_under_a_revoked_approval_is_not_opened_by_returning_it(owner, manager, writer):
    task = create(manager, escalation=True, review="commissioner")
    asked = manager.ask(task=task["id"])
    owner.decide(asked, "approve")
    act(writer, "claim", task)
    act(writer, "complete", task, summary="Done")
    ok(revoke(owner, asked))
    assert read(owner, task)["status"] == "submitted"

    assert (act(manager, "return", task, feedback="Do more.")["status"], take(writer)) == ("proposed", None)
    act(owner, "approve", task)
    act(writer, "claim", task)
    act(writer, "complete", task, summary="More")
    assert act(manager, "return", task, feedback="More still.")["status"] == "open"


@pytest.mark.sqlite
def test_a_permission_is_revoked_only_while_it_can_still_allow_its_call(owner, writer):
    run = at_work(owner, writer)
    unused = decide(owner, may(run, call="first"))
    ok(revoke(owner, unused))
    assert may(run, call="first")["status"] == "denied"

    used = decide(owner, may(run, call="second"))
    assert may(run, call="second")["status"] == "allowed"
    for approval in (used, decide(owner, may(run, "ls"), always=True)):
        refused(revoke(owner, approval), 409, "wrong_status")
        assert owner.read(f"confirmations/{approval['id']}")["status"] == "approved"


def test_a_lesson_is_no_longer_declared_lasting_by_a_revoked_decision(owner, manager):
    recorded = ok(owner.post("decisions", project="shop", subject="Use uv from now on"), 201)
    path = f"memory/candidates/{remember(manager, 'tool_gotcha', 'Install with uv.')['id']}"
    manager.do(f"{path}/evidence", text="They said so.", signals=["declared_lasting"], cites=[recorded["ref"]])

    Desk(owner).post("messaging_confirmation_revoke", recorded["id"], reason="Only this once.")

    lesson = manager.read(path)
    assert (lesson["promotion_signals"], lesson["evidence"][-1]["revoked_cites"]) == ([], [recorded["id"]])
    assert len(revocations(manager)) == 1
