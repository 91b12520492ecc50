"""Addresses that a request names to go on to. Only the portal's own count."""

from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme


def local(request: HttpRequest, url: str | None) -> str | None:
    # A bare word would pass as a relative URL, and lead nowhere.
    whole = url and url.startswith(("/", "http")) and url.isprintable() and len(url) < 2000
    return url if whole and url_has_allowed_host_and_scheme(url, {request.get_host()}) else None


def came_from(request: HttpRequest) -> str | None:
    """The page that the form was on."""
    return local(request, request.POST.get("came_from")) or local(request, request.headers.get("Referer"))
