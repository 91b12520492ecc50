import os
import subprocess
import sys

import pytest

pytestmark = [pytest.mark.sqlite, pytest.mark.slow]


def portal(*arguments, **variables):
    command = [sys.executable, "-m", "portal", *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=90)


def test_djangos_deployment_checks_pass_behind_tls():
    checked = portal("manage", "check", "--deploy", "--fail-level=WARNING", PORTAL_PUBLIC_URL="https://portal.example")
    assert (checked.returncode, checked.stdout) == (0, "System check identified no issues (0 silenced).\n"), checked


@pytest.mark.parametrize(
    ("url", "says"),
    [("", "needs PostgreSQL"), ("mysql://me:hunter2@db/portal", "must be a URL"), ("postgresql://db", "must be a URL")],
)
def test_running_apart_without_postgresql_is_one_line_with_no_password(url, says):
    refused = portal("worker", PORTAL_DATABASE_URL=url)
    [line] = refused.stderr.splitlines()
    assert (refused.returncode, says in line, "hunter2" in line) == (1, True, False)
