import subprocess

import pytest

from devtools.servers.portal import SOURCE_ROOT
from tests.e2e.conftest import missing, program

RELEASE = "06e6bd7"


@pytest.fixture(scope="session")
def released_code(tmp_path_factory):
    """The first release's source. `python -m portal` in this folder runs it, with today's installed packages."""
    git = program("git", install="apt-get install git")
    archive = subprocess.run([git, "archive", RELEASE], cwd=SOURCE_ROOT, capture_output=True)
    if archive.returncode:
        missing(f"Commit {RELEASE} is not in this checkout. To get it: git fetch --unshallow")
    folder = tmp_path_factory.mktemp("released")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return folder
