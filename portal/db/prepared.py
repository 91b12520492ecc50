"""Reads of the busiest routes, turned into SQL once. The ORM takes far longer to build one than to run it.

`Select` uses Django's compiler, which is not public API, so a test holds it to the ORM's own answers.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.query import get_related_populators  # type: ignore[attr-defined]

M = TypeVar("M", bound=Model)


class Slot(Expression):
    """Stands in a filter for a string or an integer that is given when the statement runs."""

    def __init__(self, name: str) -> None:
        super().__init__(output_field=Field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


class Select(Generic[M]):
    """Decorates a function that returns a queryset with `Slot`s. Call it with their values to get the rows.

    It honours filters, ordering, slices, `select_related` and `select_for_update`, but not annotations or prefetches.
    """

    def __init__(self, build: Callable[[], QuerySet[M]]) -> None:
        self._build = build

    def __call__(self, **values: str | int) -> list[M]:
        return self._run(values)

    @cached_property
    def _run(self) -> Callable[[dict[str, str | int]], list[M]]:
        queryset = self._build()
        # `connection` is a proxy, so this compiler is not tied to the thread that made it.
        compiler: Any = queryset.query.get_compiler(connection=connection)
        sql, parameters = compiler.as_sql()
        own = compiler.klass_info["select_fields"]
        names = [compiler.select[place][0].target.attname for place in own]
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        related = get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)

        def instance_from(row: list[Any]) -> M:
            instance = queryset.model.from_db(DEFAULT_DB_ALIAS, names, row[own[0] : own[-1] + 1])
            for populator in related:
                populator.populate(row, instance)
            return instance

        def run(values: dict[str, str | int]) -> list[M]:
            database = connections[DEFAULT_DB_ALIAS]
            filled = [values[one.name] if isinstance(one, Slot) else one for one in parameters]
            rows = [list(row) for row in execute(sql, filled)]
            for row in rows:
                for place, (steps, column) in converters.items():
                    for convert in steps:
                        row[place] = convert(row[place], column, database)
            return [instance_from(row) for row in rows]

        return run


def execute(sql: str, parameters: Sequence[Any]) -> list[Any]:
    """PostgreSQL gets the parameters apart from the text, and so plans the statement once for each connection."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    with database.cursor() as cursor:
        if database.vendor == "postgresql":
            from psycopg import Cursor

            cursor.cursor = Cursor(database.connection)
        cursor.execute(sql, parameters)
        return list(cursor.fetchall()) if cursor.description else []
