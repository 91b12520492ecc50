from itertools import cycle

import pytest

from tests.cast import ok, refused


@pytest.fixture
def three_hops(owner, manager):
    ok(owner.patch("projects/shop", max_hops=3))


def chatter(ring, *, threaded=False, turns=30, **letter):
    """Each agent takes its mail and writes to the next, until a letter is held or the turns run out."""
    sent = []
    for _, sender, recipient in zip(range(turns), cycle(ring), cycle([*ring[1:], ring[0]]), strict=False):
        taken = sender.claim()
        reply = {"in_reply_to": taken[-1]["id"]} if threaded and taken else {}
        sent.append(sender.send(to=recipient.address, **reply, **letter))
        if sent[-1]["status"] == "held":
            break
    return sent


def test_two_agents_that_thank_each_other_are_stopped_at_twenty_hops(owner, manager, writer):
    sent = chatter([manager, writer], threaded=True)

    held = sent[-1]
    assert [letter["hops"] for letter in sent] == list(range(1, 22))
    assert "max_hops" in held["held_reason"]
    assert owner.list("letters", box="all", status="held") == [held]
    assert (writer.claim(), writer.read("me")["unread"]) == ([], 0)
    assert held["id"] not in [letter["id"] for letter in writer.list("letters", box="all")]
    refused(writer.get(f"letters/{held['id']}"), 404, "not_found")
    refused(manager.post(f"letters/{held['id']}/release"), 403, "person_required")


def test_a_ring_that_never_names_what_it_answers_is_stopped_too(three_hops, manager, writer, tester):
    assert [letter["status"] for letter in chatter([manager, writer, tester])] == ["unread"] * 3 + ["held"]


def test_so_are_agents_that_finish_letters_without_claiming_them(three_hops, manager, writer):
    letter = manager.send(to="writer")
    for agent in (writer, manager, writer):
        agent.do(f"letters/{letter['id']}/done")
        letter = agent.send(to=letter["from"])
    assert letter["status"] == "held"


def test_so_are_agents_that_always_answer_the_first_letter_of_their_thread(three_hops, manager, writer):
    first = manager.send(to="writer")
    writer.send(in_reply_to=first["id"])
    assert [letter["hops"] for letter in chatter([manager, writer], in_reply_to=first["id"])] == [3, 4]


def test_the_count_forgets_a_letter_claimed_over_an_hour_ago(three_hops, manager, writer, clock):
    chatter([manager, writer], turns=3)
    writer.claim()
    clock.shift(3601)
    assert writer.send(to="manager")["hops"] == 1


def test_zero_turns_the_breaker_off(owner, manager, writer):
    ok(owner.patch("projects/shop", max_hops=0))
    assert chatter([manager, writer], turns=25)[-1]["status"] == "unread"


def test_a_person_can_always_be_reached_and_their_letter_restarts_the_count(three_hops, owner, manager, writer):
    chatter([writer, manager])
    assert manager.send(to="human")["status"] == "unread"
    assert owner.send(to="shop")["hops"] == 0
    assert chatter([manager, writer], turns=1)[0]["hops"] == 1


def test_releasing_a_letter_delivers_it_and_restarts_the_count(three_hops, owner, manager, writer):
    held = chatter([manager, writer], threaded=True)[-1]

    released = owner.do(f"letters/{held['id']}/release")

    assert (released["status"], released["held_reason"]) == ("unread", None)
    assert [letter["hops"] for letter in chatter([manager, writer], threaded=True)] == [1, 2, 3, 4]
    refused(owner.post(f"letters/{held['id']}/release"), 409, "wrong_status")


def test_dropping_a_letter_tells_its_sender_and_its_recipient_never_sees_it(three_hops, owner, manager, writer):
    held = chatter([manager, writer])[-1]

    assert owner.do(f"letters/{held['id']}/drop")["status"] == "dropped"

    [notice] = writer.claim()
    assert (notice["authority"], notice["subject"]) == ("system", f"[event: dropped] {held['ref']}")
    refused(manager.get(f"letters/{held['id']}"), 404, "not_found")


def test_a_held_letter_to_a_role_that_is_archived_fails_back(three_hops, owner, manager, writer):
    held = chatter([writer, manager])[-1]
    ok(owner.patch("projects/shop/roles/writer", archived=True))
    assert manager.claim()[-1]["subject"] == f"[event: delivery-failed] {held['ref']}"


def test_a_lead_that_hands_out_different_work_as_letters_is_never_stopped(three_hops, manager, writer):
    for number in range(10):
        manager.claim()
        manager.send(to="writer", type="task_assign", body=f"Write page {number}")
        assert writer.send(in_reply_to=writer.claim()[0]["id"], type="task_done")["hops"] == 2


def test_a_lead_that_hands_out_the_same_work_again_and_again_is(three_hops, manager, writer):
    assert len(chatter([manager, writer], type="task_assign", body="Write the page")) == 4
