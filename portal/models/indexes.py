from django.db import models


class IndexProgress(models.Model):
    """How far an index has been built over the rows that were there before it. With no row here, not at all."""

    name = models.TextField(primary_key=True)
    # Only rows with a lower id are left, so at 0 it is whole.
    below = models.BigIntegerField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name
