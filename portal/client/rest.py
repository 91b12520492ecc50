"""A request to the REST API and its reply, whichever way they travel."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from email.message import Message
from typing import IO, Any, Self
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from portal.client.errors import Refused
from portal.refs import Kind, split

PREFIX = "/api/v1/"
Json = dict[str, Any]

# For help texts. The server decides what it takes.
MEMORY_TYPES = [
    *("stable_preference", "stable_fact", "project_fact", "project_exception", "key_event", "interim_progress"),
    *("explicit_correction", "emerging_pattern", "cross_task_lesson", "domain_lesson", "boundary", "current_state"),
    *("recovery_hint", "tool_gotcha", "workflow_rule", "behaviour_style"),
]

# What each field of a task is once it has been emptied.
EMPTY_TASK_FIELDS: Json = {"description": "", "done_when": "", "assignee": None, "deadline": None}
EMPTY_TASK_FIELDS |= {"depends_on": [], "notify": [], "cites": [], "not_before": None, "paths": []}

_ROUTES = {
    Kind.LETTER: "letters",
    Kind.TASK: "tasks",
    Kind.CONFIRMATION: "confirmations",
    Kind.MEMORY: "memory",
    Kind.FILE: "files",
    Kind.RUN: "runs",
    Kind.SCHEDULE: "schedules",
    Kind.RESERVATION: "reservations",
}


@dataclass(slots=True)
class Request:
    method: str
    target: str
    headers: dict[str, str] = field(default_factory=dict)
    # It can be read again, for a retry.
    body: Iterable[bytes] = ()
    # How long the server may hold the answer back on purpose.
    wait: float = 0

    @classmethod
    def of(cls, method: str, path: str, fields: Mapping[str, Any], *, nulls: bool = False) -> Self:
        """Fields go in the query of a GET and in the body otherwise. A None is left out, unless `nulls`."""
        given = {name: value for name, value in fields.items() if nulls or value is not None}
        request = cls(method, PREFIX + quote(path, errors="replace"), wait=given.get("wait", 0))
        if method != "GET":
            # Unescaped, since the limit is in bytes. A lone surrogate stays an escape, which the server names.
            body = json.dumps(given, ensure_ascii=False).encode(errors="backslashreplace")
            request.headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
            request.body = [body]
        elif given:
            request.target += "?" + urlencode(given, errors="replace")
        return request

    @classmethod
    def upload(cls, path: str, name: str, content: IO[bytes] | bytes, fields: Mapping[str, Any]) -> Self:
        import httpx  # Only here: importing it takes longer than most commands do.

        given = {key: value for key, value in fields.items() if value is not None}
        form = httpx.Request("POST", "/", data=given, files={"file": (name, content)})
        assert isinstance(form.stream, httpx.SyncByteStream)
        return cls("POST", PREFIX + quote(path), dict(form.headers), form.stream)


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    # With lower-case names.
    headers: Mapping[str, str]
    content: bytes

    @property
    def replayed(self) -> bool:
        return "idempotent-replay" in self.headers

    @property
    def filename(self) -> str:
        """A download's name, as its uploader gave it. It is not safe as a path."""
        header = Message()
        header["Content-Disposition"] = self.headers.get("content-disposition", "")
        return header.get_filename("")

    def checked(self) -> Self:
        """The reply itself, unless it is a refusal."""
        if self.status < 300:
            return self
        extra = self._object()
        code, detail = extra.pop("code", "refused"), extra.pop("detail", f"The answer was HTTP {self.status}.")
        raise Refused(code, detail, status=self.status, extra=extra)

    def json(self) -> Json:
        return self.checked()._object()

    def _object(self) -> Json:
        try:
            return dict(json.loads(self.content))
        except (ValueError, TypeError):
            detail = f"The server answered HTTP {self.status}, but not as a portal does. Check PORTAL_URL."
            raise Refused("not_a_portal", detail, status=self.status) from None


def next_query(page: Json) -> dict[str, str] | None:
    """The query of a list's next page. Its host is ignored: behind a proxy it may not be the one that we reach."""
    return dict(parse_qsl(urlsplit(page["next"]).query)) if page.get("next") else None


def path_of(kind: Kind, ref: object, action: str = "") -> str:
    """`letters/12/done` for `12` or `i:12`. A ref is parsed here so that it can never name another route."""
    if kind not in _ROUTES:
        raise Refused("invalid", f"A {kind.noun} cannot be read by its ref. People find it in the admin.")
    try:
        return f"{_ROUTES[kind]}/{kind.parse(ref)}/{action}".removesuffix("/")
    except ValueError as error:
        raise Refused("invalid", str(error)) from None


def kind_of(ref: str) -> Kind:
    """What a ref names. A bare number is a task's."""
    kind, number = split(ref)
    if number is None or kind is Kind.TOKEN:
        detail = "Give a ref: i:12 for a letter, #7 a task, c:3 a confirmation, m:40 memory, f:5 a file."
        raise Refused("invalid", detail)
    return kind or Kind.TASK


def evidence_path(ref: str) -> str:
    return path_of(Kind.MEMORY, ref, "evidence").replace("/", "/candidates/", 1)
