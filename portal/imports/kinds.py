"""What a kind of import is given, and what it says in return."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from django.utils.translation import gettext as _

from portal import limits
from portal.errors import Invalid, Refusal

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

Action = Literal["created", "updated", "unchanged"]
_PROBLEMS_IN_DETAIL = 3


class Row(NamedTuple):
    """Of a table."""

    where: str
    cells: list[str]
    # Why a cell cannot be read as text, by column.
    flaws: dict[int, str] = {}


class Source(NamedTuple):
    """One uploaded file."""

    name: str
    content: bytes


class Change(NamedTuple):
    action: Action
    what: str
    detail: str
    quantity: int


class Column(NamedTuple):
    """A table's header as it is written, and the field that its cells fill."""

    header: str
    became: str


@dataclass
class Report:
    kind: str
    dry_run: bool
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)

    def add(self, action: Action, what: str, detail: str = "", *, quantity: int = 1) -> None:
        self.changes.append(Change(action, what, detail, quantity))

    @property
    def totals(self) -> dict[str, int]:
        counted = Counter({"created": 0, "updated": 0, "unchanged": 0})
        for change in self.changes:
            counted[change.action] += change.quantity
        return dict(counted)


class Problems:
    """Gathers what is wrong, so that one attempt names every row to mend."""

    def __init__(self) -> None:
        self._found: list[dict[str, str]] = []

    def add(self, where: str, cause: str) -> None:
        # A cause may quote the file, and JSON can spell a character that an answer cannot hold.
        self._found.append({"where": where, "cause": cause.encode(errors="replace").decode()})
        if len(self._found) == limits.IMPORT_PROBLEMS:
            self.refuse_if_any()

    @contextmanager
    def at(self, where: str) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.add(where, refusal.detail)

    def refuse_if_any(self) -> None:
        if not self._found:
            return
        parts = [_("Nothing was imported.")]
        parts += [f"{one['where']}: {one['cause']}" for one in self._found[:_PROBLEMS_IN_DETAIL]]
        if len(self._found) > _PROBLEMS_IN_DETAIL:
            parts.append(_("There are more problems."))
        raise Invalid(" ".join(parts), problems=self._found)


@dataclass(frozen=True, kw_only=True)
class ImportKind:
    """`read` turns files into rows and makes no query. `apply` stores them, given actor, project, rows and report."""

    name: str
    label: "StrOrPromise"
    into_project: bool
    # It may add notes for the person to the list.
    read: Callable[[Sequence[Source], tzinfo | None, list[str]], Sequence[Any]]
    apply: Callable[..., None]


KINDS: dict[str, ImportKind] = {}


def register(kind: ImportKind) -> None:
    KINDS[kind.name] = kind


def quoted(value: object) -> str:
    """A value from a file, short enough for a message."""
    text = str(value)
    return f"“{text}”" if len(text) <= limits.SLUG_CHARS else f"“{text[: limits.SLUG_CHARS]}…”"
