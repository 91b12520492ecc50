from django.db import models
from django.utils import timezone

from portal import limits
from portal.models.tokens import Token


class IdempotencyKey(models.Model):
    """The answer that a POST was given, kept so that its retry gets the same one."""

    token = models.ForeignKey(Token, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=limits.IDEMPOTENCY_KEY_CHARS)
    fingerprint = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField()
    answer = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="idempotency_key_once", fields=["token", "key"])]

    def __str__(self) -> str:
        return self.key
