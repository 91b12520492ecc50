"""What the portal asks of its database, beyond the settings."""

import sqlite3
from contextlib import closing
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

# Django's inserts need `RETURNING`.
_OLDEST_SQLITE = (3, 35)
# Without these, a client that has died with a lock would hang requests.
_POSTGRESQL_SESSION = {"lock_timeout": "20s", "tcp_keepalives_idle": "30"}


def require_usable_sqlite() -> None:
    if settings.DATABASES["default"]["ENGINE"] != "django.db.backends.sqlite3":
        return
    with closing(sqlite3.connect(":memory:")) as probe:
        has_search = ("ENABLE_FTS5",) in probe.execute("PRAGMA compile_options").fetchall()
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE or not has_search:
        raise ImproperlyConfigured(
            f"The portal needs SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or later with FTS5, and this Python has "
            f"{sqlite3.sqlite_version}{'' if has_search else ' without it'}. "
            "Use a Python with a newer SQLite, or set PORTAL_DATABASE_URL to a PostgreSQL database."
        )


def set_up_session(connection: Any, **signal: Any) -> None:
    """For `connection_created`. PgBouncer refuses these as start-up options. Those that the URL gives are kept."""
    if connection.vendor == "postgresql":
        given = connection.settings_dict["OPTIONS"].get("options", "")
        wanted = [f"SET {name} = '{value}'" for name, value in _POSTGRESQL_SESSION.items() if name not in given]
        connection.connection.execute("; ".join(wanted))
