"""Refuses a URL or a header that no route could use, before any route reads it."""

import re
from collections.abc import Callable
from urllib.parse import unquote_plus

from django.http import HttpRequest, HttpResponseBase

from portal import limits
from portal.api.errors import refusal_response
from portal.errors import HeadersTooLarge, Invalid, Refusal

Handler = Callable[[HttpRequest], HttpResponseBase]

# A NUL, or the bytes that a lone surrogate would have in UTF-8. WSGI gives bytes as Latin-1.
_RAW = re.compile("\0|\xed[\xa0-\xbf][\x80-\xbf]")
_IN_A_QUERY = re.compile(f"{_RAW.pattern}|%00|%[Ee][Dd]%[ABab]")
# Django decodes a path, and writes what is not UTF-8 as escapes again.
_IN_A_PATH = re.compile("\0|%ED%[AB]")
_ADVICE = "Remove the NUL character or the lone surrogate."


def screen_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        refusal = _refusal_of(request)
        return refusal_response(refusal) if refusal else get_response(request)

    return middleware


def _refusal_of(request: HttpRequest) -> Refusal | None:
    query = request.META.get("QUERY_STRING", "")
    if len(request.path_info) + len(query) > limits.HEADER_BYTES:  # An MCP call has passed through no socket.
        return HeadersTooLarge()
    if _IN_A_PATH.search(request.path_info):
        return Invalid.field("path", _ADVICE)
    if found := _IN_A_QUERY.search(query):
        name = query[: found.start()].rpartition("&")[2].partition("=")[0]
        return Invalid.field(unquote_plus(name[: limits.NAME_CHARS]) or "query", _ADVICE)
    for name, value in request.META.items():
        if name.startswith(("HTTP_", "CONTENT_")) and _RAW.search(str(value)):
            return Invalid.field(name.removeprefix("HTTP_").replace("_", "-").title(), _ADVICE)
    return None
