"""What a press or a message does. An update's effect and the note that it was handled are one transaction."""

import logging
import re
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from messaging.models import TelegramBot, TelegramMessage
from messaging.selectors.confirmations import get_confirmation
from messaging.selectors.telegram import bots_in_use, language_for
from messaging.services import confirmations, telegram
from messaging.telegram import bot_api, cards
from portal import limits
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.errors import Forbidden, Invalid, Refusal
from portal.text.printed import spelled_out
from portal.text.shortening import shortened

log = logging.getLogger(__name__)
Json = dict[str, Any]

# Telegram keeps an update for a day. After a quiet week it numbers the next one at random, perhaps lower.
_OFFSET_HOLDS = timedelta(days=2)
# An id that lies further back than this belongs to a new series.
_REPEATS_WITHIN = 1000
_NOTICES_WAITING = 20
_BUTTON = re.compile(r"(\w+):([0-9]{1,18}):(\w+)", re.ASCII)
# In the portal's languages. The range is that of skin tones.
_ONLY_YES = re.compile(
    r"(?:(?:y|yes|yep|yeah|ok|okay|sure|approved?|allow|lgtm|go ahead|please|thanks"
    r"|да|ок|хорошо|давай|одобряю|разрешаю|спасибо|是|好|的|可以|同意|批准|允许|谢谢|👍|👌|✅)"
    r"[\s.,!。，！\ufe0f\U0001f3fb-\U0001f3ff]*){1,4}",
    re.IGNORECASE,
)


def poll(bot: TelegramBot, *, seconds: int) -> bool:
    """Whether there was anything new. Asking with an offset is what makes Telegram forget the updates before it."""
    offset = {} if (last := _last_update(bot)) is None else {"offset": last + 1}
    kinds = ["message", "callback_query"]
    updates = bot_api.call(bot.token, "getUpdates", timeout=seconds, allowed_updates=kinds, **offset)
    handled = [toast for update in updates if (toast := _handle_once(bot.pk, update)) is not None]
    with suppress(bot_api.CallFailed):  # The message's edit says the same, and is tried until it is made.
        for toast in filter(None, handled):
            _show(bot, toast)
    return bool(handled)


def _show(bot: TelegramBot, toast: Json) -> None:
    try:
        bot_api.call(bot.token, "answerCallbackQuery", **toast)
    except bot_api.CallFailed as failure:
        if not failure.is_about_the_message:  # One press may be too old to answer, and the next not.
            raise


def _last_update(bot: TelegramBot) -> int | None:
    return bot.last_update_id if bot.last_update_at and timezone.now() - bot.last_update_at < _OFFSET_HOLDS else None


@write_transaction
def _handle_once(bot_id: int, update: Json) -> Json | None:
    """None if it was handled before. Otherwise the answer to a press, which is empty for anything else."""
    bot = bots_in_use().select_for_update(of=["self"]).filter(pk=bot_id).first()
    if bot is None or ((last := _last_update(bot)) is not None and 0 <= last - update["update_id"] < _REPEATS_WITHIN):
        return None
    bot.last_update_id, bot.last_update_at = update["update_id"], timezone.now()
    bot.save(update_fields=["last_update_id", "last_update_at"])
    try:
        with transaction.atomic(), translation.override(language_for(bot)):
            match update:
                case {"callback_query": {"id": str()} as press}:
                    return _answer_press(bot, press)
                case {"message": {"message_id": int()} as message}:
                    _read(bot, message)
    except (OperationalError, InterfaceError):
        raise  # It comes again once the database is back.
    except Exception:
        log.exception("An update of %s was skipped, so that it does not hold up the rest.", bot)
    return {}


def _answer_press(bot: TelegramBot, press: Json) -> Json:
    try:
        words, refused = _press(bot, press), False
    except Refusal as refusal:
        words, refused = _in_words(refusal), True
    return {
        "callback_query_id": press["id"],
        "text": shortened(words, bot_api.TOAST_CHARS),
        "show_alert": refused,
    }


def _press(bot: TelegramBot, press: Json) -> str:
    message, data = press.get("message") or {}, str(press.get("data"))
    if bot.account_id is None or _private_account(press.get("from"), message) != bot.account_id:
        raise Forbidden(_("Only the paired account decides, in its own chat with the bot."))
    sent = _named_by(bot, data, message.get("message_id"))
    if sent is None:
        raise Forbidden(_("This button is out of date, so nothing was changed."))
    action, actor = data.partition(":")[0], _actor(bot)
    item = get_confirmation(actor, sent.confirmation_id, lock=True)
    if action == cards.REJECT or not item.is_pending:  # If it has ended, the service says how.
        return cards.outcome(confirmations.decide(actor=actor, confirmation_id=item.pk, decision="reject"))
    if not (sent.whole and cards.asking(item).offers(action)):
        raise Forbidden(_("Not all of it is shown here, so it can be approved only in the portal."))
    if action == cards.NONE:
        raise Invalid(_("Reply to the message with what you want instead of these options."))
    option = item.options[int(action)] if action.isdigit() else ""
    decided = confirmations.decide(
        actor=actor, confirmation_id=item.pk, decision="approve", option=option, always=action == cards.ALWAYS
    )
    return cards.outcome(decided)


def _read(bot: TelegramBot, message: Json) -> None:
    account, text = _private_account(message.get("from"), message), str(message.get("text", ""))
    if account is None:
        telegram.end_code_if_told(bot, text)
        return
    words = ""
    if account == bot.account_id:
        try:
            words = _reply(bot, message, text)
        except Refusal as refusal:
            words = " ".join([_in_words(refusal), _("Your words did not reach the agent.")])
    elif bot.code and (code := telegram.code_in(text)):
        if telegram.pair(bot, code=code, account_id=account, account_name=_name_of(message["from"])):
            words = _("Paired with %(who)s. Requests that wait for you arrive here.") % {"who": bot.person.username}
        else:
            words = _("That code is wrong or has lapsed. The portal's Telegram page gives a new one.")
    if words and bot.notices.count() < _NOTICES_WAITING:
        bot.notices.create(chat_id=account, reply_to=message["message_id"], text=words)


def _reply(bot: TelegramBot, message: Json, text: str) -> str:
    sent = _replied_to(bot, message.get("reply_to_message") or {})
    if sent is None:
        return _("Nothing was decided. Press a button under a request, or reply to its message.")
    if not text.strip():
        return _("Nothing was decided. Only text reaches the agent.")
    actor = _actor(bot)
    item = get_confirmation(actor, sent.confirmation_id)
    if item.is_pending and not item.is_open_question and _ONLY_YES.fullmatch(text.strip()):
        return _("Nothing was decided. A reply rejects, and this one reads as a yes. Only a button approves.")
    decision: confirmations.Decision = "answer" if item.is_open_question else "reject"
    return cards.outcome(confirmations.decide(actor=actor, confirmation_id=item.pk, decision=decision, feedback=text))


def _private_account(sender: Any, message: Json) -> int | None:
    """The account that acted, if it did so in its own chat with the bot, and the message was first written there."""
    if any(name.startswith("forward_") or name == "via_bot" for name in message):
        return None
    match sender, message:
        case {"id": int(account)}, {"chat": {"id": int(chat), "type": "private"}} if account == chat:
            return None if sender.get("is_bot") else account
    return None


def _named_by(bot: TelegramBot, data: str, message_id: int | None) -> TelegramMessage | None:
    if not (message_id and (button := _BUTTON.fullmatch(data))):
        return None
    return telegram.note_arrival(bot.messages.filter(confirmation=int(button[2]), key=button[3]), message_id)


def _replied_to(bot: TelegramBot, original: Json) -> TelegramMessage | None:
    match original:
        case {"forward_origin": _}:
            return None
        case {"message_id": int(number), "reply_markup": {"inline_keyboard": [[{"callback_data": str(data)}, *_], *_]}}:
            return _named_by(bot, data, number)
        case {"message_id": int(number)}:
            return bot.messages.filter(message_id=number).first()
    return None


def _actor(bot: TelegramBot) -> Actor:
    return Actor(user=bot.person, through=telegram.THROUGH)


def _name_of(account: Json) -> str:
    handle = f"@{account['username']}" if account.get("username") else ""
    name = " ".join(str(part) for part in [handle, account.get("first_name"), account.get("last_name")] if part)
    return spelled_out(name.encode(errors="replace").decode())[: limits.NAME_CHARS]


def _in_words(refusal: Refusal) -> str:
    problems = refusal.extra.get("fields", {}).values()
    return " ".join(" ".join(problem) for problem in problems) or refusal.detail
