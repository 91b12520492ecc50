"""Tells a program's output from what someone wrote. The client uses this too, so it imports no Django."""

import re

_FRAME = re.compile(
    r"""
      File\ "[^"]+",\ line\ \d+                       # Python
    | at\ (?!\d).*(?::\d+\)?|\(Native\ Method\)|:line\ \d+)$   # JavaScript, the JVM, .NET, Rust
    | \#\d+\ +(?:0x[0-9a-f]+|\S+\(\d+\):)             # gdb, PHP
    | \S+\.go:\d+(?:\ \+0x[0-9a-f]+)?$ | (?:from\ )?\S+\.rb:\d+:in\b
    """,
    re.VERBOSE,
)
_TRACE_HEAD = re.compile(
    r"Traceback \(most recent call last\):$|goroutine \d+ \[|Exception in thread |stack backtrace:"
)
_LOG_LINE = re.compile(
    r"""
      \[?(?:\d{4}[-/]\d\d[-/]\d\d[T\ ]|[A-Z][a-z]{2}\ +\d+\ )?\d\d:\d\d:\d\d
    | npm\ (?:ERR!|WARN|error) | [EWI]\d{4}\ \d\d: | (?:time|ts|level)=\S
    | \S+\ \S+\ \S+\ \[\d\d/\w{3}/\d{4} | \{.*"(?:level|severity)":
    """,
    re.VERBOSE,
)
# People begin a rule with a log's levels too, and mostly with the first three.
_LEVEL = re.compile(
    r"\[?(?:(?P<stress>CRITICAL|WARNING|NOTICE)|TRACE|DEBUG|INFO|WARN|ERROR|FATAL)\b"
    r"(?P<label>(?: [A-Z]+)?(?: ?#?\d{1,2})?(?:[\]:!]+ |：| [-–—] ))?[ *_]*"
)
_INSTRUCTION = re.compile(
    r"(?:never|always|do not|don['’]t|avoid|use|run|keep|ask|prefer|only|make sure|you must)\b"
    r"|(?:никогда|всегда|нельзя)\b|不要|禁止|必须|务必|切勿",
    re.IGNORECASE,
)
_OBLIGATION = re.compile(r"\b(?:never|always|must|should|do not|don['’]t|никогда|всегда|нельзя)\b|不要|必须", re.I)
_EVENT = re.compile(
    r"\b(?:failed|failure|refused|denied|lost|timed out|timeout|retrying|exceeded|unable|could not|cannot|not found"
    r"|crashed|died|killed|down|full|low|out of|unreachable|deprecated|skipping|exiting)\b"
    r"|\d(?:%|ms\b)|\d\d:\d\d:\d\d|\w=\S|\[\d+\]|не удалось|失败|超时",
    re.IGNORECASE,
)
_LOG_LINES = 3


def is_raw_output(text: str) -> bool:
    """A note may quote a line or two of output. It is raw when a trace is pasted, or log lines are most of it."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    trace = sum(bool(_FRAME.match(line) or _TRACE_HEAD.match(line)) for line in lines)
    logged = sum(map(_is_logged, lines))
    return trace >= 2 or (logged >= _LOG_LINES and logged * 2 > len(lines))


def _is_logged(line: str) -> bool:
    if not (level := _LEVEL.match(line)):
        return bool(_LOG_LINE.match(line))
    said = line[level.end() :]
    if _INSTRUCTION.match(said):
        return False
    if not level["stress"]:
        return not (_OBLIGATION.search(said) and said.endswith((".", "。")))
    return not (_OBLIGATION.search(said) or (level["label"] and not _EVENT.search(said)))
