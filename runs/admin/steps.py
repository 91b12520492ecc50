"""A transcript as a reader takes it in: each tool call with its result, and output in whole blocks."""

import time
from dataclasses import dataclass, field
from datetime import datetime

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from portal.admin import markdown
from portal.text.printed import spelled_out
from runs.models import EntryKind
from runs.selectors.transcripts import Kept

# For all of a page's messages together. Those that come after it are shown as they were written.
_MARKDOWN_CPU_SECONDS = 1.0
_HEADLINE_CHARS = 200


@dataclass
class Step:
    kind: str
    title: str
    text: str
    call: str
    at: datetime
    left_out: int
    results: list["Step"] = field(default_factory=list)
    html: SafeString | None = None

    @property
    def failed(self) -> bool:
        """The runner gives this title to the result of a call that failed."""
        return self.kind == EntryKind.RESULT and self.title == "Failed"

    @property
    def headline(self) -> str:
        return self.title or self.text.lstrip("# \n")[:_HEADLINE_CHARS].partition("\n")[0]


def steps_of(transcript: list[Kept]) -> list[Step]:
    steps: list[Step] = []
    calls: dict[str, Step] = {}
    deadline = time.thread_time() + _MARKDOWN_CPU_SECONDS
    for kept in transcript:
        entry = kept.entry
        title, text = spelled_out(entry.title), spelled_out(entry.text)
        step = Step(entry.kind, title, text, spelled_out(entry.call), entry.created_at, kept.left_out)
        if step.kind == EntryKind.RESULT and step.call in calls and not step.left_out:
            calls[step.call].results.append(step)
        elif steps and step.kind == steps[-1].kind == EntryKind.OUTPUT and not step.left_out:
            steps[-1].text += text
        else:
            steps.append(step)
        if step.kind == EntryKind.TOOL and step.call:
            calls[step.call] = step
        if step.kind == EntryKind.MESSAGE:
            step.html = _formatted(text) if time.thread_time() < deadline else _as_written(text)
    return steps


def _formatted(text: str) -> SafeString:
    # Spelled out again, because Markdown turns `&#x202e;` into the character.
    return mark_safe(spelled_out(markdown.render(text)))


def _as_written(text: str) -> SafeString:
    return format_html('<p class="verbatim">{}</p>', text)
