"""An import is read first, outside any transaction, and then accepted whole or not at all."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from portal import limits
from portal.actors import Actor
from portal.db.follow_ups import follow_up
from portal.db.transactions import take_advisory_lock, write_transaction
from portal.errors import Invalid
from portal.imports.archives import too_large
from portal.imports.book import Entry, read_book
from portal.imports.kinds import KINDS, ImportKind, Problems, Report, Source, quoted
from portal.models import Project
from portal.selectors.addresses import resolve_project
from portal.selectors.book import projects_visible_to
from portal.services import audit
from portal.services.changes import apply_changes
from portal.services.projects import add_projects, address_taken, draft_project, lock_addresses, require_sound
from portal.text.spelling import fold

# Room for the form's other fields and the headers of each part.
UPLOAD_BYTES = limits.IMPORT_BYTES + 256 * 1024


@dataclass(frozen=True)
class Reading:
    kind: ImportKind
    project: str
    rows: Sequence[Any]
    notes: list[str]
    digest: str


def read_upload(*, kind: str, files: Sequence[UploadedFile], project: str = "", timezone: str = "") -> Reading:
    if kind not in KINDS:
        raise Invalid.field("kind", _("Choose one of: %(kinds)s.") % {"kinds": ", ".join(KINDS)})
    chosen = KINDS[kind]
    if chosen.into_project and not project:
        raise Invalid.field("project", _("Say which project these belong to."))
    if project and not chosen.into_project:
        raise Invalid.field("project", _("This kind of import does not go into one project. Leave the project out."))
    if sum(file.size or 0 for file in files) > limits.IMPORT_BYTES:
        raise too_large()
    sources = [Source(file.name or "", file.read()) for file in files]
    hashes = [(source.name, hashlib.sha256(source.content).hexdigest()) for source in sources]
    notes: list[str] = []
    rows = chosen.read(sources, _zone(timezone), notes)
    return Reading(chosen, project, rows, notes, digest=repr([kind, project, timezone, hashes]))


@write_transaction
def run_import(*, actor: Actor, reading: Reading, dry_run: bool = False) -> Report:
    """A dry run makes the same checks and takes back what they needed, so it refuses whatever the import would."""
    actor.require_person()
    take_advisory_lock("import")
    project = resolve_project(actor, reading.project) if reading.project else None
    report = Report(reading.kind.name, dry_run, notes=list(reading.notes))
    reading.kind.apply(actor=actor, project=project, rows=reading.rows, report=report)
    if dry_run:
        transaction.set_rollback(True)
    return report


def _zone(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError, ImportError, TypeError):
        cause = _("%(name)s is not a time zone. One looks like Europe/Berlin.")
        raise Invalid.field("timezone", cause % {"name": quoted(name)}) from None


def _store_book(*, actor: Actor, project: None, rows: Sequence[Entry], report: Report) -> None:
    """An empty cell says nothing, so it never erases what the portal knows."""
    known = projects_visible_to(actor).in_bulk([fold(entry.address) for entry in rows], field_name="key")
    report.columns = list(dict.fromkeys(column for entry in rows for column in entry.columns))
    taken = set(lock_addresses([entry.address for entry in rows]))
    problems = Problems()
    drafts: list[Project] = []
    edits: list[tuple[Project, dict[str, Any]]] = []
    for entry in rows:
        present = known.get(fold(entry.address))
        given = {"qualified": entry.qualified, "description": entry.description}
        news: dict[str, Any] = {name: new for name, new in given.items() if new and new != getattr(present, name, "")}
        with problems.at(entry.where):
            if present is None:
                drafts.append(draft_project(entry.address, **news))
                if entry.address in taken:
                    raise address_taken(entry.address)
                report.add("created", entry.address, " · ".join(news.values()))
            elif news:
                told = [f"{getattr(present, name) or '—'} → {new}" for name, new in news.items()]
                apply_changes(present, news)
                require_sound(present)
                edits.append((present, news))
                report.add("updated", present.address, " · ".join(told))
            else:
                report.add("unchanged", present.address)
    problems.refuse_if_any()
    if not report.dry_run:
        add_projects(actor, drafts)
        # Made later, an edit could undo one that came after it.
        for edited, news in edits:
            edited.save(update_fields=news)
        _record_edits(actor, [(edited.ref, edited.pk, news) for edited, news in edits])


@follow_up("record the edits of imported projects", weight=lambda edit: 0.2)
def _record_edits(actor: Actor, edits: Sequence[tuple[str, int, dict[str, Any]]]) -> None:
    for ref, project_id, news in edits:
        audit.record(actor=actor, verb="changed", subject=audit.Named(ref, project_id), **news)


BOOK = ImportKind(
    name="book",
    label=gettext_lazy("An address book: a table in a Markdown, CSV or XLSX file"),
    into_project=False,
    read=read_book,
    apply=_store_book,
)
