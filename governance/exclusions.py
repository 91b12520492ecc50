"""What is never kept. A refusal names the field and the kind, and never repeats the text."""

import re

from django.utils.translation import gettext as _

from governance.credentials import find_credential
from governance.errors import NotMemory, SecretDetected
from portal import limits
from portal.errors import Invalid
from portal.text.checks import require_line, require_text

_FRAME = re.compile(
    r"""
      File\ "[^"]+",\ line\ \d+                       # Python
    | at\ .*(?::\d+\)?|\(Native\ Method\)|:line\ \d+)$   # JavaScript, the JVM, .NET, Rust
    | \#\d+\ +(?:0x[0-9a-f]+|\S+\(\d+\):)             # gdb, PHP
    | \S+\.go:\d+(?:\ \+0x[0-9a-f]+)?$ | (?:from\ )?\S+\.rb:\d+:in\b
    """,
    re.VERBOSE,
)
_TRACE_HEAD = re.compile(
    r"Traceback \(most recent call last\):$|goroutine \d+ \[|Exception in thread |stack backtrace:"
)
_LEVEL = r"(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|FATAL|CRITICAL)"
_LOG_LINE = re.compile(
    rf"""
      \[?(?:\d{{4}}[-/]\d\d[-/]\d\d[T\ ]|[A-Z][a-z]{{2}}\ +\d+\ )?\d\d:\d\d:\d\d
    | \[?{_LEVEL}\b | npm\ (?:ERR!|WARN|error) | [EWI]\d{{4}}\ \d\d: | (?:time|ts|level)=\S
    | \S+\ \S+\ \S+\ \[\d\d/\w{{3}}/\d{{4}} | \{{.*"(?:level|severity)":
    """,
    re.VERBOSE,
)
_LOG_LINES = 3


def require_keepable(field: str, text: str) -> None:
    """For the text of an entry, a candidate or a piece of evidence."""
    require_text(
        field, text, limit=limits.MEMORY_CHARS, advice=_("Keep the conclusion, and attach the rest to a task.")
    )
    require_no_secret(field, text)
    if not any(map(str.isalnum, text)):
        raise Invalid.field(field, _("Say it in words."))
    if _is_raw_output(text):
        raise NotMemory(
            _("Raw logs and stack traces are not kept. Say what went wrong and what fixed it, and attach the log."),
            field=field,
        )


def require_remark(field: str, text: str) -> None:
    require_text(field, text, limit=limits.MEMORY_CHARS, blank=True)
    require_no_secret(field, text)


def require_label(field: str, text: str, *, blank: bool = True) -> None:
    require_line(field, text, limit=limits.LINE_CHARS, blank=blank)
    # First, so that a key pasted here is called a secret and not merely too long.
    require_no_secret(field, text)
    require_line(field, text, limit=limits.NAME_CHARS, blank=blank)


def require_no_secret(field: str, text: str) -> None:
    if text and (kind := find_credential(text)):
        detail = _(
            "`%(field)s` seems to hold a secret (%(kind)s), so nothing was kept. "
            "Say where the secret is found, such as the name of its variable, and leave its value out."
        )
        raise SecretDetected(detail % {"field": field, "kind": kind}, field=field)


def _is_raw_output(text: str) -> bool:
    """A note may quote a line or two of output. It is raw when a trace is pasted, or log lines are most of it."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    trace = sum(bool(_FRAME.match(line) or _TRACE_HEAD.match(line)) for line in lines)
    logged = sum(bool(_LOG_LINE.match(line)) for line in lines)
    return trace >= 2 or (logged >= _LOG_LINES and logged * 2 > len(lines))
