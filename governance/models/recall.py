"""Recall's index: see governance/recall/. It holds only what is in force, and can be built again from the entries."""

from django.db import models


class Posting(models.Model):
    """Which entries of one namespace have a term, within one block of ids."""

    pk = models.CompositePrimaryKey("term", "namespace", "block")
    term = models.TextField()
    namespace = models.CharField(max_length=24)
    block = models.BigIntegerField()
    entries = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.term


class EntryTerms(models.Model):
    """What an entry was indexed by, so that it can be scored, and taken out again whatever became of its text."""

    id = models.BigIntegerField(primary_key=True)
    namespace = models.CharField(max_length=24)
    memory_class = models.CharField(max_length=24)
    length = models.PositiveIntegerField()
    # With spaces between them, and each as often as it occurs.
    terms = models.TextField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.pk)
