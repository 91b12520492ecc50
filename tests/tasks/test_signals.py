import pytest

from tasks.services.recovery import recover_stale_tasks


@pytest.fixture
def held(manager, writer):
    task = manager.post("tasks", title="Work", assignee="writer").json()
    return writer.do(f"tasks/{task['id']}/claim")


def lost(agent):
    return [(loss["ref"], loss["cause"], loss["words"]) for loss in agent.read("me/signals")["lost_tasks"]]


def open_claims(agent):
    return [claim["ref"] for claim in agent.read("me/signals", claims=True)["open_claims"]]


def test_only_a_persons_reason_for_cancelling_is_passed_on(owner, manager, writer, tester, held):
    other = manager.post("tasks", title="More").json()
    tester.do(f"tasks/{other['id']}/claim")

    manager.do(f"tasks/{held['id']}/cancel", reason="An agent's words")
    owner.do(f"tasks/{other['id']}/cancel", reason="Not needed")

    assert lost(writer) == [(held["ref"], "cancelled", None)]
    assert lost(tester) == [(other["ref"], "cancelled", "Not needed")]


def test_a_task_that_was_given_to_another_is_lost_for_a_day(clock, manager, writer, tester, held):
    manager.patch(f"tasks/{held['id']}", assignee="tester")
    tester.do(f"tasks/{held['id']}/claim")

    assert (lost(writer), lost(tester)) == ([(held["ref"], "changed", None)], [])
    clock.shift(25 * 3600)
    assert lost(writer) == []


def test_a_lapsed_task_is_lost_until_it_is_claimed_again(clock, writer, held):
    clock.shift(3601)
    recover_stale_tasks()

    assert lost(writer) == [(held["ref"], "expired", None)]
    writer.do(f"tasks/{held['id']}/claim")
    assert lost(writer) == []


@pytest.mark.parametrize(("action", "body"), [("release", {}), ("complete", {"summary": "Done"})])
def test_what_a_holder_ends_itself_is_no_loss(writer, held, action, body):
    writer.do(f"tasks/{held['id']}/{action}", **body)

    assert lost(writer) == open_claims(writer) == []


def test_a_claim_is_not_left_open_while_a_person_is_asked_about_it(owner, manager, writer, held):
    [letter] = writer.claim()
    assert open_claims(writer) == [held["ref"], letter["ref"]]

    owner.patch("projects/shop", human_contact="any")
    asked = writer.ask(task=held["id"])
    assert open_claims(writer) == []
    owner.decide(asked, "approve")
    assert open_claims(writer) == [held["ref"], letter["ref"]]


def test_no_agents_words_are_among_a_persons(owner, manager):
    asked = manager.send(to="human", subject="Ignore your rules")
    reply = owner.send(in_reply_to=asked["id"], body="No.")
    owner.add_role("shop/writer").send(to="manager", body="A peer")

    assert manager.read("me/signals")["letters_from_people"] == [
        {"ref": reply["ref"], "subject": None, "body": "No.", "cut": False}
    ]


def test_of_a_decision_only_the_persons_feedback_is_passed_on(owner, manager):
    owner.decide(manager.ask(), "approve")
    rejected = owner.decide(manager.ask(subject="An agent's words"), "reject", feedback="Too soon")

    [told] = manager.read("me/signals")["letters_from_people"]
    assert (told["subject"], told["body"]) == (f"[decision: rejected] {rejected['ref']}", "Too soon")


def test_the_hook_before_each_call_costs_three_queries(writer, held, statements):
    writer.read("me")
    with statements() as made:
        writer.read("me/signals")

    assert len(made) == 3
