import pytest

from tests.cast import ok, refused


def send(caller, window="60", body="Hello"):
    letter = {"to": "writer", "body": body}
    return caller.client.post("/api/v1/letters", letter, "application/json", headers={"Idempotency-Window": window})


def test_the_same_request_is_answered_from_memory_for_the_whole_window_and_no_longer(manager, writer, clock):
    first = ok(send(manager), 201)

    for _ in range(59):
        clock.shift(1)
        again = send(manager)
        assert (ok(again, 201), again["Idempotent-Replay"]) == (first, "true")
    clock.shift(1)
    later = ok(send(manager), 201)

    assert [letter["id"] for letter in writer.list("letters")] == [later["id"], first["id"]]
    assert ok(send(manager), 201) == later


def test_another_text_or_another_token_is_another_request(owner, manager, writer):
    for response in (send(manager), send(manager, body="Hello!"), send(owner.agent("shop/manager"))):
        assert "Idempotent-Replay" not in response

    assert len(writer.list("letters")) == 3


@pytest.mark.parametrize("window", ["0", "-1", "soon", "²", "86401", "9" * 5000])
def test_a_window_must_be_a_number_of_seconds(manager, writer, window):
    refused(send(manager, window), 400, "invalid")

    assert writer.list("letters") == []


def repeat(caller, path, key=None, **body):
    headers = {"Idempotency-Window": "60"} | ({"Idempotency-Key": key} if key else {})
    return caller.client.post(f"/api/v1/{path}", body, "application/json", headers=headers).json()


ENDINGS = {
    "approved": lambda owner, manager, clock, asked: owner.decide(asked, "approve"),
    "rejected": lambda owner, manager, clock, asked: owner.decide(asked, "reject"),
    "withdrawn": lambda owner, manager, clock, asked: manager.do(f"confirmations/{asked['id']}/withdraw"),
    "superseded": lambda owner, manager, clock, asked: manager.ask(supersedes=asked["ref"]),
    "expired, and not yet swept": lambda owner, manager, clock, asked: clock.shift(30),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_once_a_question_has_ended_the_same_words_are_a_new_one(owner, manager, clock, ending):
    question = {"subject": "Drop the next table?", "body": "It is empty.", "expires_in": 30}
    first = repeat(manager, "confirmations", **question)
    assert repeat(manager, "confirmations", **question) == first

    ENDINGS[ending](owner, manager, clock, first)
    second = repeat(manager, "confirmations", **question)

    assert second["id"] > first["id"]
    assert manager.read(f"confirmations/{second['id']}")["status"] == "pending"
    assert repeat(manager, "confirmations", **question) == second


@pytest.mark.parametrize("fate", ["claimed", "released", "finished", "answered"])
def test_once_a_letter_was_read_the_same_words_are_a_new_one(manager, writer, fate):
    first = ok(send(manager), 201)
    if fate in ("claimed", "released"):
        writer.claim()
    if fate in ("released", "finished"):
        writer.do(f"letters/{first['id']}/{'release' if fate == 'released' else 'done'}")
    if fate == "answered":
        writer.send(in_reply_to=first["ref"])

    assert ok(send(manager), 201)["id"] > first["id"]
    assert len(writer.list("letters")) == 2


@pytest.mark.parametrize("move", ["claim", "cancel", "approve"])
def test_once_a_task_has_moved_the_same_words_are_a_new_one(owner, manager, move):
    task = {"title": "Drop the next table", "escalation": move == "approve"}
    first = repeat(manager, "tasks", **task)
    assert repeat(manager, "tasks", **task) == first

    (owner if move == "approve" else manager).do(f"tasks/{first['id']}/{move}")
    second = repeat(manager, "tasks", **task)

    assert (second["id"] > first["id"], second["status"]) == (True, first["status"])


def test_a_repeated_claim_does_not_bring_back_a_decision_that_was_dealt_with(owner, manager):
    owner.decide(manager.ask(), "approve")
    [decision] = repeat(manager, "inbox/claim")["results"]
    assert repeat(manager, "inbox/claim")["results"] == [decision]

    manager.do(f"letters/{decision['id']}/done")

    assert repeat(manager, "inbox/claim")["results"] == []


def test_a_key_marks_a_retry_whatever_has_come_of_the_first(manager, writer):
    first = repeat(manager, "letters", key="one", to="writer", body="Hello")
    writer.claim()

    assert repeat(manager, "letters", key="one", to="writer", body="Hello") == first
    assert repeat(manager, "letters", key="two", to="writer", body="Hello")["id"] > first["id"]
