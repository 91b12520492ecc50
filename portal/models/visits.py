from django.contrib.auth.models import User
from django.db import models


class Visit(models.Model):
    """A person's latest visit to "Needs you"."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    seen_at = models.DateTimeField()
    # When the visit before it ended.
    since = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return str(self.user)
