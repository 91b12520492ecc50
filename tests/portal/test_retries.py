from django.db import OperationalError

from messaging.models import Letter
from portal.jobs import forget_idempotency_keys
from portal.models import IdempotencyKey
from tests.cast import ok, refused

LETTER = {"to": "shop/writer", "body": "Hello"}


def test_a_send_retried_after_its_answer_was_lost_makes_one_letter(manager, writer):
    first = ok(manager.request("POST", "letters", LETTER, key="k"), 201)
    writer.claim()

    again = manager.request("POST", "letters/", dict(reversed(LETTER.items())), key="k")

    assert (ok(again, 201), again["Idempotent-Replay"], Letter.objects.count()) == (first, "true", 1)


def test_a_key_cannot_be_spent_on_another_request(manager, writer):
    first, second = (ok(manager.request("POST", "letters", LETTER, key=key), 201) for key in "ab")
    refused(manager.request("POST", "letters", LETTER | {"body": "Other"}, key="a"), 409, "idempotency_conflict")

    ok(writer.request("POST", f"letters/{first['id']}/done", key="c"))
    refused(writer.request("POST", f"letters/{second['id']}/done", key="c"), 409, "idempotency_conflict")


def test_keys_belong_to_their_token(manager, writer, tester):
    for sender in (manager, tester):
        assert ok(sender.request("POST", "letters", LETTER, key="k"), 201)["from"] == sender.address


def test_a_refusal_is_not_remembered(owner, manager):
    refused(manager.request("POST", "letters", LETTER, key="k"), 400, "unknown_address")
    owner.add_role("shop/writer")
    ok(manager.request("POST", "letters", LETTER, key="k"), 201)


def test_an_empty_claim_is_not_remembered_and_a_full_one_is(manager, writer):
    def claim():
        return ok(writer.request("POST", "inbox/claim", {"limit": 1}, key="k"))["results"]

    assert claim() == []
    first, _second = manager.send(to="writer"), manager.send(to="writer")
    assert [claim()[0]["id"], claim()[0]["id"]] == [first["id"], first["id"]]
    assert writer.read("me")["unread"] == 1


def test_a_key_lasts_a_day(manager, writer, clock):
    for key in ("reused", "forgotten"):
        ok(manager.request("POST", "letters", LETTER, key=key), 201)
    for seconds, letters in ((86_399, 2), (1, 3)):
        clock.shift(seconds)
        ok(manager.request("POST", "letters", LETTER, key="reused"), 201)
        assert Letter.objects.count() == letters

    forget_idempotency_keys()
    assert [kept.key for kept in IdempotencyKey.objects.all()] == ["reused"]


def test_a_letter_whose_key_cannot_be_stored_is_not_sent(manager, writer, monkeypatch):
    def full_disk(*args, **kwargs):
        raise OperationalError("database or disk is full")

    monkeypatch.setattr("portal.models.IdempotencyKey.save", full_disk)
    response = manager.request("POST", "letters", LETTER, key="k")

    refused(response, 503, "unavailable")
    assert (int(response["Retry-After"]) > 0, Letter.objects.count()) == (True, 0)


def test_an_overlong_key_is_refused(manager, writer):
    assert "255" in refused(manager.request("POST", "letters", LETTER, key="k" * 256), 400, "invalid")["detail"]


def test_a_key_may_be_in_any_language(manager, writer):
    key = "ход-1".encode().decode("latin-1")  # As a server hands it on. One of its bytes then reads as a line break.
    first, again = (ok(manager.request("POST", "letters", LETTER, key=key), 201) for _ in range(2))
    assert first == again
