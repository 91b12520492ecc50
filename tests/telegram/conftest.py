"""`owner` has a bot at the stand-in, and `phone` is paired with it. `work()` is one turn of the worker."""

import re

import pytest

from messaging.models import TelegramBot
from messaging.telegram import serving
from tests.admin.desk import Desk
from tests.telegram.stand_in import TOKEN, Phone, Telegram


@pytest.fixture
def telegram(settings):
    server = Telegram()
    settings.PORTAL_TELEGRAM_URL = server.url
    yield server
    server.stop()


@pytest.fixture
def desk(owner):
    return Desk(owner)


@pytest.fixture
def work(clock):
    def turn(seconds_later=2):
        clock.shift(seconds_later)
        for bot_id in filter(serving.take, TelegramBot.objects.values_list("pk", flat=True)):
            serving.poll_once(bot_id, seconds=0)
            clock.shift(2)
            serving.send_once(bot_id)

    return turn


@pytest.fixture
def code(telegram, desk, clock):
    return re.search(r"\?start=(\w+)", desk.post("messaging_telegrambot_token", token=TOKEN).text)[1]


@pytest.fixture
def phone(telegram, code, work):
    own = Phone(telegram, 4242, username="owners_phone")
    own.write(f"/start {code}")
    work()
    return own


@pytest.fixture
def stranger(telegram):
    return Phone(telegram, 666)


@pytest.fixture
def ask(manager, phone, work):
    """Gives the request and its message."""

    def asked(**fields):
        request = manager.ask(**fields)
        work()
        [message] = phone.about(request["ref"])
        return request, message

    return asked


@pytest.fixture
def now(boss):
    """A request as it stands."""
    return lambda request: boss.read(f"confirmations/{request['id']}")
