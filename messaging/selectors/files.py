"""A file is visible to its uploader, and to whoever can see something that carries it."""

from collections.abc import Sequence

from django.db.models import Exists, F, OuterRef, Q, QuerySet, prefetch_related_objects
from django.utils.translation import gettext as _

from messaging.models import CarriesFiles, File
from messaging.selectors.confirmations import confirmations_visible_to
from messaging.selectors.letters import letters_visible_to
from portal.actors import Actor
from portal.errors import NotFound
from portal.extensions import ExtensionPoint
from portal.refs import Kind
from portal.selectors.matches import Part


@ExtensionPoint
def other_carriers_visible_to(actor: Actor) -> QuerySet:
    """The rows of a higher app's `CarriesFiles` model whose files this actor may open."""
    raise NotImplementedError


def files_visible_to(actor: Actor) -> QuerySet[File]:
    visible = Q(role=actor.role) if actor.role else Q(person=actor.user)
    for carriers in [letters_visible_to(actor), confirmations_visible_to(actor), *other_carriers_visible_to(actor)]:
        visible |= Q(Exists(carriers.filter(attachments=OuterRef("pk"))))
    return File.objects.filter(visible)


def get_file(actor: Actor, file_id: int) -> File:
    try:
        return files_visible_to(actor).get(pk=file_id)
    except File.DoesNotExist:
        raise NotFound(_("There is no file %(ref)s that you can see.") % {"ref": Kind.FILE.ref(file_id)}) from None


def names_of_files(carrier: str) -> Part:
    """For search: a file finds what carries it. `carrier` is the lookup that leads there."""
    return Part("file", File, lambda role: File.objects.annotate(whole=F(carrier)), Kind.FILE)


def load_files(carriers: Sequence[CarriesFiles]) -> None:
    prefetch_related_objects([carrier for carrier in carriers if carrier.has_files], "attachments")
