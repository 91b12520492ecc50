"""Refusals that every app shares. An app adds its own as subclasses, each with a stable code."""

from typing import Any, Self

from django.utils.translation import gettext as _

from portal import limits


class Refusal(Exception):
    """The portal will not do this. `detail` says why and what to do next; `extra` joins the JSON answer."""

    status: int
    code: str

    def __init__(self, detail: str, **extra: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.extra = extra

    def as_json(self) -> dict[str, Any]:
        return {"code": self.code, "detail": self.detail, **self.extra}


class Invalid(Refusal):
    status, code = 400, "invalid"

    def __init__(self, detail: str, *, fields: dict[str, list[str]] | None = None, **extra: Any) -> None:
        super().__init__(detail, fields=fields or {}, **extra)

    @classmethod
    def fields(cls, problems: dict[str, list[str]], **extra: Any) -> Self:
        detail = " ".join(f"{name}: {' '.join(messages)}" for name, messages in problems.items())
        return cls(detail, fields=problems, **extra)

    @classmethod
    def field(cls, name: str, message: str) -> Self:
        return cls.fields({name: [message]})


class UnknownAddress(Refusal):
    status, code = 400, "unknown_address"


class AmbiguousAddress(Refusal):
    status, code = 400, "ambiguous_address"


class Unauthenticated(Refusal):
    status, code = 401, "unauthenticated"


class Forbidden(Refusal):
    status, code = 403, "forbidden"


class PersonRequired(Forbidden):
    code = "person_required"


class HubOnly(Forbidden):
    code = "hub_only"


class LeadOnly(Forbidden):
    code = "lead_only"


class NotFound(Refusal):
    status, code = 404, "not_found"


class MethodNotAllowed(Refusal):
    status, code = 405, "method_not_allowed"


class RequestTimeout(Refusal):
    status, code = 408, "request_timeout"


class Conflict(Refusal):
    """The object's state forbids it."""

    status, code = 409, "conflict"


class AlreadyExists(Conflict):
    code = "already_exists"


class StaleClaim(Conflict):
    code = "stale_claim"


class AttemptRequired(Conflict):
    code = "attempt_required"


class IdempotencyConflict(Conflict):
    code = "idempotency_conflict"


class TooLarge(Refusal):
    status, code = 413, "too_large"


class HeadersTooLarge(TooLarge):
    status = 431

    def __init__(self) -> None:
        size = limits.HEADER_BYTES // 1024
        super().__init__(f"A request may have at most {limits.HEADERS} headers, in {size} KiB with its URL.")


class RateLimited(Refusal):
    status, code = 429, "rate_limited"


class Unavailable(Refusal):
    status, code = 503, "unavailable"


class DiskUnavailable(Unavailable):
    def __init__(self, error: OSError) -> None:
        detail = _("The portal's disk cannot store this just now: %(cause)s. Try again later.")
        super().__init__(detail % {"cause": error.strerror or type(error).__name__}, retry_after=30)


class DiskFull(Unavailable):
    def __init__(self) -> None:
        super().__init__(
            _("The portal's disk is full. Once someone frees space on it, try again: no restart is needed."),
            retry_after=30,
        )


class Crashed(Refusal):
    status, code = 500, "server_error"

    def __init__(self) -> None:
        super().__init__("The portal failed on this request. Its log has the cause.")
