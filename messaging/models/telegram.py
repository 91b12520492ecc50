"""A person's Telegram bot, and what it has sent. None of these rows holds the text of a request."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from messaging.models.confirmations import Confirmation, ConfirmationStatus
from portal import limits
from portal.db.encrypted import EncryptedTextField, Undecrypted

# Longer than a poll and the rest after a failed one.
LEASE = timedelta(seconds=90)


class TelegramBot(models.Model):
    """Each person has their own, since whoever holds a bot's token can read and rewrite its messages."""

    person = models.OneToOneField(User, models.CASCADE, related_name="+")
    token = EncryptedTextField()
    telegram_id = models.BigIntegerField(unique=True)
    username = models.CharField(max_length=limits.NAME_CHARS)
    # That of the person's browser, for as long as they choose none.
    language = models.CharField(max_length=16)

    code = EncryptedTextField(blank=True)
    code_expires_at = models.DateTimeField(null=True)
    wrong_codes = models.PositiveSmallIntegerField(default=0)
    # The paired account. A private chat has the same id.
    account_id = models.BigIntegerField(null=True)
    account_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    paired_at = models.DateTimeField(null=True)

    last_update_id = models.BigIntegerField(null=True)
    last_update_at = models.DateTimeField(null=True)
    # The worker process that serves it, and when that last said so.
    holder = models.UUIDField(null=True)
    held_at = models.DateTimeField(null=True)
    # Why the last call of either kind failed, and when to try again.
    poll_errors = models.JSONField(default=list)
    poll_after = models.DateTimeField(default=timezone.now)
    send_errors = models.JSONField(default=list)
    send_after = models.DateTimeField(default=timezone.now)
    failing_since = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("Telegram bot")

    def __str__(self) -> str:
        return f"@{self.username}"

    @property
    def has_live_code(self) -> bool:
        readable = self.code and not isinstance(self.code, Undecrypted)
        return bool(readable and self.code_expires_at and self.code_expires_at > timezone.now())

    @property
    def is_served(self) -> bool:
        return bool(self.held_at and self.held_at > timezone.now() - LEASE)


def new_key() -> str:
    return secrets.token_hex(8)


class TelegramMessage(models.Model):
    """A request in the paired chat. The row is written before the message is sent."""

    bot = models.ForeignKey(TelegramBot, models.CASCADE, related_name="messages", db_index=False)
    confirmation = models.ForeignKey(Confirmation, models.CASCADE, related_name="+")
    # In each button, so that none can be made up, or fit another request once a backup is restored.
    key = models.CharField(max_length=16, default=new_key)
    # With none, it is not known whether the message arrived, so it is sent again.
    message_id = models.BigIntegerField(null=True)
    sent_again = models.BooleanField(default=False)
    # The other copies that have come to light since.
    other_ids = models.JSONField(default=list)
    whole = models.BooleanField()
    # What the message says. With none, it is to be written again.
    status = models.CharField(max_length=12, choices=ConfirmationStatus, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="telegram_message_once", fields=["bot", "confirmation"])]

    def __str__(self) -> str:
        return self.key


class TelegramNotice(models.Model):
    """The portal's answer to a message, until it is sent."""

    bot = models.ForeignKey(TelegramBot, models.CASCADE, related_name="notices")
    chat_id = models.BigIntegerField()
    reply_to = models.BigIntegerField()
    text = models.TextField()

    def __str__(self) -> str:
        return self.text
