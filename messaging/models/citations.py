from django.db import models

from messaging.models.confirmations import Confirmation


class CitesDecisions(models.Model):
    """Fill it with `services.citations.cite`, and load many at once with `selectors.citations.load_citations`."""

    cites = models.ManyToManyField(Confirmation, related_name="citing_%(class)ss", editable=False)
    # Most cite nothing, and this spares them the query.
    has_citations = models.BooleanField(default=False, editable=False)

    class Meta:
        abstract = True

    @property
    def citations(self) -> list[Confirmation]:
        return list(self.cites.all()) if self.has_citations else []
