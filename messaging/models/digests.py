from django.db import models

from portal.models import Project


class DailyDigest(models.Model):
    """How far a project's channels have been told of its days."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="daily_digest")
    until = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.project)
