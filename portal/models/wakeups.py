from django.db import models
from django.utils import timezone


class Wakeup(models.Model):
    """A topic that was published outside the web process, left where the web process looks."""

    topic = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.topic
