from typing import IO, Any

from django.http.multipartparser import MultiPartParser, MultiPartParserError
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.parsers import BaseParser

from portal.api.serializers import Input, Output, Text
from portal.api.views import ApiView, WithStatus, operation
from portal.errors import DiskUnavailable, Invalid
from portal.imports.archives import too_large
from portal.services import importing
from portal.text.checks import UNSTORABLE
from portal.web.bodies import takes_body

_HOW_TO_UPLOAD = "Send multipart/form-data: curl -F kind=book -F file=@book.csv"


class FormParser(BaseParser):
    media_type = "multipart/form-data"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> dict[str, Any]:
        request = parser_context["request"]
        try:
            fields, files = MultiPartParser(request.META, stream, request.upload_handlers, "utf-8").parse()
        except (MultiPartParserError, LookupError):  # LookupError: a name in an unknown character set.
            raise Invalid.field("file", _HOW_TO_UPLOAD) from None
        except OSError as error:
            raise DiskUnavailable(error) from error
        if any(UNSTORABLE.search(f"{name}{value}") for name, value in fields.items()):
            raise Invalid("A field holds a NUL character. Remove it.")
        return {**fields.dict(), **dict(files.lists())}


@extend_schema_field(OpenApiTypes.BINARY)
class _Files(serializers.Field):
    default_error_messages = {"required": _HOW_TO_UPLOAD}

    def to_internal_value(self, data: Any) -> Any:
        return data if isinstance(data, list) else self.fail("required")


class NewImport(Input):
    kind = Text(help_text="`book` or `mailboxes`.")
    file = _Files(source="files", help_text="The book; or a zip of the mailbox folder, or this field for each file.")
    project = Text(required=False, help_text="The project that mailboxes go into.")
    timezone = Text(required=False, help_text="For times that name no zone, such as Europe/Berlin. UTC by default.")
    dry_run = serializers.BooleanField(default=False, help_text="Say what would happen, and store nothing.")


class ChangeSerializer(Output):
    action = serializers.ChoiceField(["created", "updated", "unchanged"])
    what = Text()
    detail = Text()
    count = serializers.IntegerField(source="quantity")


class ColumnSerializer(Output):
    header = Text()
    became = Text(help_text="The project's field that it fills.")


class ImportSerializer(Output):
    kind = Text()
    dry_run = serializers.BooleanField()
    created = serializers.IntegerField(source="totals.created")
    updated = serializers.IntegerField(source="totals.updated")
    unchanged = serializers.IntegerField(source="totals.unchanged")
    changes = ChangeSerializer(many=True)
    columns = ColumnSerializer(many=True)
    notes = serializers.ListField(child=Text())


@takes_body(importing.UPLOAD_BYTES, refusal=too_large().detail)
class ImportList(ApiView):
    parser_classes = [FormParser]

    def prepare(self, arguments: dict[str, Any]) -> dict[str, Any]:
        reading = importing.read_upload(
            kind=arguments["kind"],
            files=arguments["files"],
            project=arguments.get("project", ""),
            timezone=arguments.get("timezone", ""),
        )
        return {"dry_run": arguments["dry_run"], "reading": reading}

    def fingerprint(self, data: dict[str, Any]) -> Any:
        return [data["dry_run"], data["reading"].digest]

    def only_reads(self, arguments: dict[str, Any]) -> bool:
        return bool(arguments["dry_run"])

    @operation("run_import", who="person", takes=NewImport, gives=ImportSerializer, status=201, other_status=200)
    def post(self, reading: importing.Reading, dry_run: bool) -> WithStatus:
        """Import an address book or a mailbox folder, all or nothing. A refusal lists its rows in `problems`."""
        report = importing.run_import(actor=self.actor, reading=reading, dry_run=dry_run)
        return WithStatus(200 if dry_run else 201, report)
