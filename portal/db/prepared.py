"""Reads of the busiest routes, turned into SQL once. The ORM takes far longer to build one than to run it.

This uses Django's compiler and its store of prefetched rows, which are not public API, so tests hold it to the ORM's
own answers.
"""

from collections.abc import Callable, Hashable, Sequence
from datetime import datetime
from functools import cache, partial
from typing import Any, Generic, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.query import ModelIterable, get_related_populators  # type: ignore[attr-defined]

R = TypeVar("R")
Given = str | int | datetime | None


class Slot(Expression):
    """Stands in a filter for a string, an integer or a time that is given when the statement runs."""

    def __init__(self, name: str) -> None:
        super().__init__(output_field=Field())
        self.given_as = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


class Select(Generic[R]):
    """Decorates a function that returns a queryset with `Slot`s. Call it with their values to get the rows.

    The function runs once for each choice of its positional arguments, so it must not read the clock. Prefetches are
    not made, and a row of `values_list` is always a tuple.
    """

    def __init__(self, build: Callable[..., QuerySet[Any, R]]) -> None:
        self._compiled = cache(lambda *choice: _compile(build(*choice)))

    def __call__(self, *choice: Hashable, **values: Given) -> list[R]:
        return self._compiled(*choice)(values)


class AnyRow:
    """The same for `exists()`. Ask it before a query that nearly always finds nothing."""

    def __init__(self, build: Callable[[], QuerySet]) -> None:
        self._first = Select(lambda: build().order_by().values_list("pk")[:1])

    def __call__(self, **values: Given) -> bool:
        return bool(self._first(**values))


def set_prefetched(instance: Model, relation: str, rows: list[Any]) -> None:
    """As `prefetch_related` would have left it, had it found these rows."""
    found = vars(instance).setdefault("_prefetched_objects_cache", {})
    found.pop(relation, None)
    queryset = getattr(instance, relation).get_queryset()
    queryset._result_cache, queryset._prefetch_done = rows, True
    found[relation] = queryset


def _compile(queryset: QuerySet) -> Callable[[dict[str, Given]], list[Any]]:
    # `connection` is a proxy, so this compiler is not tied to the thread that made it.
    compiler: Any = queryset.query.get_compiler(connection=connection)
    try:
        sql, parameters = compiler.as_sql()
    except EmptyResultSet:
        return lambda values: []
    converters = compiler.get_converters([column for column, *_ in compiler.select])
    result_from = _instance_maker(compiler) if queryset._iterable_class is ModelIterable else tuple

    def run(values: dict[str, Given]) -> list[Any]:
        database = connections[DEFAULT_DB_ALIAS]
        adapt = database.ops.adapt_datetimefield_value
        given = {name: adapt(value) if isinstance(value, datetime) else value for name, value in values.items()}
        filled = [given[one.given_as] if isinstance(one, Slot) else one for one in parameters]
        rows = [list(row) for row in execute(sql, filled)]
        for row in rows:
            for place, (steps, column) in converters.items():
                for convert in steps:
                    row[place] = convert(row[place], column, database)
        return [result_from(row) for row in rows]

    return run


def _instance_maker(compiler: Any) -> Callable[[list[Any]], Any]:
    own = compiler.klass_info["select_fields"]
    names = [compiler.select[place][0].target.attname for place in own]
    from_db = partial(compiler.query.model.from_db, DEFAULT_DB_ALIAS, names)
    related = get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)

    def instance_from(row: list[Any]) -> Model:
        instance: Model = from_db(row[own[0] : own[-1] + 1])
        for populator in related:
            populator.populate(row, instance)
        for name, place in compiler.annotation_col_map.items():
            setattr(instance, name, row[place])
        return instance

    return instance_from


def execute(sql: str, parameters: Sequence[Any]) -> list[Any]:
    """PostgreSQL gets the parameters apart from the text, and so plans the statement once for each connection."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    with database.cursor() as cursor:
        if database.vendor == "postgresql":
            from psycopg import Cursor

            cursor.cursor = Cursor(database.connection)
        cursor.execute(sql, parameters)
        return list(cursor.fetchall()) if cursor.description else []
