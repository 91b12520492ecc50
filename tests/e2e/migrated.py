"""A migrated SQLite database, made once, so that a test's portal need not migrate its own."""

import shutil
from functools import cache

from django.conf import settings

from devtools.servers.portal import Portal


@cache
def _migrated():
    portal = Portal(PORTAL_HOME=str(home := settings.PORTAL_HOME / "migrated"))
    try:
        portal.manage("migrate")
    finally:
        portal.close()
    return list(home.glob("portal.sqlite3*"))


def with_tables(portal):
    """Give the database to a portal that has not started yet, if it is on SQLite."""
    if "PORTAL_DATABASE_URL" not in portal.environment:
        portal.home.mkdir(mode=0o700)
        for file in _migrated():
            shutil.copy(file, portal.home)
    return portal
