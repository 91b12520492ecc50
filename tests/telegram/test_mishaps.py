"""Outages, refusals, restarts and several workers lose nothing and double nothing."""

from itertools import count
from uuid import uuid4

import pytest
from django.db import OperationalError
from django.utils import timezone

from messaging.models import TelegramBot
from messaging.services import confirmations
from messaging.telegram import serving
from tests.telegram.stand_in import Refused, buttons

pytestmark = pytest.mark.slow
sqlite = pytest.mark.sqlite


@sqlite
def test_an_outage_loses_no_request_press_or_edit(telegram, desk, manager, phone, ask, work, now):
    first, message = ask()
    telegram.stop()
    phone.press(message, "Approve")
    telegram.open_presses.clear()  # By then it is too old to answer.
    second = manager.ask()
    work()
    assert "could not be reached" in desk.read("messaging_telegrambot_own")
    telegram.start()
    work(5)
    assert (now(first)["status"], buttons(phone.about(first["ref"])[0])) == ("approved", {})
    assert len(phone.about(second["ref"])) == 1
    assert "The bot works." in desk.read("messaging_telegrambot_own")


@sqlite
def test_a_429_is_waited_out_while_presses_still_count(telegram, manager, phone, ask, work, now):
    first, message = ask()
    telegram.mishaps["sendMessage"] = [Refused(429, "Too Many Requests: retry after 40", retry_after=40)]
    second = manager.ask()
    work()
    phone.press(message, "Approve")
    telegram.calls.clear()
    work(30)
    assert (now(first)["status"], telegram.calls) == ("approved", ["getUpdates", "answerCallbackQuery"])
    work(10)
    assert (len(phone.about(second["ref"])), buttons(phone.about(first["ref"])[0])) == (1, {})


@pytest.mark.parametrize("mishap", ["lost request", Refused(502, "Bad Gateway")], ids=range(2))
def test_a_request_that_did_not_arrive_is_sent_again(telegram, manager, phone, work, now, mishap):
    telegram.mishaps["sendMessage"] = [mishap]
    request = manager.ask()
    for _turn in range(3):
        work(5)
    [message] = phone.about(request["ref"])
    phone.press(message, "Approve")
    work()
    assert now(request)["status"] == "approved"


def test_lost_answers_overwrite_no_message_and_either_copy_decides_once(telegram, manager, phone, work, now):
    telegram.mishaps["sendMessage"] = ["lost answer", None, "lost answer", Refused(429, "Slow down", retry_after=1)]
    phone.write("Hello")
    request = manager.ask()
    for _turn in range(5):
        work(5)
    assert "editMessageText" not in telegram.calls
    first, second = phone.about(request["ref"])
    phone.press(first, "Approve")
    phone.press(second, "Reject")
    work()
    assert (now(request)["status"], any(map(buttons, phone.inbox))) == ("approved", False)


@sqlite
def test_a_copy_that_comes_to_light_late_is_edited_too(telegram, owner, phone, ask, work):
    telegram.mishaps["sendMessage"] = ["lost answer"]
    request, first = ask()
    work(5)
    owner.decide(request, "reject")
    work()
    phone.press(first, "Approve")
    work()
    assert ["rejected by owner" in one["text"] for one in phone.about(request["ref"])] == [True, True]


@sqlite
def test_a_reply_counts_though_the_portal_never_heard_that_its_message_arrived(telegram, phone, ask, work, now):
    telegram.mishaps["sendMessage"] = ["lost answer"]
    request, message = ask()
    phone.reply(message, "Not yet.")
    work(5)
    assert (now(request)["feedback"], len(phone.about(request["ref"]))) == ("Not yet.", 1)


@sqlite
def test_a_message_that_is_refused_or_deleted_holds_up_no_other(telegram, owner, phone, ask, work):
    gone, message = ask()
    del telegram.messages[message["message_id"]]
    owner.decide(gone, "reject")
    telegram.mishaps["sendMessage"] = [Refused(400, "Bad Request: ENTITIES_TOO_LONG")]
    assert [list(buttons(ask()[1])) for _time in range(2)] == [["Reject"], ["Approve", "Reject"]]
    telegram.calls.clear()
    work()
    assert telegram.calls == ["getUpdates"]


@sqlite
def test_a_blocked_bot_says_so_and_catches_up(telegram, desk, manager, phone, work):
    telegram.blocked.add(phone.id)
    request = manager.ask()
    work()
    assert "has blocked the bot" in desk.read("messaging_telegrambot_own")
    assert "has blocked the bot" not in desk.read("index")
    work(600)
    assert "has blocked the bot" in desk.read("index")
    telegram.blocked.clear()
    work(30)
    assert (len(phone.about(request["ref"])), "portal_test_bot" in desk.read("index")) == (1, False)


def test_an_update_that_comes_again_is_handled_once(telegram, phone, work, monkeypatch):
    phone.write("Hello")
    updates = list(telegram.updates)
    monkeypatch.setattr(telegram, "getUpdates", lambda **parameters: updates)
    work()
    work()
    assert len(phone.inbox) == 2


@sqlite
def test_updates_are_numbered_afresh_after_a_quiet_week(telegram, phone, ask, work, now):
    request, message = ask()
    telegram.update_ids = count(499_990)
    work(7 * 24 * 3600)
    phone.press(message, "Approve")
    work()
    assert now(request)["status"] == "approved"


def test_a_press_outlives_a_database_failure_and_a_bad_update(telegram, phone, ask, work, now, monkeypatch):
    request, message = ask()
    with telegram.changed:
        telegram.tell_bot(callback_query={"id": "1", "message": 7})
    phone.press(message, "Approve")

    def fail(**arguments):
        raise OperationalError

    with monkeypatch.context() as patch:
        patch.setattr(confirmations, "decide", fail)
        with pytest.raises(OperationalError):
            work()
    work()
    assert now(request)["status"] == "approved"


def test_one_worker_serves_a_bot_until_it_falls_silent(telegram, manager, phone, work):
    TelegramBot.objects.update(holder=uuid4(), held_at=timezone.now())
    request = manager.ask()
    telegram.calls.clear()
    work(60)
    assert (serving.send_once(TelegramBot.objects.get().pk), telegram.calls) == (None, [])
    work(60)
    assert len(phone.about(request["ref"])) == 1
