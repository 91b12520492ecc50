"""A migrated database, made once, so that a test's portal need not migrate its own."""

import shutil
from contextlib import closing
from functools import cache

import psycopg
from django.conf import settings

from devtools.servers.portal import Portal
from devtools.servers.stores import new_database


def _migrate(**variables):
    with closing(Portal(**variables)) as portal:
        portal.manage("migrate")


@cache
def _migrated_files():
    _migrate(PORTAL_HOME=str(home := settings.PORTAL_HOME / "migrated"))
    return list(home.glob("portal.sqlite3*"))


@cache
def _migrated_database(server):
    _migrate(PORTAL_DATABASE_URL=(url := new_database(f"{server}/postgres")))
    return url.rpartition("/")[2]


def with_tables(portal):
    """Give the database to a portal that has not started yet."""
    if url := portal.environment.get("PORTAL_DATABASE_URL"):
        server, _, name = url.rpartition("/")
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name}")
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {_migrated_database(server)}")
    else:
        portal.home.mkdir(mode=0o700)
        for file in _migrated_files():
            shutil.copy(file, portal.home)
    return portal
