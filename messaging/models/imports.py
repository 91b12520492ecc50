from django.db import models

from portal.models import Project


class ImportedMessage(models.Model):
    """Remembers a message from a mailbox file, so that a later import knows it again."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    key = models.CharField(max_length=64)
    # The letter or confirmation that it became. A plain number, so that a pruned one is not imported again.
    became = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(name="message_imported_once", fields=["project", "key"])]

    def __str__(self) -> str:
        return self.key
