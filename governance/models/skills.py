from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from portal import limits
from portal.models import Project


class Skill(models.Model):
    """The memory that a skill says it produces, in one project."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False, verbose_name=_("project"))
    name = models.CharField(_("name"), max_length=limits.NAME_CHARS)
    key = models.TextField(editable=False, help_text="The name, folded for matching.")
    types = models.JSONField(_("types"), help_text="Each of its own type names, and what it was mapped to.")
    resolved = models.JSONField(help_text="Each of its own type names, and the standard type that it stands for.")
    never_long_term = models.JSONField(_("never long-term"), default=list)
    write_rules = models.JSONField(_("write rules"), default=list)
    adapter = models.TextField(_("adapter"), blank=True)
    registered_by = models.TextField(_("registered by"))
    registered_at = models.DateTimeField(_("registered"), default=timezone.now)

    class Meta:
        verbose_name = _("skill contract")
        verbose_name_plural = _("skill contracts")
        constraints = [models.UniqueConstraint(name="skill_name_once", fields=["project", "key"])]

    def __str__(self) -> str:
        return self.name

    @property
    def ref(self) -> str:
        return f"skill:{self.name}"

    @property
    def resolved_types(self) -> list[tuple[str, str]]:
        """For templates, where a type named `items` would hide the dictionary's method."""
        return list(self.resolved.items())
