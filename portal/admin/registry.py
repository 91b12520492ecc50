"""What each app adds to the admin's shared pages. An app fills these in its `plugins.py`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.db.models import Expression, Model, Q, QuerySet
from django.urls import reverse

from portal.actors import Actor
from portal.refs import Kind

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

    from portal.admin.periods import Window


@dataclass(frozen=True, kw_only=True)
class Link:
    """An entry in the sidebar. Those with an `order` under 100 are daily work, and the rest are set-up."""

    title: "StrOrPromise"
    icon: str  # The name of a Material Symbol.
    url_name: str
    order: int
    superusers_only: bool = False
    covers: tuple[str, ...] = ()  # It is marked on the pages whose path begins with one of these, as on its own.


@dataclass(frozen=True, kw_only=True)
class Source:
    """One kind of item in "Needs you".

    `template` is the inside of a card and gets the object as `item`. It must make no query: load what it needs with
    `select_related` in `waiting`, or for all the items at once in `prepare`. The key `a` focuses the card's button
    with `data-key="a"`, and so on; `o` follows its `data-key="o"` link.
    """

    name: str
    waiting: Callable[[Actor], QuerySet]
    template: str
    label: "StrOrPromise" = ""  # The kind's name in the filter and the compact view. Without one, `name` is shown.
    headline: Callable[[Any], object] = str  # An item in one line. It must make no query either.
    project: str | Expression | None = None  # The field with the id of an item's project, for the filter.
    since: str = "created_at"  # The field or annotation that says since when an item has waited.
    prepare: Callable[[list[Any]], object] | None = None
    prepare_for: Callable[[Actor, list[Any]], object] | None = None  # For what depends on who reads it.
    bulk: tuple["StrOrPromise", str] | None = None  # The title and URL name of a page that clears several at once.
    # By id, what became of these items, which no longer wait. An open page says it on their cards.
    endings: Callable[[Actor, list[int]], dict[int, str]] | None = None


@dataclass(frozen=True, kw_only=True)
class Urgency:
    """A reason for an item to come first in "Needs you". `when` gives its condition for each source, by name."""

    why: "StrOrPromise"
    when: Mapping[str, Callable[[], Q]]


@dataclass(frozen=True, kw_only=True)
class Panel:
    """A card in Activity. `template` gets what `load` returns as `panel`, and the period as `window`."""

    order: int
    template: str
    load: Callable[["Window"], dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Section:
    """A part of a task's, role's or project's page. `template` gets what `load` returns as `section`, and `item`."""

    model: type[Model]
    template: str
    load: Callable[[Actor, Any], dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Wait:
    """The audit verbs with which an object of this kind begins to wait for a person, and those that end its wait."""

    kind: Kind
    begins: tuple[str, ...]
    ends: tuple[str, ...]


@dataclass(frozen=True)
class Title:
    """What the audit trail shows beside a ref: this field or expression, of the rows that a person may see."""

    visible: Callable[[Actor], QuerySet]
    text: str | Expression


sidebar: list[Link] = []
panels: list[Panel] = []
sections: list[Section] = []
# Shown above the button that archives a role or a project.
archive_warnings: list[Section] = []
waits: list[Wait] = []
needs_you: list[Source] = []
urgencies: list[Urgency] = []
# Given urgent items of every kind, each pairs those that it knows with the ref or address of what waits on them.
held_up_by: list[Callable[[Actor, list[Any]], Iterable[tuple[Any, str]]]] = []
# The name of a URL that takes the object's id.
ref_pages: dict[Kind, str] = {}
ref_titles: dict[Kind, Title] = {}
# For the address book: a label, and how many such things each of these role ids has. One query each.
role_counts: list[tuple["StrOrPromise", Callable[[list[int]], dict[int, int]]]] = []
# For a project's settings: the fields that it may require of a report, and their labels.
report_fields: dict[str, "StrOrPromise"] = {}
# For the audit trail: the labels of a detail's values, by the detail's name and the value.
detail_labels: dict[tuple[str, str], "StrOrPromise"] = {}


def ref_url(kind: Kind | None, pk: int | None) -> str | None:
    return reverse(ref_pages[kind], args=[pk]) if kind and kind in ref_pages else None
