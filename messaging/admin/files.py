from django.contrib import admin
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext as _

from messaging import downloads
from messaging.models import File
from messaging.selectors.files import files_visible_to
from messaging.services.uploads import add_file, store_content
from portal import limits
from portal.actors import Actor
from portal.admin.actions import page
from portal.admin.base import PortalAdmin
from portal.errors import Invalid
from portal.web.bodies import takes_body

takes_files = takes_body(
    limits.FILE_BYTES + limits.REQUEST_BYTES,
    refusal="The files of one form may be at most 50 MiB in all. Go back, and choose fewer.",
)


def uploaded(actor: Actor, uploads: list[UploadedFile]) -> list[int]:
    if len(uploads) > limits.ATTACHMENTS:
        raise Invalid.field("attachments", _("Attach at most %(limit)s files.") % {"limit": limits.ATTACHMENTS})
    return [add_file(actor=actor, stored=store_content(upload)).pk for upload in uploads]


@admin.register(File)
class FileAdmin(PortalAdmin):
    def visible(self, actor: Actor) -> QuerySet[File]:
        return files_visible_to(actor)

    @page("<int:pk>/download/")
    def download(self, request: HttpRequest, file: File) -> HttpResponseBase:
        return downloads.download(file)
