"""Removing a text from every table that it was copied to, and then from the database's own files.

Every column of prose is searched, in any app, so that a new one is not forgotten.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

from django.apps import apps
from django.contrib.sessions.models import Session
from django.db import OperationalError, connection, transaction
from django.db.models import CharField, JSONField, Max, Model, Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from portal import limits
from portal.actors import Actor
from portal.db.encrypted import EncryptedTextField
from portal.errors import Unavailable
from portal.extensions import ExtensionPoint
from portal.models import IdempotencyKey, Project
from portal.selectors.book import responsible_for
from portal.text.redacting import Redactor

# Nobody wrote these: they repeat what the portal answered or sent.
_ECHOES = {"idempotencykey", "notification", "transcriptentry"}
# Things are found and reached by these.
_NOT_PROSE = {
    *("about", "actor", "address", "cron", "events", "key", "lineage"),
    *("masked_url", "path", "ref", "secret", "topic", "url"),
}
_PROBES_AT_ONCE = 50
_STEPS_TO_A_PROJECT = 3
_READERS_WAITED_FOR_MS = 2000


@ExtensionPoint
def text_erased(*, actor: Actor, row: Model) -> None:
    """This row no longer says what it did, so whatever rests on its wording must not go on."""


class Sweep:
    """Making one reads the tables, which is slow and stops no writer. `apply` belongs in a transaction.

    It stays within the projects that the person answers for. `written` applies to what someone wrote, and `echoed`
    to the portal's own copies.
    """

    def __init__(self, actor: Actor, *, written: Redactor, echoed: Redactor) -> None:
        self._actor, self._written, self._echoed = actor, written, echoed
        self._found: dict[type[Model], Q] = {}
        for model in _prose_columns():
            last = model._base_manager.aggregate(last=Max("pk"))["last"]
            found = Q(pk__in=[row.pk for row in self._redacted(model, Q())])
            # And whatever is added in the meantime.
            self._found[model] = Q() if last is None else found | Q(pk__gt=last)

    def apply(self) -> int:
        """Returns how many rows changed. Saving a row also indexes it afresh."""
        changed: list[Model] = []
        for model, found in self._found.items():
            for row in list(self._redacted(model, found, lock=True)):
                row.save(update_fields=_prose_columns()[model])
                changed.append(row)
        for row in changed:  # Only now, so that nothing which follows from it copies the text again.
            text_erased(actor=self._actor, row=row)
        for session in Session.objects.all():  # Long messages wait there, as the first release's refused forms did.
            held = session.get_decoded()
            if (redacted := self._echoed.redact(held)) != held:
                Session.objects.save(session.session_key, redacted, session.expire_date)
        return len(changed)

    def _redacted(self, model: type[Model], among: Q, *, lock: bool = False) -> Iterator[Model]:
        redactor = self._echoed if model._meta.model_name in _ECHOES else self._written
        columns = _prose_columns()[model]
        rows = self._within_reach(model).filter(among)
        texts = rows.alias(**{f"{name}_as_text": Cast(name, TextField()) for name in columns})
        suspects: set[int] = set()
        for start in range(0, len(redactor.probes), _PROBES_AT_ONCE):
            probes = redactor.probes[start : start + _PROBES_AT_ONCE]
            has_one = [(f"{name}_as_text__icontains", probe) for name in columns for probe in probes]
            suspects.update(texts.filter(Q(*has_one, _connector=Q.OR)).values_list("pk", flat=True))
        ids, source = sorted(suspects), rows.select_for_update(of=["self"], no_key=True) if lock else rows
        for start in range(0, len(ids), limits.DEFAULT_PAGE):
            for row in source.filter(pk__in=ids[start : start + limits.DEFAULT_PAGE]):
                before = {name: getattr(row, name) for name in columns}
                if (after := {name: redactor.redact(value) for name, value in before.items()}) != before:
                    vars(row).update({name: _fitted(model, name, value) for name, value in after.items()})
                    yield row

    def _within_reach(self, model: type[Model]) -> QuerySet[Any]:
        theirs = responsible_for(self._actor, *_ways_to_a_project(model))
        return model._base_manager.filter(theirs | Q(token__role=None) if model is IdempotencyKey else theirs)


def _fitted(model: type[Model], name: str, value: Any) -> Any:
    """The mark may be longer than the text was."""
    return value[:most] if (most := getattr(model._meta.get_field(name), "max_length", None)) and value else value


def purge_files() -> None:
    """Call it last in the transaction that erased something. A database keeps old bytes until it is told otherwise."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            # FTS5 only notes a deletion, and keeps the words until it merges its segments.
            cursor.execute("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE % USING fts5(%'")
            for [table] in cursor.fetchall():
                cursor.execute(f'INSERT INTO "{table}"("{table}") VALUES (\'optimize\')')
    transaction.on_commit(_vacuum)


def _vacuum() -> None:
    try:
        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                cursor.execute("VACUUM (ANALYZE)")  # The planner's statistics hold samples of each column.
                return
            cursor.execute("VACUUM")
            if not _empty_the_log(cursor):
                raise OperationalError(_("something is still reading it, such as a backup"))
    except OperationalError as error:
        detail = _("The text is erased, but the database's file may still hold it: %(cause)s. Erase it again.")
        raise Unavailable(detail % {"cause": error}, retry_after=30) from error


def _empty_the_log(cursor: Any) -> bool:
    """It waits for readers, and writers wait for it, so it gives up long before they would."""
    [usual] = cursor.execute("PRAGMA busy_timeout").fetchone()
    cursor.execute(f"PRAGMA busy_timeout = {_READERS_WAITED_FOR_MS}")
    try:
        busy, *_pages = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not busy
    finally:
        cursor.execute(f"PRAGMA busy_timeout = {usual}")


@cache
def _prose_columns() -> dict[type[Model], list[str]]:
    models = [model for model in apps.get_models() if not model._meta.proxy and _ways_to_a_project(model)]
    columns = {model: [field.name for field in model._meta.concrete_fields if _is_prose(field)] for model in models}
    return {model: names for model, names in columns.items() if names}


def _is_prose(field: Any) -> bool:
    if isinstance(field, EncryptedTextField):
        return False
    is_line = field.name == "slug" or (isinstance(field, CharField) and (field.max_length or 0) >= limits.LINE_CHARS)
    return (is_line or isinstance(field, TextField | JSONField)) and not field.unique and field.name not in _NOT_PROSE


@cache
def _ways_to_a_project(model: type[Model]) -> list[str]:
    """The shortest chains of foreign keys."""
    reached: list[tuple[list[str], Any]] = [([], model)]
    for _step in range(_STEPS_TO_A_PROJECT + 1):
        if ways := ["__".join(names) or "pk" for names, end in reached if end is Project]:
            return ways
        reached = [
            ([*names, field.name], field.related_model)
            for names, end in reached
            for field in end._meta.concrete_fields
            if field.is_relation
        ]
    return []
