from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from portal import limits
from portal.models import Role
from portal.refs import Kind


class File(models.Model):
    """One upload. Its content is stored under its hash, and shared with every other upload of the same bytes."""

    name = models.CharField(_("name"), max_length=limits.LINE_CHARS)
    size = models.PositiveBigIntegerField(_("size"))
    sha256 = models.CharField(max_length=64, db_index=True)
    role = models.ForeignKey(Role, models.PROTECT, null=True, related_name="+", db_index=False)
    person = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    attached = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = _("file")
        verbose_name_plural = _("files")
        ordering = ["id"]
        indexes = [models.Index(name="file_unattached", fields=["created_at"], condition=Q(attached=False))]

    def __str__(self) -> str:
        return self.name

    @property
    def ref(self) -> str:
        return Kind.FILE.ref(self.pk)

    @property
    def project_id(self) -> int | None:
        return self.role.project_id if self.role else None


class LooseContent(models.Model):
    """Stored content that may have no file: written down before it is stored, and when one of its files goes.

    Clean-up removes content only under this row's lock, and only a day after the last upload of it began.
    """

    sha256 = models.CharField(max_length=64, primary_key=True)
    since = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.sha256


class CarriesFiles(models.Model):
    """Fill it with `services.files.attach`, and load many at once with `selectors.files.load_files`."""

    attachments = models.ManyToManyField(File, related_name="%(class)ss", editable=False)
    # Most carry nothing, and this spares them the query.
    has_files = models.BooleanField(default=False, editable=False)

    class Meta:
        abstract = True

    @property
    def files(self) -> list[File]:
        return list(self.attachments.all()) if self.has_files else []
