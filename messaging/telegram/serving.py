"""One worker serves each bot, on two threads beside its pool: one waits for updates, and one sends."""

import logging
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Literal
from uuid import uuid4

from django.db import InterfaceError, OperationalError, connection
from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from messaging.delivery_threads import BackgroundThreads
from messaging.models import TelegramBot
from messaging.models.telegram import LEASE
from messaging.selectors.telegram import bots_in_use
from messaging.telegram import receiving, sending
from messaging.telegram.bot_api import CallFailed
from portal.db.transactions import write_transaction

log = logging.getLogger(__name__)

POLL_SECONDS = 25
_ROUND_SECONDS = 1.5
_THIS_WORKER, _STARTED_AT = uuid4(), timezone.now()
_threads = BackgroundThreads(most=512)


def serve_bots() -> None:
    """Returns at once. With no bot, it is one query."""
    bot_ids = list(bots_in_use().values_list("pk", flat=True))
    for bot_id in filter(take, bot_ids):
        # Polling goes first: a press may show that a message in doubt did arrive.
        for step, pause in ((poll_once, 0), (send_once, _ROUND_SECONDS)):
            _threads.start(f"{step.__name__} {bot_id}", partial(_repeat, step, bot_id, pause))
    if bot_ids:
        sending.forget_old()


@write_transaction
def take(bot_id: int) -> bool:
    """A holder that has been silent since this worker started may be the one that it replaces, so it does not wait."""
    now = timezone.now()
    free = Q(holder=None) | Q(holder=_THIS_WORKER) | Q(held_at__lt=max(_STARTED_AT, now - LEASE))
    return bool(TelegramBot.objects.filter(free, pk=bot_id).update(holder=_THIS_WORKER, held_at=now))


def poll_once(bot_id: int, *, seconds: int = POLL_SECONDS) -> float | None:
    """Both steps give the seconds until the next, or None when the bot is no longer this worker's."""
    if (bot := _held(bot_id).first()) is None:
        return None
    if bot.held_at is None or timezone.now() - bot.held_at > LEASE / 4:
        write_transaction(_held(bot_id).update)(held_at=timezone.now())
    if bot.poll_after > timezone.now():
        return _ROUND_SECONDS
    # After a failure it does not wait for updates, so that the page says at once that all is well again.
    had_news = _attempt(bot, "poll", partial(receiving.poll, seconds=0 if bot.poll_errors else seconds))
    return 0 if had_news else _ROUND_SECONDS / 3


def send_once(bot_id: int) -> float | None:
    if (bot := _held(bot_id).first()) is None:
        return None
    if bot.send_after <= timezone.now():
        _attempt(bot, "send", sending.send_due)
    return _ROUND_SECONDS


def _repeat(step: Callable[[int], float | None], bot_id: int, pause: float | None) -> None:
    while pause is not None:
        time.sleep(pause)
        try:
            pause = step(bot_id)
        except (OperationalError, InterfaceError):  # The worker's other jobs report it.
            connection.close()
            pause = _ROUND_SECONDS


def _attempt(bot: TelegramBot, kind: Literal["poll", "send"], work: Callable[[TelegramBot], object]) -> object:
    """Keeps why it failed for the page, and for how long to rest, which holds across a restart."""
    errors, note = f"{kind}_errors", write_transaction(_held(bot.pk).update)
    try:
        result = work(bot)
    except CallFailed as failure:
        if [one.token for one in _held(bot.pk)] != [bot.token]:  # A new token or worker has taken over.
            return None
        rest = {f"{kind}_after": timezone.now() + timedelta(seconds=failure.rest)}
        note(**{errors: [failure.why]}, **rest, failing_since=Coalesce("failing_since", Value(timezone.now())))
        if getattr(bot, errors) != [failure.why]:
            log.warning("The Telegram bot %s cannot %s, and will keep trying: %s", bot, kind, failure)
        return None
    if getattr(bot, errors):
        note(**{errors: []})
        write_transaction(_held(bot.pk).filter(poll_errors=[], send_errors=[]).update)(failing_since=None)
    return result


def _held(bot_id: int) -> QuerySet[TelegramBot]:
    return bots_in_use().filter(pk=bot_id, holder=_THIS_WORKER)
