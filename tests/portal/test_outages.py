"""What people and agents are told when the disk or the database fails, and what is refused at the start."""

import errno
import fcntl
import sqlite3
from contextlib import contextmanager

import click
import pytest
from django.db import OperationalError, connection

from portal.runtime.manage import load_settings
from tests.admin.desk import Desk
from tests.cast import refused


def full_sqlite():
    error = sqlite3.OperationalError("database or disk is full")
    error.sqlite_errorname = "SQLITE_FULL"
    return error


def full_postgresql():
    from psycopg.errors import DiskFull

    return DiskFull("could not extend file")


@contextmanager
def failing(statement, cause):
    def run(execute, sql, *rest):
        if sql.startswith(statement):
            raise OperationalError(str(cause)) from cause
        return execute(sql, *rest)

    with connection.execute_wrapper(run):
        yield


@pytest.fixture
def desk(owner):
    desk = Desk(owner)
    desk.client.raise_request_exception = False
    return desk


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("cause", "says"),
    [
        (full_sqlite, "disk is full"),
        (full_postgresql, "disk is full"),
        (lambda: sqlite3.OperationalError("database is locked"), "cannot use its database"),
    ],
)
def test_a_decision_that_cannot_be_stored_names_the_cause(owner, manager, desk, cause, says):
    asked = manager.ask()

    with failing('UPDATE "messaging_confirmation"', cause()):
        page = desk.post("messaging_confirmation_decide", asked["id"], decision="approve")
        answer = owner.post(f"confirmations/{asked['id']}/decide", decision="approve")

    assert (page.status_code, says in page.text) == (503, True)
    assert says in refused(answer, 503, "unavailable")["detail"]
    assert owner.decide(asked, "approve")["status"] == "approved"


@pytest.mark.sqlite
def test_a_session_that_cannot_be_saved_names_the_disk_too(manager, desk):
    asked = manager.ask()

    with failing('UPDATE "django_session"', full_sqlite()):
        page = desk.post("messaging_confirmation_decide", asked["id"], decision="neither", feedback="Typed")

    assert (page.status_code, "disk is full" in page.text) == (503, True)


@pytest.mark.sqlite
def test_an_old_sqlite_is_refused_with_the_version_needed(monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")

    with pytest.raises(click.ClickException, match=r"needs SQLite 3\.35 or later.*has 3\.34\.1"):
        load_settings()


@pytest.mark.sqlite
def test_on_macos_an_upload_is_flushed_from_the_drives_cache(writer, monkeypatch):
    commands = []

    def control(descriptor, command):
        commands.append(command)
        raise OSError(errno.ENOTSUP, "Not on this file system")

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)

    assert writer.download(writer.upload()) == b"Hello"
    assert set(commands) == {51}


@pytest.mark.postgresql
def test_a_new_connection_does_not_wait_for_a_lock_for_ever(db):
    fresh = connection.copy()
    try:
        with fresh.cursor() as cursor:
            assert cursor.execute("SHOW lock_timeout").fetchone() == ("20s",)
    finally:
        fresh.close()
