"""The real settings on a throwaway data folder."""

import atexit
import os
import shutil
import tempfile

os.environ["PORTAL_HOME"] = tempfile.mkdtemp(prefix="portal-tests-")
atexit.register(shutil.rmtree, os.environ["PORTAL_HOME"], ignore_errors=True)

from portal.settings import *  # noqa: E402, F403
from portal.settings import DATABASES, PORTAL_HOME  # noqa: E402

# A file, as in production: threads cannot share Django's in-memory test database.
DATABASES["default"]["TEST"] = {"NAME": str(PORTAL_HOME / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
