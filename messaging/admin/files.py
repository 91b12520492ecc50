from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase

from messaging import downloads
from messaging.models import File
from messaging.selectors.files import files_visible_to
from portal.actors import Actor
from portal.admin.actions import page
from portal.admin.base import PortalAdmin


@admin.register(File)
class FileAdmin(PortalAdmin):
    def visible(self, actor: Actor) -> QuerySet[File]:
        return files_visible_to(actor)

    @page("<int:pk>/download/")
    def download(self, request: HttpRequest, file: File) -> HttpResponseBase:
        return downloads.download(file)
