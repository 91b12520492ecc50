"""Makes the chat say what the tables say. Each round finds its own work, so a failed one leaves nothing behind."""

from datetime import timedelta
from typing import Any

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, When
from django.utils import timezone, translation

from messaging.models import Confirmation, ConfirmationStatus, TelegramBot, TelegramMessage
from messaging.models.confirmations import Urgency
from messaging.selectors.confirmations import confirmations_visible_to
from messaging.selectors.telegram import language_for
from messaging.services.telegram import note_arrival
from messaging.telegram import cards
from messaging.telegram.bot_api import CallFailed, call
from messaging.telegram.text import as_parameters, said
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.db.turns import in_batches

# Of each kind in one round. Telegram allows a chat about one message a second, and short bursts.
_AT_ONCE = 3
# An edit or a new message moves the others, so it waits until the second half of a double tap has landed.
_STAYS_STILL = timedelta(seconds=1)
_KEPT = timedelta(days=7)


def send_due(bot: TelegramBot) -> None:
    if bot.account_id is None:
        _send_notices(bot)
        return
    visible = confirmations_visible_to(Actor(user=bot.person))
    with translation.override(language_for(bot)):
        _send_notices(bot)
        for sent in _outdated(bot, visible)[:_AT_ONCE]:
            _rewrite(bot, sent, visible.filter(pk=sent.confirmation_id).first())
        for item in _unsent(bot, visible)[:_AT_ONCE]:
            if _has_just_decided(bot):
                return
            try:
                _send_request(bot, item, cards.asking(item))
            except CallFailed as failure:
                if not failure.is_about_the_message:
                    raise
                _send_request(bot, item, cards.asking(item, with_text=False))


@in_batches
def forget_old(size: int) -> int:
    nothing_to_edit = Q(status=F("confirmation__status")) | Q(message_id=None)
    old = TelegramMessage.objects.filter(nothing_to_edit, confirmation__ended_at__lt=timezone.now() - _KEPT)
    return TelegramMessage.objects.filter(pk__in=list(old.values_list("pk", flat=True)[:size])).delete()[0]


def _unsent(bot: TelegramBot, visible: QuerySet[Confirmation]) -> QuerySet[Confirmation]:
    waiting = visible.filter(status=ConfirmationStatus.PENDING, expires_at__gt=timezone.now())
    urgent_first = Case(When(Q(relayed=True) | Q(urgency=Urgency.HIGH), then=0), default=1)
    arrived = bot.messages.filter(confirmation=OuterRef("pk"), message_id__isnull=False)
    return waiting.exclude(Exists(arrived)).order_by(urgent_first, "pk")


def _has_just_decided(bot: TelegramBot) -> bool:
    lately = timezone.now() - _STAYS_STILL
    return bot.messages.filter(confirmation__decided_by=bot.person, confirmation__ended_at__gt=lately).exists()


def _outdated(bot: TelegramBot, visible: QuerySet[Confirmation]) -> QuerySet[TelegramMessage]:
    taken_away = Q(status=ConfirmationStatus.PENDING) & ~Exists(visible.filter(pk=OuterRef("confirmation")))
    outdated = bot.messages.filter(~Q(status=F("confirmation__status")) | taken_away, message_id__isnull=False)
    return outdated.exclude(confirmation__ended_at__gt=timezone.now() - _STAYS_STILL).order_by("pk")


def _send_notices(bot: TelegramBot) -> None:
    for notice in bot.notices.order_by("pk")[:_AT_ONCE]:
        reply = {"message_id": notice.reply_to, "allow_sending_without_reply": True}
        try:
            _send(bot, notice.chat_id, as_parameters([said(notice.text)]) | {"reply_parameters": reply})
        except CallFailed as failure:
            # A stranger who blocks the bot must hold nothing up.
            refused = failure.is_about_the_message or (failure.status == 403 and notice.chat_id != bot.account_id)
            if not refused:
                raise
        write_transaction(notice.delete)()


def _send_request(bot: TelegramBot, item: Confirmation, card: cards.Card) -> None:
    if (sent := _begin(bot, item, card)) is None:
        return
    try:
        message_id = _send(bot, bot.account_id, card.as_parameters(item.pk, sent.key))
    except CallFailed as failure:
        if not (failure.in_doubt or sent.sent_again):
            write_transaction(_row(sent, message_id=None).delete)()
        raise
    note_arrival(_row(sent), message_id)


@write_transaction
def _begin(bot: TelegramBot, item: Confirmation, card: cards.Card) -> TelegramMessage | None:
    """None if, since the round began, it has turned up, the pairing has ended or another worker has taken over.

    A bot cannot read its chat, so a message in doubt is sent again. Each copy has the same key, and decides.
    """
    same = TelegramBot.objects.filter(pk=bot.pk, account_id=bot.account_id, holder=bot.holder)
    if not same.select_for_update().values_list("pk"):
        return None
    facts = {"whole": card.whole, "status": ConfirmationStatus.PENDING}
    sent, is_new = TelegramMessage.objects.get_or_create(bot=bot, confirmation=item, defaults=facts)
    if sent.message_id is not None:
        return None
    if not is_new:
        sent.sent_again, sent.whole = True, card.whole
        sent.save(update_fields=["sent_again", "whole"])
    return sent


def _rewrite(bot: TelegramBot, sent: TelegramMessage, item: Confirmation | None) -> None:
    if item is None:
        card = cards.out_of_reach(sent.confirmation)
    else:
        card = cards.asking(item) if item.is_pending else cards.ended(item)
    for message_id in (sent.message_id, *sent.other_ids):
        refusal = _edit(bot, message_id, card.as_parameters(sent.confirmation_id, sent.key))
        if item and not item.is_pending and refusal and not refusal.unchanged:  # Perhaps for its text.
            _edit(bot, message_id, as_parameters([said(cards.outcome(item))]))
    if item is None:  # If it becomes theirs again, it is sent again.
        write_transaction(_row(sent).delete)()
    else:
        write_transaction(_row(sent, status=sent.status, other_ids=sent.other_ids).update)(status=item.status)


def _send(bot: TelegramBot, chat_id: int | None, message: dict[str, Any]) -> int:
    message_id: int = call(bot.token, "sendMessage", chat_id=chat_id, **message)["message_id"]
    return message_id


def _edit(bot: TelegramBot, message_id: int | None, message: dict[str, Any]) -> CallFailed | None:
    """Gives back a refusal that is final: the message is gone, is not the bot's, or says this already."""
    try:
        call(bot.token, "editMessageText", chat_id=bot.account_id, message_id=message_id, **message)
    except CallFailed as failure:
        if not failure.is_about_the_message:
            raise
        return failure
    return None


def _row(sent: TelegramMessage, **unchanged: Any) -> QuerySet[TelegramMessage]:
    return TelegramMessage.objects.filter(pk=sent.pk, **unchanged)
