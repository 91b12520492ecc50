from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone


class Submission(models.Model):
    """A form that a person sent in the admin, kept so that its repeat does nothing. It has digests, never the text."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    # Of what was sent and the copy of the form that it came from; and of what was sent alone.
    key = models.CharField(max_length=64)
    fingerprint = models.CharField(max_length=64)
    # False while it is being acted on, and for good if that was interrupted.
    done = models.BooleanField(default=False)
    # Where it led.
    path = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="submission_once", fields=["user", "key"])]
        indexes = [models.Index(name="submission_alike", fields=["user", "fingerprint"])]

    def __str__(self) -> str:
        return self.key
