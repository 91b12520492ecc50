from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpResponseBase
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.parsers import BaseParser
from rest_framework.request import Request

from messaging.api.attachments import FileSerializer
from messaging.downloads import download
from messaging.models import File
from messaging.selectors.files import get_file
from messaging.services import uploads
from portal import limits
from portal.api.permissions import AnyCaller
from portal.api.serializers import Input, refuse_unknown
from portal.api.views import ApiView, operation, path_value
from portal.errors import DiskUnavailable, Invalid
from portal.web.bodies import takes_body

_HOW_TO_UPLOAD = "Send one file, with a name, as multipart/form-data in the field `file`: curl -F file=@report.pdf"
# Room for the boundaries and the part's headers.
_ENVELOPE_BYTES = 16 * 1024


class _TemporaryUpload(FileUploadHandler):
    """Takes one file into a nameless temporary file, which no crash can leave behind."""

    file: IO[bytes] | None = None

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        if self.file:
            raise Invalid.field("file", f"This request has several files. {_HOW_TO_UPLOAD}")
        super().new_file(*args, **kwargs)
        self.file = TemporaryFile(dir=settings.PORTAL_HOME)  # noqa: SIM115

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        assert self.file
        self.file.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        return UploadedFile(self.file, self.file_name, size=file_size)

    def close(self) -> None:
        if self.file:
            with suppress(OSError):  # On a full disk, closing tries the failed write again.
                self.file.close()


class UploadParser(BaseParser):
    media_type = "multipart/form-data"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> dict[str, Any]:
        meta, upload = parser_context["request"].META, parser_context["view"].upload
        try:
            fields, files = MultiPartParser(meta, stream, [upload], "utf-8").parse()
        except (MultiPartParserError, LookupError):  # LookupError: a name in an unknown character set.
            raise Invalid.field("file", _HOW_TO_UPLOAD) from None
        except OSError as error:
            raise DiskUnavailable(error) from error
        refuse_unknown([*fields, *files], ["file"])
        if "file" not in files:
            raise Invalid.field("file", _HOW_TO_UPLOAD)
        return {"file": files["file"]}


@extend_schema_field(OpenApiTypes.BINARY)
class _Content(serializers.Field):
    default_error_messages = {"required": _HOW_TO_UPLOAD}

    def to_internal_value(self, data: Any) -> Any:
        return data


class Upload(Input):
    file = _Content(help_text="At most 50 MiB.")


def _largest_body(opening: bytes) -> int | None:
    """The exact limit of the body, given its multipart headers, so that a file too large is refused unread."""
    head, found, _content = opening.partition(b"\r\n\r\n")
    if not (found and head.startswith(b"--")):
        return None
    closing = b"\r\n" + head.partition(b"\r\n")[0] + b"--\r\n"
    return len(head + found) + limits.FILE_BYTES + len(closing)


@takes_body(limits.FILE_BYTES + _ENVELOPE_BYTES, refusal=uploads.too_large().detail, narrow=_largest_body)
class FileList(ApiView):
    parser_classes = [UploadParser]

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        self.upload = _TemporaryUpload()
        try:
            return super().dispatch(request, *args, **kwargs)
        finally:
            self.upload.close()

    def prepare(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return {"stored": uploads.store_content(arguments["file"])}

    def fingerprint(self, data: dict[str, Any]) -> Any:
        return [data["stored"].name, data["stored"].sha256]

    @operation("upload_file", who="any", takes=Upload, gives=FileSerializer, status=201)
    def post(self, stored: uploads.Stored) -> File:
        """Upload a file, then name its ref in `attachments`. One that nothing carries is removed after a day."""
        return uploads.add_file(actor=self.actor, stored=stored)


class FileContent(ApiView):
    permission_classes = [AnyCaller]

    @extend_schema(
        operation_id="download_file",
        responses={(200, "application/octet-stream"): OpenApiTypes.BINARY},
        extensions={"x-caller": "any"},
    )
    def get(self, request: Request, file_id: str) -> HttpResponseBase:
        """Download a file that you uploaded, or that is attached to something you can see."""
        refuse_unknown(request.query_params, [])
        return download(get_file(self.actor, int(path_value("file_id", file_id))))
