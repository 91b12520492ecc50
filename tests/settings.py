"""The real settings on a throwaway data folder. TEST_ON=postgresql or pgbouncer also starts those servers."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("PORTAL_")]:
    del os.environ[name]
os.environ["PORTAL_HOME"] = tempfile.mkdtemp(prefix="portal-tests-")
atexit.register(shutil.rmtree, os.environ["PORTAL_HOME"], ignore_errors=True)
os.environ["PORTAL_TELEGRAM_URL"] = "http://127.0.0.1:9"  # Never the real one. A test with a bot names its stand-in.

if os.environ.get("TEST_ON") in ("postgresql", "pgbouncer"):
    from devtools.servers.stores import PgBouncer, Postgres

    if "TEST_POSTGRES_URL" not in os.environ:  # pytest's workers inherit it, and share the server.
        server = Postgres().start()
        atexit.register(server.__exit__)
        os.environ["TEST_POSTGRES_URL"] = server.url
        if os.environ["TEST_ON"] == "pgbouncer":
            pooler = PgBouncer(server).start()
            atexit.register(pooler.__exit__)
            os.environ["TEST_POSTGRES_URL"] = pooler.url
    os.environ["PORTAL_DATABASE_URL"] = os.environ["TEST_POSTGRES_URL"]

from portal.settings import *  # noqa: E402, F403
from portal.settings import DATABASES, PORTAL_HOME  # noqa: E402

if not os.environ.pop("PORTAL_DATABASE_URL", None):
    # A file, as in production: threads cannot share Django's in-memory test database.
    DATABASES["default"]["TEST"] = {"NAME": str(PORTAL_HOME / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
