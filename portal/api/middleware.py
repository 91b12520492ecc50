from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase
from django.urls import Resolver404, resolve
from django.utils import translation

from portal.api.errors import refusal_response
from portal.errors import NotFound
from portal.text import UNSTORABLE

Handler = Callable[[HttpRequest], HttpResponseBase]


def api_shortcut(get_response: Handler) -> Handler:
    """Takes API requests straight to their view. They skip sessions and CSRF, so a cookie never authenticates one."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith("/api/"):
            return get_response(request)
        translation.deactivate()  # This thread may last have served a page in another language.
        try:
            if UNSTORABLE.search(request.path_info):
                raise Resolver404
            match = request.resolver_match = resolve(request.path_info.removesuffix("/"))
        except Resolver404:
            response = refusal_response(NotFound("There is no such route. /api/v1/docs lists them all."))
        else:
            response = match.func(request, *match.args, **match.kwargs)
        if hasattr(response, "render"):
            response.render()
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cache-Control"] = "no-store"
        return response

    return middleware
