import subprocess
import sys

WORKER = """
import sys
from portal.celery import app
from portal.runtime import processes

app.worker_main = lambda arguments: app.loader.import_default_modules()
processes.set_up()
processes.worker.callback()
from messaging.services.notifications import EVENTS

print(*EVENTS, *sys.modules, file=sys.stderr)
"""


def test_the_worker_has_every_app_plugged_in_and_loads_no_web_code():
    done = subprocess.run([sys.executable, "-c", WORKER], capture_output=True, text=True, check=False)
    loaded = set(done.stderr.split())
    assert {"letter.died", "task.closed", "governance.plugins", "tasks.jobs"} <= loaded, done.stderr
    assert not loaded & {"unfold", "rest_framework", "portal.admin"}
