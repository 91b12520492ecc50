import logging
import time
from collections.abc import Callable
from http import HTTPMethod

from django.http import HttpRequest, HttpResponseBase
from django.urls import Resolver404, resolve
from django.utils import translation

from portal.api.errors import refusal_response
from portal.errors import NotFound
from portal.monitoring.metrics import REQUEST_SECONDS

log = logging.getLogger("portal.requests")
Handler = Callable[[HttpRequest], HttpResponseBase]


def api_shortcut(get_response: Handler) -> Handler:
    """Takes API requests straight to their view. They skip sessions and CSRF, so a cookie never authenticates one."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith(("/api/", "/metrics")):
            return get_response(request)
        started = time.perf_counter()
        translation.deactivate()  # This thread may last have served a page in another language.
        try:
            match = request.resolver_match = resolve(request.path_info.removesuffix("/"))
        except Resolver404:
            response = refusal_response(NotFound("There is no such route. /api/v1/docs lists them all."))
        else:
            response = match.func(request, *match.args, **match.kwargs)
        if hasattr(response, "render"):
            response.render()
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cache-Control"] = "no-store"
        _record(request, response, time.perf_counter() - started)
        return response

    return middleware


def _record(request: HttpRequest, response: HttpResponseBase, seconds: float) -> None:
    """Labels by the route's pattern, because URLs hold callers' text and would make a new label each."""
    route = f"/{request.resolver_match.route}" if request.resolver_match else "unknown"
    method = request.method if request.method in HTTPMethod.__members__ else "other"
    REQUEST_SECONDS.labels(method, route, response.status_code).observe(seconds)
    if log.isEnabledFor(logging.INFO):
        fields = {"method": method, "route": route, "status": response.status_code, "ms": round(seconds * 1000, 1)}
        log.info("%(method)s %(route)s %(status)s %(ms)s ms", fields, extra={"fields": fields})
