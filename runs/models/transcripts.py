from django.db import models
from django.utils import timezone

from runs.models.runs import Run


class EntryKind(models.TextChoices):
    PROMPT = "prompt"
    MESSAGE = "message"
    THOUGHT = "thought"
    TOOL = "tool"
    RESULT = "result"
    OUTPUT = "output"
    NOTE = "note"


class TranscriptEntry(models.Model):
    """One thing that an agent was told, said or did. It is hostile text, with its secrets masked."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    # The runner's count, from 1. Where numbers are missing, entries were left out.
    number = models.IntegerField()
    kind = models.CharField(max_length=12, choices=EntryKind)
    title = models.TextField(blank=True)
    text = models.TextField(blank=True)
    # Ties a tool's result to its call.
    call = models.TextField(blank=True)
    # The transcript's size up to the end of this entry, with the entries that the cap has since removed.
    bytes_so_far = models.BigIntegerField(default=0)
    # It ends inside a private key, which the next entry may go on with.
    in_key = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(name="transcript_by_age", fields=["created_at"])]
        constraints = [models.UniqueConstraint(name="transcript_number", fields=["run", "number"])]

    def __str__(self) -> str:
        return f"{self.kind} {self.number}"
