"""A runner's requests, as the steps of a test."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from portal.models import Uptime
from runs.jobs import recover_lost_runs
from tests.cast import Caller


class Started:
    """`agent` calls with the run's token."""

    def __init__(self, runner, answer):
        self.runner, self.answer = runner, answer
        self.id, self.prompt = answer["run"]["id"], answer["prompt"]
        self.task, self.letters = answer["run"]["task"], answer["run"]["letters"]
        self.agent = Caller(answer["token"], runner.address)

    def read(self):
        return self.runner.read(f"runs/{self.id}")

    def beat(self, **body):
        return self.runner.do(f"runs/{self.id}/heartbeat", **body)

    def end(self, outcome="clean", **body):
        return self.runner.do(f"runs/{self.id}/end", outcome=outcome, **body)


def ask_to_start(runner, /, **body):
    return runner.do("runs/start", **{"runner": "one", "program": "script", **body})


def start(runner, /, **body):
    answer = ask_to_start(runner, **body)
    assert answer["run"], answer
    return Started(runner, answer)


def why_not(runner, /, **body):
    answer = ask_to_start(runner, **body)
    assert answer["run"] is None
    return answer["reason"]


def sweep(*, served_for=3600):
    """Beat's sweep, on a portal that has been serving for so many seconds."""
    now = timezone.now()
    Uptime.objects.update_or_create(pk=1, defaults={"since": now - timedelta(seconds=served_for), "seen_at": now})
    recover_lost_runs()


def let_lease_pass(clock):
    clock.shift(settings.PORTAL_RUN_LEASE_SECONDS + 1)
