"""The front matter and headings that memory-governor looks for in a target marked `structured = true`."""

import re
import tomllib
from dataclasses import dataclass
from datetime import UTC, datetime

from portal.client.memory_files.block import newline_of
from portal.client.rest import Json

MARK = "# `portal memory pull` keeps updated_at and buffer_status current while this line is here."
_HEADER = re.compile(r"(\s*\+\+\+[ \t]*(?:\r\n|\n|\r))(.*?)(?<=[\r\n])\+\+\+[ \t]*(?![^\r\n])", re.DOTALL)
_OTHER_HEADER = re.compile(r"\s*(?:---\s+[\w-]+ *:|\+\+\+)")


class OwnFrontMatter(Exception):
    """The file's front matter cannot be completed without changing what its owner wrote."""


@dataclass(frozen=True)
class Section:
    memory_class: str
    title: str
    boundaries: bool | None = None

    def takes(self, entry: Json) -> bool:
        return self.boundaries in (None, entry["type"] == "boundary")


_SECTIONS = [
    Section("reusable_lessons", "Lessons"),
    Section("proactive_state", "Current Task State", boundaries=False),
    Section("proactive_state", "Durable Boundaries", boundaries=True),
    Section("working_buffer", "Breadcrumbs"),
]


@dataclass(frozen=True)
class Schema:
    memory_class: str
    is_slice: bool

    @property
    def sections(self) -> list[Section]:
        return [section for section in _SECTIONS if section.memory_class == self.memory_class]

    def headed(self, text: str, *, has_entries: bool, changed: bool) -> str:
        """The text with the keys that it lacks. No value that someone else wrote is changed."""
        newline, wanted = newline_of(text), self._keys(has_entries=has_entries)
        lines = {key: f'{key} = "{value}"' for key, value in wanted.items()}
        if not (header := _HEADER.match(text)):
            if _OTHER_HEADER.match(text):
                raise OwnFrontMatter("its front matter is not TOML between two lines of +++.")
            return newline.join(["+++", MARK, *lines.values(), "+++", "", text])
        body = header[2]
        try:
            present = tomllib.loads(body.replace(newline, "\n"))
        except (ValueError, RecursionError):
            raise OwnFrontMatter("its front matter is not valid TOML.") from None
        if present.get("target_class", self.memory_class) != self.memory_class:
            raise OwnFrontMatter(f"its `target_class` is not {self.memory_class}.")
        if changed and MARK in body:
            for key in lines.keys() & {"updated_at", "buffer_status"}:
                body = re.sub(rf'(?<![^\r\n]){key} = "[\w:-]*"', lines[key], body, count=1)
        # At the top, since below a [table] a key would belong to it.
        missing = "".join(line + newline for key, line in lines.items() if key not in present)
        return header[1] + missing + body + text[header.end(2) :]

    def _keys(self, *, has_entries: bool) -> dict[str, str]:
        """None holds an agent's words: front matter could not say whose they are."""
        own = {
            "reusable_lessons": {"scope": "project"},
            "proactive_state": {"state_mode": "split-slice" if self.is_slice else "combined"}
            | dict.fromkeys(["current_objective", "current_blocker", "next_move"], ""),
            "working_buffer": {"task_ref": "", "buffer_status": "active" if has_entries else "cleared"},
        }
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        common = {"target_class": self.memory_class, "schema_version": "0.1", "updated_at": now}
        return common | own.get(self.memory_class, {})
