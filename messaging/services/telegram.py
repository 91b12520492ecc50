"""A person's own Telegram bot, and the one account that is paired with it."""

import re
import secrets
from datetime import timedelta
from functools import partial

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Model, QuerySet
from django.utils import timezone, translation
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _

from messaging.delivery_threads import wake_worker
from messaging.models import Confirmation, ConfirmationStatus, TelegramBot, TelegramMessage
from messaging.telegram import bot_api
from portal import limits
from portal.actors import Actor
from portal.db.transactions import take_advisory_lock, write_transaction
from portal.errors import Conflict, Invalid, NotFound
from portal.services import audit
from portal.services.people import subject_of
from portal.stored_text import translated

THROUGH = "Telegram"
_TOKEN = re.compile(r"[0-9]{1,18}:[A-Za-z0-9_-]{1,200}")
# No two of these look alike.
_CODE_LETTERS, _CODE_LENGTH = "23456789ABCDEFGHJKMNPQRSTUVWXYZ", 10
_CODE = re.compile(rf"(?:/start(?:@\w+)? +)?([0-9A-Z]{{{_CODE_LENGTH}}})", re.IGNORECASE | re.ASCII)


def set_bot(*, actor: Actor, token: str) -> TelegramBot:
    """A new token for the same bot keeps its pairing. Telegram is asked before the transaction begins."""
    actor.require_person()
    if not _TOKEN.fullmatch(token):
        raise Invalid.field("token", _("That is no bot's token. One has digits, a colon and then letters."))
    try:
        answer = bot_api.call(token, "getMe")
    except bot_api.CallFailed as failure:
        raise Invalid.field("token", translated([failure.why])) from None
    match answer:
        case {"id": int(telegram_id), "username": str(username)} if re.fullmatch(r"\w{1,64}", username):
            return _save_bot(actor, token, telegram_id, username)
    raise Invalid.field("token", _("The server at PORTAL_TELEGRAM_URL does not answer as Telegram does."))


@write_transaction
def _save_bot(actor: Actor, token: str, telegram_id: int, username: str) -> TelegramBot:
    person = actor.require_person()
    take_advisory_lock("people")  # Or a deactivation could miss this bot.
    if not User.objects.filter(pk=person.pk, is_active=True).exists():
        raise NotFound(_("There is no such person."))
    if TelegramBot.objects.filter(telegram_id=telegram_id).exclude(person=person).exists():
        raise Invalid.field("token", _("Another person uses this bot. Make one of your own."))
    TelegramBot.objects.filter(person=person).exclude(telegram_id=telegram_id).delete()
    now = timezone.now()
    afresh = {"poll_errors": [], "poll_after": now, "send_errors": [], "send_after": now, "failing_since": None}
    bot, _is_new = TelegramBot.objects.update_or_create(
        person=person,
        telegram_id=telegram_id,
        defaults={"token": token, "username": username, "language": translation.get_language(), **afresh},
    )
    audit.record(actor=actor, verb="set a bot", subject=subject_of(person), bot=str(bot))
    transaction.on_commit(partial(wake_worker, "messaging.jobs.serve_telegram_bots"), robust=True)
    return bot if bot.account_id or bot.has_live_code else new_code(actor=actor)


@write_transaction
def new_code(*, actor: Actor) -> TelegramBot:
    bot = _lock_own(actor)
    if bot.account_id:
        raise Conflict(_("An account is paired already. Unpair it first."))
    bot.code, bot.wrong_codes = "".join(secrets.choice(_CODE_LETTERS) for _letter in range(_CODE_LENGTH)), 0
    bot.code_expires_at = timezone.now() + timedelta(seconds=limits.PAIRING_SECONDS)
    bot.save(update_fields=["code", "code_expires_at", "wrong_codes"])
    return bot


def code_in(text: str) -> str:
    """Typed by itself, or sent by the link on the page."""
    return found[1].upper() if (found := _CODE.fullmatch(text.strip())) else ""


def pair(bot: TelegramBot, *, code: str, account_id: int, account_name: str) -> bool:
    """For a locked bot. A few wrong codes end the right one."""
    right = bot.has_live_code and constant_time_compare(code, bot.code)
    if right:
        bot.account_id, bot.account_name, bot.paired_at = account_id, account_name, timezone.now()
        actor = Actor(user=bot.person, through=THROUGH)
        audit.record(actor=actor, verb="paired", subject=subject_of(bot.person), account=account_id)
    else:
        bot.wrong_codes += 1
    if right or bot.wrong_codes >= limits.PAIRING_GUESSES:
        bot.code = ""
    bot.save(update_fields=["account_id", "account_name", "paired_at", "wrong_codes", "code"])
    return right


def end_code_if_told(bot: TelegramBot, text: str) -> None:
    """For a locked bot, and a text that others have read."""
    if bot.code and bot.code in text.upper():
        bot.code = ""
        bot.save(update_fields=["code"])


@write_transaction
def unpair(*, actor: Actor) -> None:
    bot = _lock_own(actor)
    if bot.account_id:
        audit.record(actor=actor, verb="unpaired", subject=subject_of(bot.person), account=bot.account_id)
        bot.account_id, bot.account_name, bot.paired_at = None, "", None
        bot.wrong_codes, bot.send_errors = 0, []
        bot.failing_since = bot.failing_since if bot.poll_errors else None
        bot.save()
        bot.messages.all().delete()
        bot.notices.all().delete()


@write_transaction
def remove_bot(*, actor: Actor) -> None:
    remove_bot_of(actor=actor, person=actor.require_person())


def remove_bot_of(*, actor: Actor, person: User) -> None:
    for bot in TelegramBot.objects.select_for_update().filter(person=person).only("username"):
        audit.record(actor=actor, verb="removed a bot", subject=subject_of(person), bot=str(bot))
        bot.delete()


@write_transaction
def note_arrival(rows: QuerySet[TelegramMessage], message_id: int) -> TelegramMessage | None:
    """Gives the row if this message is its own. One whose sending was in doubt may have several."""
    if (sent := rows.select_for_update().first()) is None or message_id in (sent.message_id, *sent.other_ids):
        return sent
    if sent.message_id is None:
        sent.message_id = message_id
    elif sent.sent_again:
        sent.other_ids.append(message_id)
        sent.status = sent.status if sent.status == ConfirmationStatus.PENDING else ""
    else:
        return None
    sent.save(update_fields=["message_id", "other_ids", "status"])
    return sent


def rewrite_if_erased(*, actor: Actor, row: Model) -> None:
    """Its later drafts quote it."""
    if isinstance(row, Confirmation):
        messages = TelegramMessage.objects.all()
        family = messages.filter(confirmation__first_draft=row.first_draft or row.pk)
        (messages.filter(confirmation=row) | family).update(status="")


def _lock_own(actor: Actor) -> TelegramBot:
    bot = TelegramBot.objects.select_for_update().filter(person=actor.require_person()).first()
    if bot is None:
        raise NotFound(_("You have no bot. Add one first."))
    return bot
