"""A call that a program asks leave to make, and how it is worded for the person who decides."""

import hashlib
import json
import re
from dataclasses import astuple, dataclass

from portal.refs import Kind
from portal.text.shortening import shortened
from runs.invisible import spelled_out
from runs.models import CallKind, Run

_SUBJECT_CHARS = 120


@dataclass(frozen=True, kw_only=True)
class Call:
    """All of it is shown, and an approval is for all of it."""

    kind: str
    title: str
    text: str
    folder: str

    @property
    def is_command(self) -> bool:
        return self.kind == CallKind.COMMAND

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(astuple(self)).encode()).hexdigest()

    @property
    def shown_text(self) -> str:
        """A diff's tabs are its indentation."""
        return spelled_out(self.text, keep="\n" if self.is_command else "\n\t")

    @property
    def length(self) -> int:
        """Of what is shown, at least."""
        return len(self.text) + len(self.folder) + (0 if self.is_command else len(self.title))

    @property
    def lines(self) -> int:
        return self.text.removesuffix("\n").count("\n") + 1

    @property
    def subject(self) -> str:
        words = f"Run: {self.text}" if self.is_command else f"Use: {self.title}"
        return shortened(spelled_out(words[: _SUBJECT_CHARS + 1]), _SUBJECT_CHARS, "… (cut short)")

    def body(self, run: Run, task_id: int | None) -> str:
        """Reads the same as plain text and as Markdown. The call comes last, so that it cannot pose as the facts."""
        task = f", task {Kind.TASK.ref(task_id)}" if task_id else ""
        parts = [f"The agent's program asks for permission, in run {run.ref}{task}."]
        parts.append(f"Folder:\n{_fenced(spelled_out(self.folder))}")
        if not self.is_command:
            parts.append(f"Tool:\n{_fenced(spelled_out(self.title))}")
        length = f", {self.lines} lines" if self.lines > 1 else ""
        parts.append(f"{'Command' if self.is_command else 'Details'}{length}:\n{_fenced(self.shown_text)}")
        return "\n\n".join(parts)


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
