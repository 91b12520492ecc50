import os
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
from django.urls import get_resolver

from portal import jobs
from portal.db import follow_ups, turns


@pytest.fixture
def timeline(db, monkeypatch):
    """A clock that only sleeping and `work` move, with all that happened on it."""
    happened = []

    def now():
        return 1000 + sum(seconds for _what, seconds in happened)

    clock = SimpleNamespace(monotonic=now, perf_counter=now, sleep=lambda seconds: happened.append(("pause", seconds)))
    monkeypatch.setattr(turns, "time", clock)
    monkeypatch.setattr(turns, "_PAUSE_SECONDS", 0.11)
    monkeypatch.setattr(turns, "_pace", turns._Pace())
    return happened


@pytest.mark.parametrize(("seconds_a_row", "settles_at"), [(0.0001, turns.LARGEST_BATCH), (0.03, 3), (1, 1)])
def test_a_sweep_takes_as_many_rows_as_fit_in_a_turn(timeline, seconds_a_row, settles_at):
    sizes = []

    @turns.in_batches
    def sweep(size):
        sizes.append(min(size, 200 - sum(sizes)))
        timeline.append(("work", sizes[-1] * seconds_a_row))
        return sizes[-1]

    assert sweep() == 200
    assert sizes[-2] == settles_at


@pytest.mark.sqlite
def test_one_job_does_not_fill_the_pause_of_another(timeline):
    for job in ("expiry", "overdue", "expiry"):
        turns.in_a_turn(lambda job=job: timeline.append((job, 0.15)))
    assert [(what, round(seconds, 2)) for what, seconds in timeline if round(seconds, 2)] == [
        ("expiry", 0.15),
        ("pause", 0.11),
        ("overdue", 0.15),
        ("pause", 0.11),
        ("expiry", 0.15),
    ]


def test_a_long_job_that_beat_sends_again_takes_no_second_thread(monkeypatch):
    started, may_end, runs = threading.Event(), threading.Event(), []

    def finish_all():
        runs.append(1)
        started.set()
        assert len(runs) > 1 or may_end.wait(60)

    monkeypatch.setattr(follow_ups, "finish_all", finish_all)
    first = threading.Thread(target=jobs.finish_follow_ups.apply)
    first.start()
    assert started.wait(60)
    jobs.finish_follow_ups.apply()
    may_end.set()
    first.join()
    assert len(runs) == 1
    jobs.finish_follow_ups.apply()
    assert len(runs) == 2


WORKER = """
import sys
from portal.celery import app
from portal.runtime import processes

def start(arguments):
    app.loader.import_default_modules()
    from portal.db.follow_ups import _STEPS
    sys.exit(", ".join(set(sys.argv[1:]) - _STEPS.keys()) or 0)

app.worker_main = start
processes.set_up()
processes.worker.callback()
"""


@pytest.mark.slow
@pytest.mark.sqlite
def test_the_worker_knows_every_follow_up_though_it_loads_no_view(tmp_path):
    assert get_resolver().url_patterns
    command = [sys.executable, "-c", WORKER, *follow_ups._STEPS]
    environment = {"PATH": os.environ["PATH"], "PORTAL_HOME": str(tmp_path)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
