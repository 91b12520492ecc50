"""The last id that each table gave out. It can be above every row that is left, and must not be given out again."""

from typing import Any

from django.db import connection

_READ = {
    "sqlite": "SELECT max(seq) FROM sqlite_sequence WHERE name = %s",
    "postgresql": "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))",
}


def last_id(model: Any) -> int:
    if model._meta.auto_field is None:
        return 0
    with connection.cursor() as cursor:
        cursor.execute(_READ[connection.vendor], [model._meta.db_table])
        return int(cursor.fetchone()[0] or 0)


def continue_after(model: Any, last: int) -> None:
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last])
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence(name, seq) VALUES (%s, %s)", [table, last])
