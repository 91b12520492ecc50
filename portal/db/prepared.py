"""Statements of the hottest routes, turned into SQL once. The ORM takes far longer to build one than to run it.

`Select` leans on Django's compiler, which is not public API, so a test holds it to the ORM's own answers.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.query import get_related_populators  # type: ignore[attr-defined]
from django.db.models.signals import post_save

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
        # The proxy, since each thread has a connection of its own.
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


def insert(instance: Model) -> None:
    """`save(force_insert=True)`, for a model with an automatic id and no fields that fill themselves in."""
    database = connections[DEFAULT_DB_ALIAS]
    sql, fields = _insert_for(type(instance))
    values = [field.get_db_prep_save(getattr(instance, field.attname), database) for field in fields]
    [(instance.pk,)] = execute(sql, values)
    instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
    post_save.send(type(instance), instance=instance, created=True, update_fields=None)


def execute(sql: str, parameters: Sequence[Any]) -> list[Any]:
    """PostgreSQL gets the parameters apart from the text, and so plans the statement once for each connection."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    with database.cursor() as cursor:
        if database.vendor == "postgresql":
            from psycopg import Cursor

            cursor.cursor = Cursor(database.connection)
        cursor.execute(sql, parameters)
        return list(cursor.fetchall()) if cursor.description else []


@cache
def _insert_for(model: type[Model]) -> tuple[str, list[Field]]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    places = ", ".join(["%s"] * len(fields))
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES ({places}) RETURNING id', fields
