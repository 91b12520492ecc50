"""How much of a change's diff one page shows, and where the rest is."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from django import forms

from messaging.storage import open_content
from portal import limits
from portal.errors import Unavailable
from tasks.diffs.comparing import between
from tasks.diffs.files import FileDiff, count_files, files_of
from tasks.diffs.lines import Line, lines_of
from tasks.models import Report, ReportKind, Task

PAGE_FILES, PAGE_LINES, PAGE_BYTES = 100, 2_000, 200_000
# Among others, a file gets this part of a page, so that a generated one does not crowd them out.
_SHARE = 5
_COMPARED_FILES, _COMPARED_BYTES = 5_000, 1_000_000


class PartForm(forms.Form):
    """Places are counted in bytes of the diff."""

    attempt = forms.IntegerField(required=False)
    files_from = forms.IntegerField(min_value=0, max_value=limits.FILE_BYTES, required=False)
    lines_from = forms.IntegerField(min_value=0, max_value=limits.FILE_BYTES, required=False)


@dataclass
class Shown:
    file: FileDiff
    lines: list[Line] = field(default_factory=list)
    # Where the lines that are left out start.
    rest: int | None = None
    # Against an earlier attempt: `compared`, `whole`, `added` or `dropped`.
    since: str = ""


class _Page:
    def __init__(self) -> None:
        self.lines, self.bytes = PAGE_LINES, PAGE_BYTES

    @property
    def is_full(self) -> bool:
        return self.lines <= 0 or self.bytes <= 0

    def show(self, file: FileDiff, *, start: int = 0, share: int = _SHARE, since: str = "") -> Shown:
        most_lines = 0 if self.is_full else PAGE_LINES // share
        lines, end = lines_of(file, start, most_lines=most_lines, most_bytes=PAGE_BYTES // share)
        return Shown(file, self.take(lines), end if end < file.end else None, since)

    def take(self, lines: list[Line]) -> list[Line]:
        self.lines, self.bytes = self.lines - len(lines), self.bytes - sum(len(line.text) for line in lines)
        return lines


def completions(task: Task) -> list[Report]:
    """Newest first."""
    return [report for report in task.reports.all() if report.kind == ReportKind.COMPLETION][::-1]


def of_latest(task: Task) -> dict[str, Any] | None:
    report = next(iter(completions(task)), None)
    try:
        return part_of(task, report) if report and report.change else None
    except Unavailable as outage:  # The rest of the task's page needs no files.
        return {"report": report, "outage": outage.detail}


def part_of(
    task: Task, report: Report, *, files_from: int | None = None, lines_from: int | None = None
) -> dict[str, Any]:
    content = _content(report)
    if content is None:
        return {"report": report, "is_lost": True}
    page, part = _Page(), {"report": report, "count": count_files(content)}
    if lines_from is not None:
        one = islice(files_of(content, lines_from), 1)
        return part | {"files": [page.show(file, start=lines_from, share=1) for file in one], "is_part": True}
    files, following = _fitting(page.show(file) for file in files_of(content, files_from or 0))
    return part | {
        "files": files,
        "more_files": following and following.start,
        "is_part": bool(files_from),
        "since": None if files_from else _since_earlier(task, report, content),
    }


def _content(report: Report) -> bytes | None:
    change = report.change
    if not (change and change.diff_sha256):
        return b""
    if (stored := open_content(change.diff_sha256)) is None:
        return None
    with stored:
        return bytes(stored.read())


def _since_earlier(task: Task, report: Report, content: bytes) -> dict[str, Any] | None:
    earlier = next((one for one in completions(task) if one.attempt < report.attempt and one.change), None)
    if earlier is None:
        return None
    before = _content(earlier)
    if before is None or max(count_files(before), count_files(content)) > _COMPARED_FILES:
        return {"attempt": earlier.attempt, "is_unknown": True}
    files, following = _fitting(_differences(files_of(before), files_of(content)))
    return {"attempt": earlier.attempt, "files": files, "has_more": following is not None}


def _fitting(files: Iterable[Shown]) -> tuple[list[Shown], FileDiff | None]:
    """Those for one page, and the next. Names count too, since each may be as long as many lines."""
    fitting: list[Shown] = []
    headers = 0
    for shown in files:
        if len(fitting) == PAGE_FILES or headers > PAGE_BYTES:
            return fitting, shown.file
        fitting.append(shown)
        headers += shown.file.body - shown.file.start
    return fitting, None


def _differences(earlier: Iterable[FileDiff], later: Iterable[FileDiff]) -> Iterator[Shown]:
    # A file that becomes a link is deleted and made anew, under one name.
    page, left = _Page(), {(file.name, file.is_deleted): file for file in earlier}
    compared = 0
    for file in later:
        before = left.pop((file.name, file.is_deleted), None)
        if before is None:
            yield page.show(file, since="added")
        elif not file.is_same_as(before):
            compared += min(file.end - file.start, PAGE_BYTES)
            lines = [] if page.is_full or compared > _COMPARED_BYTES else between(before, file)
            yield Shown(file, page.take(lines), since="compared") if lines else _named(file, since="whole")
    yield from (Shown(file, since="dropped") for file in left.values())


def _named(file: FileDiff, *, since: str) -> Shown:
    """Its lines would only repeat those of the whole change, so it links to them."""
    return Shown(file, rest=file.body if file.body < file.end else None, since=since)
