"""What stops a command or a tool call. Each has the flat JSON shape of the API's own refusals."""

from typing import Any


class Refused(Exception):
    """The portal said no, or the client could not ask it. `detail` says what to do next."""

    def __init__(self, code: str, detail: str, *, status: int = 0, extra: dict[str, Any] | None = None) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.status = status
        self.extra = extra or {}

    def as_json(self) -> dict[str, Any]:
        return {"code": self.code, "detail": self.detail, **self.extra}


class Unreachable(Refused):
    def __init__(self, detail: str) -> None:
        super().__init__("unreachable", detail)
