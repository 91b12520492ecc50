"""Gives every failure the one flat JSON shape."""

import logging
import math
from typing import Any

from django.core.exceptions import PermissionDenied, SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import HttpResponseBase, JsonResponse
from rest_framework import exceptions

from portal.errors import (
    Crashed,
    Forbidden,
    Invalid,
    MethodNotAllowed,
    RateLimited,
    Refusal,
    Unauthenticated,
    Unavailable,
)
from portal.outages import full_disk_behind
from portal.text.shortening import brief

log = logging.getLogger(__name__)


def refusal_response(refusal: Refusal) -> JsonResponse:
    response = JsonResponse(brief(refusal.as_json()), status=refusal.status, json_dumps_params={"ensure_ascii": False})
    if "retry_after" in refusal.extra:
        response["Retry-After"] = refusal.extra["retry_after"]
    if refusal.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def handle_exception(error: Exception, context: dict[str, Any]) -> HttpResponseBase:
    return refusal_response(_as_refusal(error, context))


def _as_refusal(error: Exception, context: dict[str, Any]) -> Refusal:
    match error:
        case Refusal():
            return error
        case exceptions.ValidationError(detail=dict(problems)):
            return invalid_fields(problems)
        case exceptions.MethodNotAllowed():
            return MethodNotAllowed(f"This route takes {', '.join(context['view'].allowed_methods)}.")
        case exceptions.NotAuthenticated() | exceptions.AuthenticationFailed():
            return Unauthenticated(str(error))
        case exceptions.PermissionDenied() | PermissionDenied():
            return Forbidden(str(error) or "You may not do this.")
        case exceptions.Throttled():
            return RateLimited(str(error), retry_after=math.ceil(getattr(error, "wait", None) or 1))
        case exceptions.APIException() | SuspiciousOperation():
            return Invalid(str(error))
        case _ if full := full_disk_behind(error):
            log.error("The disk is full: %s", error)
            return full
        case OperationalError() | InterfaceError():
            log.error("The database is unavailable: %s", error)
            return Unavailable(
                "The portal cannot use its database just now. Try again with the same Idempotency-Key.", retry_after=2
            )
    log.error("A request failed", exc_info=error)
    return Crashed()


def invalid_fields(problems: dict[str, Any]) -> Invalid:
    return Invalid.fields({name: _messages(detail) for name, detail in problems.items()})


def _messages(detail: Any) -> list[str]:
    """DRF nests the errors of lists and objects; ours are flat."""
    if isinstance(detail, dict):
        return [f"[{place}] {message}" for place, inner in detail.items() for message in _messages(inner)]
    if isinstance(detail, list):
        return [message for inner in detail for message in _messages(inner)]
    return [str(detail)]
