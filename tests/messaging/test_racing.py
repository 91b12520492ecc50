"""What a request sees after it has waited for another's row lock. SQLite's writers never overlap."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from devtools.servers.portal import eventually
from tests.cast import ok, refused

pytestmark = [pytest.mark.postgresql, pytest.mark.django_db(transaction=True)]


def someone_waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))")
        return cursor.fetchone()


def overtaken(late, first):
    """The answer to `late`, which starts before `first` commits and has to wait for it."""

    def on_its_own_connection():
        try:
            return late()
        finally:
            connection.close()

    with ThreadPoolExecutor() as threads:
        with transaction.atomic():
            ok(first())
            answer = threads.submit(on_its_own_connection)
            eventually(someone_waits_for_a_lock)
        return answer.result()


def test_the_loser_of_two_racing_decisions_is_told_who_decided(owner, boss, manager):
    path = f"confirmations/{manager.ask()['id']}/decide"

    second = overtaken(lambda: boss.post(path, decision="reject"), lambda: owner.post(path, decision="approve"))

    answer = refused(second, 409, "already_decided")
    assert (answer["status"], answer["decided_by"]) == ("approved", "owner")
