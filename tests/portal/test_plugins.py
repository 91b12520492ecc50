import subprocess
import sys
from pathlib import Path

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


def test_the_web_process_can_word_every_sentence_that_the_worker_stores():
    script = "import sys, portal.asgi, portal.urls; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    sources = [
        path for app in ("portal", "messaging", "tasks", "governance", "runs") for path in Path(app).rglob("*.py")
    ]
    defining = {".".join(path.with_suffix("").parts) for path in sources if "= Sentence(" in path.read_text()}
    assert "tasks.blocked_reasons" in defining
    assert defining <= set(loaded)
