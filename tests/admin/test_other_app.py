import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow


@pytest.mark.sqlite
def test_an_app_written_from_the_first_manual_still_works(request):
    command = ["-m", "pytest", "-q", "--ds=tests.admin.other_app.settings", "tests/admin/other_app/scenario.py"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    done = subprocess.run(
        [sys.executable, *command], cwd=request.config.rootpath, env=env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
