from datetime import timedelta

import pytest
from django.utils import timezone

from messaging.models import Channel, Notification
from portal.models import Project
from tests.cast import refused
from tests.governance.notes import DAY, TWO_SIGNALS, distil, in_force, new_task, remember

CORRECTION = "Use uv, not pip"


def add_evidence(caller, candidate, **fields):
    return caller.post(f"memory/candidates/{candidate['ref']}/evidence", **{"text": "It came up again", **fields})


def standing(response):
    candidate = response if isinstance(response, dict) else response.json()
    return candidate["lifecycle_stage"], candidate["promotion_signals"], candidate["evidence_count"]


@pytest.fixture
def candidate(writer, clock):
    clock.move_to(timezone.now().replace(hour=12))
    return remember(writer, "explicit_correction", CORRECTION, why_it_matters="The lock file is uv's")


def test_a_new_candidate_collects_evidence_and_is_due_in_seven_days(writer, candidate, clock):
    assert (candidate["summary"], candidate["why_it_matters"]) == (CORRECTION, "The lock file is uv's")
    assert standing(candidate) == ("collecting_evidence", [], 1)
    assert writer.list("memory/candidates", due="true") == writer.list("memory/candidates", stage="promoted") == []

    clock.shift(7 * DAY)

    assert [one["id"] for one in writer.list("memory/candidates", due="true")] == [candidate["id"]]


def test_an_agent_that_repeats_itself_in_a_minute_counts_once_even_across_midnight(writer, clock):
    clock.move_to(timezone.now().replace(hour=23, minute=59, second=30) + timedelta(days=1))
    remember(writer, "explicit_correction", CORRECTION)
    assert standing(remember(writer, "explicit_correction", CORRECTION, 200)) == ("collecting_evidence", [], 1)

    clock.shift(60)

    assert remember(writer, "explicit_correction", CORRECTION, 200)["promotion_signals"] == []


def test_it_recurs_on_another_day(writer, candidate, clock):
    clock.shift(DAY)
    assert standing(remember(writer, "emerging_pattern", CORRECTION, 200)) == ("collecting_evidence", ["recurs"], 2)


def test_it_recurs_on_a_second_task_and_one_more_signal_makes_it_ready(manager, writer, tester, candidate):
    Channel.objects.create(project=Project.objects.get(), events=["memory.ready"], kind="webhook")
    assert standing(add_evidence(writer, candidate, task=new_task(manager)))[1] == []
    assert standing(add_evidence(tester, candidate, task=new_task(manager))) == ("collecting_evidence", ["recurs"], 3)

    ready = add_evidence(writer, candidate, signals=["generalises"])
    add_evidence(writer, candidate, signals=["affects_judgement"])

    assert standing(ready) == ("ready_for_promotion", ["recurs", "generalises"], 4)
    assert [(one.event, one.title) for one in Notification.objects.all()] == [("memory.ready", CORRECTION)]
    assert in_force(writer) == []


def test_agents_assertions_alone_never_make_it_ready(owner, writer, tester, candidate):
    add_evidence(writer, candidate, signals=TWO_SIGNALS)
    assert standing(add_evidence(tester, candidate, signals=TWO_SIGNALS)) == ("collecting_evidence", TWO_SIGNALS, 3)
    refused(add_evidence(writer, candidate, signals=["recurs"]), 400, "invalid")
    refused(add_evidence(writer, candidate, signals=["declared_lasting"]), 403, "person_required")

    assert standing(add_evidence(owner, candidate, signals=["generalises"]))[0] == "ready_for_promotion"


def test_an_agent_declares_it_lasting_only_by_citing_an_approval(owner, manager, writer, candidate):
    asked = manager.ask(subject="Use uv from now on?")
    claim = {"signals": ["declared_lasting", "generalises"], "cites": [asked["ref"]]}
    refused(add_evidence(writer, candidate, **claim), 409, "not_ratified")

    owner.decide(asked, "approve")

    assert standing(add_evidence(writer, candidate, **claim))[0] == "ready_for_promotion"
    assert writer.read(f"memory/candidates/{candidate['id']}")["evidence"][-1]["cites"] == [asked["id"]]


def test_another_projects_task_is_no_evidence(writer, editor, candidate):
    refused(add_evidence(writer, candidate, task=new_task(editor)), 400, "invalid")


def test_keeping_puts_the_review_off_by_seven_days(owner, candidate, clock):
    clock.shift(8 * DAY)
    owner.do(f"memory/candidates/{candidate['id']}/keep")

    clock.shift(7 * DAY - 1)
    assert owner.list("memory/candidates", due="true") == []
    clock.shift(1)
    assert len(owner.list("memory/candidates", due="true")) == 1


def test_a_discarded_text_does_not_come_back_by_being_repeated(owner, writer, candidate, clock):
    for _twice in range(2):
        owner.do(f"memory/candidates/{candidate['id']}/discard")
    clock.shift(DAY)

    for type_ in ("explicit_correction", "stable_fact", "tool_gotcha"):
        assert standing(remember(writer, type_, CORRECTION.lower() + ".", 200)) == ("discarded", [], 1)
    assert "by owner" in refused(add_evidence(writer, candidate), 409, "wrong_status")["detail"]
    assert in_force(writer) == []


def test_a_promoted_text_may_be_proposed_again_once_what_it_became_is_retired(owner, writer, candidate):
    lesson = distil(owner, candidate, "Install with uv")
    owner.do(f"memory/{lesson['id']}/retire")
    assert remember(writer, "explicit_correction", CORRECTION)["id"] != candidate["id"]
