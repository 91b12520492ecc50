from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from portal.models.book import Project
from portal.models.tokens import Token
from portal.verbs import SETBACKS


class ActorKind(models.TextChoices):
    ROLE = "role", _("agent")
    PERSON = "person", _("person")
    SYSTEM = "system", _("portal")


class Event(models.Model):
    """One row of the audit trail. It holds names and refs, never the text of a letter or a secret."""

    actor_kind = models.CharField(_("kind"), max_length=8, choices=ActorKind)
    actor = models.TextField(_("who"))
    token = models.ForeignKey(
        Token, models.PROTECT, null=True, related_name="+", db_index=False, verbose_name=_("token")
    )
    verb = models.CharField(_("what"), max_length=40)
    ref = models.TextField(_("object"))
    project = models.ForeignKey(
        Project, models.PROTECT, null=True, related_name="+", db_index=False, verbose_name=_("project")
    )
    # Set when a role acted on another project's object, so that its own owners see that too.
    actor_project = models.ForeignKey(Project, models.PROTECT, null=True, related_name="+", db_index=False)
    detail = models.JSONField(_("detail"), default=dict)
    created_at = models.DateTimeField(_("when"), default=timezone.now)

    class Meta:
        verbose_name = _("event")
        verbose_name_plural = _("events")
        indexes = [
            models.Index(name="event_by_ref", fields=["ref", "id"]),
            models.Index(name="event_by_time", fields=["created_at"]),
            models.Index(name="event_setbacks", fields=["created_at"], condition=Q(verb__in=SETBACKS)),
            models.Index(name="event_by_project", fields=["project", "id"]),
            models.Index(
                name="event_by_actor_project", fields=["actor_project", "id"], condition=Q(actor_project__isnull=False)
            ),
        ]

    def __str__(self) -> str:
        return f"{self.actor} {self.verb} {self.ref}"
