from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from portal import limits
from portal.models.book import Role
from portal.models.tokens import Token


class FollowUp(models.Model):
    """One turn's worth of what a committed change has still to do. The turn that does it deletes the row."""

    name = models.CharField(max_length=limits.NAME_CHARS)
    items = models.JSONField()
    arguments = models.JSONField()
    # Who made the change. With neither a role nor a person, the portal did.
    role = models.ForeignKey(Role, models.PROTECT, null=True, related_name="+", db_index=False)
    person = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    token = models.ForeignKey(Token, models.SET_NULL, null=True, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name
