"""How anything that carries files takes and shows them."""

from collections.abc import Sequence
from typing import Any

from rest_framework import serializers

from messaging.models import CarriesFiles
from messaging.selectors.files import load_files
from portal import limits
from portal.api.serializers import Output, Ref, Text
from portal.refs import Kind


def attachments_field() -> serializers.ListField:
    return serializers.ListField(child=Ref(Kind.FILE), max_length=limits.ATTACHMENTS, required=False)


class FileSerializer(Output):
    id = serializers.IntegerField()
    ref = Text()
    name = Text()
    size = serializers.IntegerField()
    sha256 = Text()


class WithFiles(Output):
    attachments = serializers.SerializerMethodField(help_text="The refs of `files`.")
    files = FileSerializer(many=True)

    def prepare(self, objects: Sequence[Any]) -> None:
        super().prepare(objects)
        load_files(objects)

    def get_attachments(self, carrier: CarriesFiles) -> list[str]:
        return [file.ref for file in carrier.files]
