"""Attaching files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from messaging.models import CarriesFiles, File
from messaging.selectors.files import files_visible_to
from portal import limits
from portal.actors import Actor
from portal.errors import Invalid
from portal.refs import Kind


def files_to_attach(actor: Actor, file_ids: Sequence[int], *, field: str = "attachments") -> list[File]:
    """The files, locked against clean-up. An actor attaches only what it can see."""
    if not file_ids:
        return []
    if len(file_ids) > limits.ATTACHMENTS:
        raise Invalid.field("attachments", _("Attach at most %(limit)s files.") % {"limit": limits.ATTACHMENTS})
    files = list(files_visible_to(actor).select_for_update(of=["self"]).filter(pk__in=file_ids))
    if missing := set(file_ids) - {file.pk for file in files}:
        ref = Kind.FILE.ref(min(missing))
        raise Invalid.field(field, _("There is no file %(ref)s that you can see.") % {"ref": ref})
    return files


def attach(carrier: CarriesFiles, files: Sequence[File]) -> None:
    """Give a saved carrier the result of `files_to_attach`."""
    if files:
        carrier.attachments.add(*files)
        carrier.has_files = True
        carrier.save(update_fields=["has_files"])
        File.objects.filter(pk__in=[file.pk for file in files], attached=False).update(attached=True)


@contextmanager
def letting_go(files: QuerySet[File]) -> Iterator[None]:
    """Detach these files inside it. Those that nothing carries afterwards go the way of an unattached upload."""
    locked = list(files.select_for_update(of=["self"]).values_list("pk", flat=True))
    yield
    uncarried = {carriers.name: None for carriers in File._meta.related_objects}
    File.objects.filter(pk__in=locked, **uncarried).update(attached=False)
