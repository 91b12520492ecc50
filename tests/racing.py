"""Requests that overlap an open transaction, on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor

from django.db import connection, transaction

from devtools.servers.portal import eventually
from tests.cast import ok


def waiting_for_me():
    """How many other connections wait for a lock that this one holds."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        )
        return cursor.fetchone()[0]


def on_its_own_connection(call):
    try:
        return call()
    finally:
        connection.close()


def overtaken(late, first):
    """The answer to `late`, which starts before `first` commits and has to wait for it."""
    with ThreadPoolExecutor() as threads:
        with transaction.atomic():
            ok(first())
            answer = threads.submit(on_its_own_connection, late)
            eventually(waiting_for_me)
        return answer.result()
