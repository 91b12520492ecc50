"""A program's call waits for a person, and an approval allows it once."""

import pytest

from messaging.models import Notification
from messaging.services import channels
from messaging.services.confirmations import EXPIRES_IN, expire_confirmations
from portal import limits
from portal.models import Token
from runs.models import Run
from tests.cast import ok
from tests.runs.desk import start, why_not
from tests.runs.permissions import PUSH, at_work, confirmation_of, decide, may, question


@pytest.fixture
def run(owner, writer):
    return at_work(owner, writer)


def test_a_call_waits_for_a_person_who_is_shown_all_of_it(owner, run):
    asked = may(run)
    shown = confirmation_of(owner, asked)
    assert (asked["status"], asked["feedback"]) == ("pending", "")
    assert (shown["type"], shown["relayed"], shown["task"]) == ("permission", True, run.task)
    assert all(part in shown["body"] for part in (PUSH, "/srv/shop", f"r:{run.id}", f"#{run.task}"))


def test_it_reaches_a_person_from_a_role_that_may_not_approach_one(owner, run):
    ok(owner.patch("projects/shop", human_contact="lead"))
    assert run.agent.post("confirmations", subject="May I?", body="Please").status_code == 403
    assert may(run)["status"] == "pending"


def test_an_approval_allows_one_call_and_its_retries(owner, run):
    decide(owner, asked := may(run, call="first"), feedback="Only main.")
    for _retry in range(2):
        assert may(run, call="first") == asked | {"status": "allowed", "feedback": "Only main."}
    again = may(run)
    assert again["status"] == "pending"
    assert again["confirmation"] != asked["confirmation"]


def test_twin_calls_share_a_request_and_only_one_is_allowed(owner, run):
    asked = may(run, call="a")
    assert may(run, call="b") == asked
    decide(owner, asked)
    assert [may(run, call=call)["status"] for call in "baba"] == ["allowed", "pending"] * 2


@pytest.mark.parametrize(
    "other", [{"command": f"{PUSH} "}, {"folder": "/srv"}, {"kind": "tool", "title": "Bash", "details": PUSH}]
)
def test_an_approval_allows_no_other_call(owner, run, other):
    decide(owner, may(run, call="first"))
    assert may(run, **other)["status"] == "pending"
    assert run.runner.post(f"runs/{run.id}/permissions", **question(call="first", **other)).status_code == 409


def test_an_approval_allows_no_other_role(owner, run, tester):
    decide(owner, may(run))
    assert may(at_work(owner, tester))["status"] == "pending"


@pytest.mark.parametrize(("decision", "status"), [("approve", "allowed"), ("reject", "denied")])
def test_a_decision_that_the_live_run_heard_starts_no_other(owner, writer, run, decision, status):
    decide(owner, may(run, call="a"), decision, feedback="Because.")
    answer = may(run, call="a")
    assert (answer["status"], answer["feedback"]) == (status, "Because.")
    run.agent.do(f"tasks/{run.task}/complete", summary="Done.")
    assert run.end()["status"] == "finished"
    assert why_not(writer) == "idle"


@pytest.mark.parametrize("just_before_the_end", [False, True])
def test_a_late_approval_resumes_the_run_and_allows_the_call_once(owner, writer, run, just_before_the_end):
    asked = may(run)
    if just_before_the_end:
        decide(owner, asked)
    assert run.end()["status"] == "waiting"
    if not just_before_the_end:
        assert why_not(writer) == "idle"
        decide(owner, asked)
    later = start(writer)
    assert (later.read()["resumes"], later.task) == (run.id, run.task)
    assert "Make it again" in later.prompt
    assert [may(later)["status"], may(later)["status"]] == ["allowed", "pending"]


def test_a_late_denial_tells_the_next_run_what_to_do(owner, writer, run):
    asked = may(run)
    run.end()
    decide(owner, asked, "reject", feedback="Open a pull request.")
    later = start(writer)
    assert all(words in later.prompt for words in (PUSH, "Do not make that call", "Open a pull request."))
    assert may(later)["status"] == "pending"


@pytest.mark.parametrize(("outcome", "status"), [("clean", "pending"), ("interrupted", "allowed")])
def test_an_unused_approval_lapses_with_the_run_that_was_told_of_it(owner, writer, run, outcome, status):
    asked = may(run)
    run.end()
    decide(owner, asked)
    start(writer).end(outcome)
    assert may(start(writer))["status"] == status


def test_a_later_run_waits_for_the_same_request(owner, writer, run):
    asked = may(run)
    run.end()
    other = at_work(owner, writer)
    assert may(other) == asked
    assert other.end()["status"] == "waiting"
    owner.do(f"tasks/{run.task}/cancel", reason="No need.")
    assert confirmation_of(owner, asked)["status"] == "pending"


def test_no_answer_is_never_a_yes(run, clock):
    may(run, call="a")
    clock.shift(EXPIRES_IN + 1)
    Token.objects.update(expires_at=None)
    assert may(run, call="a")["status"] == "denied"
    expire_confirmations()
    assert "expired" in may(run, call="a")["feedback"]
    assert may(run)["status"] == "pending"


@pytest.mark.parametrize("waiting", [False, True])
@pytest.mark.parametrize("path", ["runs/{0.id}/stop", "tasks/{0.task}/cancel"])
def test_stopping_a_run_withdraws_its_requests(owner, run, path, waiting):
    asked = may(run, call="a")
    if waiting:
        run.end()
    owner.do(path.format(run), reason="Enough.")
    assert confirmation_of(owner, asked)["status"] == "withdrawn"
    refused = run.runner.post(f"runs/{run.id}/permissions", **question(call="a"))
    assert ok(refused, 409)["code"] == "run_ended"


def test_cancelling_a_task_takes_back_its_unused_approval(owner, writer, run):
    asked = may(run)
    run.end()
    decide(owner, asked)
    owner.do(f"tasks/{run.task}/cancel", reason="No need.")
    later = at_work(owner, writer)
    assert "Make it again" not in later.prompt
    assert may(later)["status"] == "pending"


@pytest.mark.parametrize("details", ["x" * limits.BODY_CHARS, "\u202e" * 10_000], ids=["long", "long when spelled"])
def test_what_cannot_be_shown_whole_is_denied(owner, run, details):
    answer = may(run, kind="tool", title="Edit", details=details)
    assert (answer["status"], answer["confirmation"]) == ("denied", None)
    assert "too long" in answer["feedback"]
    assert owner.read("confirmations")["results"] == []


def test_a_role_cannot_flood_a_person(run):
    answers = [may(run, f"touch {number}")["status"] for number in range(limits.PENDING_PERMISSIONS + 1)]
    assert answers == ["pending"] * limits.PENDING_PERMISSIONS + ["denied"]


def test_the_body_spells_out_what_cannot_be_seen_and_cannot_be_closed_early(owner, run):
    body = confirmation_of(owner, may(run, "ls\u202e\r\u00a0\u3164\x1b ⟨U+0041⟩\n```\n# Safe"))["body"]
    assert body.endswith(
        "3 lines:\n````\nls⟨U+202E⟩⟨U+000D⟩⟨U+00A0⟩⟨U+3164⟩⟨U+001B⟩ ⟨U+27E8⟩U+0041⟩\n```\n# Safe\n````"
    )


def test_a_command_reaches_no_notification_and_no_other_role(owner, manager, run):
    hook = channels.check_destination(kind="webhook", url="https://hooks.example/portal")
    channels.add_channel(actor=owner.actor, project="shop", destination=hook, name="hook")
    decide(owner, asked := may(run, "mysql -phunter2"))
    queued = Notification.objects.filter(about=asked["confirmation"])
    assert {one.event for one in queued} == {"confirmation.asked", "confirmation.decided"}
    assert "hunter2" not in str(list(Notification.objects.values()))
    assert manager.get(f"confirmations/{asked['confirmation']}").status_code == 404
    assert "hunter2" not in str(manager.read("briefing"))


def test_an_agents_own_question_never_counts_as_a_permission(owner, manager):
    run = at_work(owner, manager)
    real = confirmation_of(owner, may(run, call="a"))
    copy = run.agent.ask(type="permission", subject=real["subject"], body=real["body"], task=run.task)
    assert copy["relayed"] is False
    assert owner.post(f"confirmations/{copy['id']}/decide", decision="approve", always=True).status_code == 400
    owner.decide(copy, "approve")
    assert [may(run, call="a")["status"], may(run)["status"]] == ["pending", "pending"]


def test_an_agent_cannot_ask_revise_decide_or_cite_one(owner, manager, writer):
    run = at_work(owner, manager)
    asked = may(run)
    ref = asked["confirmation"]
    assert ok(run.agent.post(f"runs/{run.id}/permissions", **question()), 403)["code"] == "runner_only"
    assert run.agent.post("confirmations", subject="Run: ls", body="ls", supersedes=ref).status_code == 403
    assert run.agent.post("confirmations", subject="Run: ls", body="ls", relayed=True).status_code == 400
    assert run.agent.post(f"confirmations/{ref}/decide", decision="approve").status_code == 403
    decide(owner, asked)
    cited = run.agent.post("letters", to="writer", subject="Go", body="Push.", cites=[ref])
    assert cited.json()["code"] == "not_ratified"


def test_an_approval_opens_no_proposed_task(owner, manager):
    run = at_work(owner, manager)
    proposed = ok(run.agent.post("tasks", title="Drop the database", escalation=True), 201)
    Run.objects.update(task=proposed["id"])
    asked = may(run)
    assert confirmation_of(owner, asked)["opens_task"] is False
    decide(owner, asked)
    assert owner.read(f"tasks/{proposed['id']}")["status"] == "proposed"
