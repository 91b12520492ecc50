from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from portal import limits
from portal.models.book import Role
from portal.refs import Kind


class Token(models.Model):
    """The right to act as one role or one person. Only a hash of the secret is kept."""

    role = models.ForeignKey(Role, models.PROTECT, null=True, related_name="tokens", verbose_name=_("role"))
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="tokens", verbose_name=_("person"))
    # Set on a run's token: the role's token that its runner has.
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="+", db_index=False, editable=False)
    made_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    hint = models.CharField(_("begins with"), max_length=24, editable=False)
    label = models.CharField(_("label"), max_length=limits.LINE_CHARS, blank=True)
    created_at = models.DateTimeField(_("created"), default=timezone.now)
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)
    revoked_at = models.DateTimeField(_("revoked"), null=True, blank=True)
    last_used_at = models.DateTimeField(_("last used"), null=True, blank=True)

    class Meta:
        verbose_name = _("token")
        verbose_name_plural = _("tokens")
        constraints = [
            models.CheckConstraint(
                name="token_has_one_holder",
                condition=Q(role__isnull=True, user__isnull=False) | Q(role__isnull=False, user__isnull=True),
            )
        ]

    def __str__(self) -> str:
        return f"{self.hint}…"

    @property
    def ref(self) -> str:
        return Kind.TOKEN.ref(self.pk)

    @property
    def project_id(self) -> int | None:
        return self.role.project_id if self.role else None

    @property
    def topic(self) -> str:
        return f"token:{self.pk}"
