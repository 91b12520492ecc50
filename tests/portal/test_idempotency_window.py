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
