import pytest

from messaging.jobs import recover_stale_letters
from messaging.models import Letter
from tests.cast import ok, refused


@pytest.fixture
def letter(manager, writer):
    return f"letters/{manager.send(to='writer')['id']}"


def expire(agent, clock):
    [claimed] = agent.claim(lease_seconds=60, limit=1)
    clock.shift(61)
    recover_stale_letters()
    return claimed


def test_a_claim_takes_the_oldest_letters_and_each_only_once(manager, writer):
    ids = [manager.send(to="writer")["id"] for _ in range(5)]

    first, second, third = writer.claim(limit=3), writer.claim(), writer.claim()

    assert [[letter["id"] for letter in batch] for batch in (first, second, third)] == [ids[:3], ids[3:], []]
    assert {(letter["status"], letter["attempt"]) for letter in first} == {("in_progress", 1)}
    assert first[0] == writer.read(f"letters/{ids[0]}")


def test_a_claim_can_ask_for_one_type(manager, writer):
    manager.send(to="writer")
    question = manager.send(to="writer", type="question")
    assert [letter["id"] for letter in writer.claim(type="question")] == [question["id"]]


def test_me_counts_what_could_be_claimed_now(owner, manager, writer):
    for _ in range(3):
        manager.send(to="writer")
    writer.claim(limit=1)
    assert writer.read("me")["unread"] == 2

    ok(owner.patch("projects/shop", paused=True))
    manager.send(to="writer")
    assert (writer.read("me")["unread"], writer.claim()) == (0, [])

    ok(owner.patch("projects/shop", paused=False))
    assert len(writer.claim()) == 3


def test_done_works_on_an_unread_letter_and_can_be_repeated(owner, writer, letter):
    assert writer.do(f"{letter}/done")["status"] == "done"
    assert writer.do(f"{letter}/done")["status"] == "done"
    assert writer.claim() == []
    assert [event["verb"] for event in owner.list("events", limit=2)] == ["finished", "sent"]


def test_a_release_is_not_an_expiry(writer, letter):
    for attempt in range(1, 8):
        assert writer.claim()[0]["attempt"] == attempt
        released = writer.do(f"{letter}/release")
        assert (released["status"], released["lease_expires_at"]) == ("unread", None)


def test_an_extended_lease_outlives_its_first_deadline(writer, letter, clock):
    writer.claim(lease_seconds=60)
    clock.shift(50)
    writer.do(f"{letter}/extend", lease_seconds=60)
    clock.shift(50)
    recover_stale_letters()
    assert writer.read(letter)["status"] == "in_progress"


def test_only_a_claimed_letter_can_be_extended_and_a_done_one_stays_done(writer, letter):
    refused(writer.post(f"{letter}/extend"), 409, "not_claimed")
    writer.do(f"{letter}/done")
    refused(writer.post(f"{letter}/release"), 409, "not_claimed")


@pytest.mark.parametrize("action", ["done", "release", "extend"])
def test_a_dead_agents_letter_comes_back_and_its_old_claim_is_worthless(writer, letter, clock, action):
    expire(writer, clock)
    [again] = writer.claim()
    assert again["attempt"] == 2

    refused(writer.post(f"{letter}/{action}", attempt=1), 409, "stale_claim")
    refused(writer.post(f"{letter}/{action}"), 409, "attempt_required")
    assert writer.read(letter) == again
    writer.do(f"{letter}/{action}", attempt=2)


@pytest.mark.parametrize("proof", [{"attempt": 1}, {}])
def test_a_late_done_counts_while_nobody_else_has_claimed(writer, letter, clock, proof):
    expire(writer, clock)
    assert writer.do(f"{letter}/done", **proof)["status"] == "done"


def test_a_restarted_agent_takes_back_only_its_own_old_claims(manager, writer, tester, letter, clock):
    manager.send(to="tester")
    writer.claim(lease_seconds=3600)
    tester.claim(lease_seconds=3600)
    clock.shift(901)
    manager.send(to="writer")
    writer.claim()

    assert writer.do("inbox/recover") == {"recovered": 1}

    assert [f"letters/{again['id']}" for again in writer.claim()] == [letter]
    refused(writer.post(f"{letter}/done"), 409, "attempt_required")
    assert tester.claim() == []


def test_the_fifth_expiry_kills_a_letter_and_tells_its_sender_once(manager, writer, letter, clock):
    for _ in range(4):
        expire(writer, clock)
    assert (writer.read(letter)["status"], manager.list("letters")) == ("unread", [])

    dead = expire(writer, clock)
    recover_stale_letters()

    [notice] = manager.list("letters")
    assert (writer.read(letter)["status"], writer.claim()) == ("dead", [])
    assert notice["subject"] == f"[event: delivery-failed] {dead['ref']}"
    assert (notice["from"], notice["authority"], notice["type"]) == ("system", "system", "event")
    refused(manager.post("letters", in_reply_to=notice["id"], body="Why?"), 400, "invalid")


def test_a_system_letter_that_dies_sends_no_further_letter(manager, writer, letter, clock):
    for agent in (writer, manager):
        for _ in range(5):
            expire(agent, clock)
    assert [one.status for one in Letter.objects.all()] == ["dead", "dead"]


def test_a_requeued_letter_has_five_more_lives_and_a_dropped_one_none(owner, writer, letter, clock):
    for _ in range(5):
        expire(writer, clock)
    assert owner.do(f"{letter}/requeue")["status"] == "unread"
    refused(owner.post(f"{letter}/drop"), 409, "wrong_status")

    attempts = [expire(writer, clock)["attempt"] for _ in range(5)]

    assert attempts == [6, 7, 8, 9, 10]
    assert owner.do(f"{letter}/drop")["status"] == "dropped"
    refused(writer.post(f"{letter}/done", attempt=10), 409, "wrong_status")


def test_one_sweep_clears_a_backlog_of_several_batches(manager, writer, clock):
    for _ in range(101):
        manager.send(to="writer")
    writer.claim(limit=100, lease_seconds=1)
    writer.claim(lease_seconds=1)
    clock.shift(2)
    recover_stale_letters()
    assert writer.read("me")["unread"] == 101


@pytest.mark.parametrize(
    "wrong",
    [{"limit": 0}, {"limit": 101}, {"lease_seconds": 0}, {"lease_seconds": 86_401}, {"wait": -1}, {"wait": "nan"}],
)
def test_a_claim_outside_the_limits_takes_nothing(writer, letter, wrong):
    assert list(refused(writer.post("inbox/claim", **wrong), 400, "invalid")["fields"]) == list(wrong)
    assert writer.read(letter)["status"] == "unread"


def test_a_wait_beyond_the_limit_is_not_an_error(writer, letter):
    assert len(writer.claim(wait=10**9)) == 1


def test_a_claim_makes_the_same_statements_for_one_letter_as_for_many(manager, writer, statements):
    writer.claim()
    counts = []
    for letters in (1, 20):
        for _ in range(letters):
            manager.send(to="writer")
        with statements() as made:
            assert len(writer.claim(limit=100)) == letters
        counts.append(len(made))
    assert counts == [6, 6]


def test_a_claim_can_name_its_letters_and_takes_no_other(manager, writer, tester):
    older, wanted = manager.send(to="writer"), manager.send(to="writer")
    foreign = manager.send(to="tester")

    assert writer.claim(only=[]) == []
    assert [letter["id"] for letter in writer.claim(only=[wanted["ref"], foreign["id"]])] == [wanted["id"]]
    assert [letter["id"] for letter in writer.claim()] == [older["id"]]
