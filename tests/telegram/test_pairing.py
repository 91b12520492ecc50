"""Giving a bot's token, and pairing an account with it."""

import logging

import pytest
from django.contrib.sessions.models import Session
from django.db import connection

from messaging import jobs
from messaging.models import TelegramBot
from portal.conf.logs import TextFormatter
from portal.models import Event
from portal.services.people import update_person
from tests.admin.desk import Desk
from tests.telegram.stand_in import TOKEN, Phone, Refused

pytestmark = [pytest.mark.slow, pytest.mark.sqlite]
PAGE, SECRET = "messaging_telegrambot_own", TOKEN.partition(":")[2]
GROUP = {"id": -100, "type": "supergroup"}


def paired():
    return TelegramBot.objects.get().account_id


def test_a_person_pairs_and_the_page_says_who_and_that_it_works(desk, phone, stranger, code, work):
    stranger.write(code)
    work()

    page = desk.read(PAGE)
    assert all(words in page for words in ["goes to Telegram", "@owners_phone", "The bot works."])
    assert [one["text"][:18] for one in phone.inbox] == ["Paired with owner."]
    assert (paired(), stranger.inbox, code in page) == (phone.id, [], False)
    assert Event.objects.get(verb="paired").detail == {"account": phone.id, "through": "Telegram"}


@pytest.mark.parametrize("mishap", ["late", "guessed at", "told to a group", "replaced"])
def test_a_code_ends_and_a_new_one_works(desk, telegram, code, stranger, work, mishap):
    own = Phone(telegram, 1)
    if mishap == "late":
        work(601)
    elif mishap == "guessed at":
        for guess in range(8):
            stranger.write(f"AAAAAAAAA{guess}")
    elif mishap == "told to a group":
        own.write(f"/start@portal_test_bot {code}", chat=GROUP)
    else:
        desk.post("messaging_telegrambot_code")
    own.write(code)
    work()
    assert paired() is None
    assert ("too many wrong codes" in desk.read(PAGE)) == (mishap == "guessed at")

    desk.post("messaging_telegrambot_code")
    own.write(TelegramBot.objects.get().code.lower())
    work()
    assert paired() == own.id


def test_nobody_else_sees_the_code_or_uses_the_bot(code, boss):
    other = Desk(boss)
    assert code not in other.read(PAGE)
    assert "Another person uses this bot" in other.post("messaging_telegrambot_token", token=TOKEN).text
    other.post("messaging_telegrambot_remove")
    assert TelegramBot.objects.get().code == code


def test_the_token_is_in_no_page_log_or_table(telegram, desk, work, caplog):
    pages = [desk.post("messaging_telegrambot_token", token=token).text for token in (f"{TOKEN}/..", f"1:{SECRET}")]
    telegram.stop()
    pages.append(desk.post("messaging_telegrambot_token", token=TOKEN).text)
    telegram.start()
    assert not TelegramBot.objects.exists()
    pages.append(desk.post("messaging_telegrambot_token", token=TOKEN).text)
    for status in (401, 409, 500):
        telegram.mishaps["getUpdates"] = [Refused(status, f"No /bot{TOKEN}/getUpdates here")]
        work(61)
        pages.append(desk.read(PAGE))

    causes = ["no bot", "does not accept", "could not be reached", "knows this", "not accept", "Another program", "500"]
    assert [cause for cause, page in zip(causes, pages, strict=True) if cause not in page] == []
    with connection.cursor() as cursor:
        stored = [cursor.execute(f"SELECT * FROM {one}").fetchall() for one in connection.introspection.table_names()]
    assert "cannot poll" in caplog.text
    assert SECRET not in str([pages, stored, caplog.text, [one.get_decoded() for one in Session.objects.all()]])
    assert SECRET not in TextFormatter().format(logging.makeLogRecord({"msg": f"POST /bot{TOKEN}/getMe"}))


def test_a_new_token_for_the_same_bot_keeps_the_pairing(desk, telegram, phone, ask, work):
    telegram.token = f"{TOKEN}new"
    work()
    desk.post("messaging_telegrambot_token", token=telegram.token)
    assert ask()[1]["chat"]["id"] == phone.id


def test_a_token_under_a_lost_secret_key_is_sent_nowhere(desk, telegram, phone, work):
    with connection.cursor() as cursor:
        cursor.execute("UPDATE messaging_telegrambot SET token = 'fernet:another'")
    telegram.calls.clear()
    work()
    assert (telegram.calls, "another secret key" in desk.read(PAGE)) == ([], True)


@pytest.mark.parametrize("ending", ["unpair", "remove", "deactivate", "no longer staff"])
def test_an_ended_pairing_decides_nothing(owner, boss, desk, phone, ask, work, now, ending):
    request, message = ask()
    if ending == "deactivate":
        for active in (False, True):
            update_person(actor=boss.actor, person_id=owner.user.pk, is_active=active)
    elif ending == "no longer staff":
        owner.user.is_staff = False
        owner.user.save()
    else:
        desk.post(f"messaging_telegrambot_{ending}")
    phone.press(message, "Approve")
    phone.reply(message, "No.")
    work()
    assert now(request)["status"] == "pending"
    assert TelegramBot.objects.exists() == (ending in ("unpair", "no longer staff"))


def test_with_no_bot_the_sweep_is_one_read(statements):
    with statements() as made:
        jobs.serve_telegram_bots()
    assert [sql.split()[0] for sql in made] == ["SELECT"]
