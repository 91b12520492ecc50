"""Whatever runners, agents and people do: no work is lost, and none stays with a run that is over."""

import random
from collections import Counter

import pytest

from messaging.models import Letter
from runs.models import Run
from tasks.models import Task
from tasks.services.recovery import recover_stale_tasks
from tests.runs.desk import Started, ask_to_start, sweep

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", range(4))
def test_every_claim_belongs_to_a_run_that_is_live_or_waiting(seed, clock, owner, manager, writer):
    choose, runs, seen = random.Random(seed), [], Counter()
    owner.patch("projects/shop", human_contact="any", max_hops=0)

    def begin():
        role = choose.choice([manager, writer])
        if (answer := ask_to_start(role, runner=choose.choice("aaab")))["run"]:
            runs.append(Started(role, answer))

    def latest():
        return choose.choice(runs[-2:])

    def some(rows):
        return choose.choice([row["id"] for row in rows] or [1])

    def pass_time():
        clock.shift(choose.choice([20, 70, 7200]))
        sweep()
        recover_stale_tasks()

    role = lambda: choose.choice(["shop/manager", "shop/writer"])  # noqa: E731
    owner.post("tasks", title="First", project="shop")
    begin()
    steps = [
        *[begin] * 5,
        *[lambda: latest().end(choose.choice(["clean"] * 4 + ["failed", "limited", "interrupted"]))] * 4,
        lambda: owner.post("tasks", title="Work", assignee=role()),
        lambda: owner.post("letters", to=role(), body="Hello"),
        lambda: latest().agent.post("tasks", title="Part", assignee=role()),
        *[lambda: latest().agent.post("confirmations", subject="May I?", body="Well?")] * 2,
        lambda: latest().agent.post("inbox/claim"),
        lambda: latest().agent.post("tasks/claim"),
        lambda: (run := latest()).agent.post(f"tasks/{run.task or 1}/complete", summary="Done"),
        lambda: owner.post(f"confirmations/{some(owner.list('confirmations'))}/decide", decision="approve"),
        lambda: owner.post(f"tasks/{some(owner.list('tasks'))}/cancel"),
        lambda: owner.post(f"runs/{latest().id}/stop"),
        *[lambda: owner.patch(f"projects/{role().replace('/', '/roles/')}", paused=False)] * 3,
        pass_time,
    ]
    for _ in range(120):
        answer = choose.choice(steps)()
        assert getattr(answer, "status_code", 200) < 500

        live = set(Run.objects.filter(status="running").values_list("token", flat=True))
        waiting = set(Run.objects.filter(to_resume=True).values_list("token", flat=True))
        assert set(Letter.objects.filter(status="in_progress").values_list("claimed_with", flat=True)) <= live
        assert set(Task.objects.filter(status="in_progress").values_list("claimed_with", flat=True)) <= live | waiting
        assert set(Run.objects.filter(token__revoked_at=None).values_list("token", flat=True)) == live
        assert not Run.objects.filter(status="running", role__paused=True).exists()
        seen.update(Run.objects.values_list("status", flat=True))

    given = {letter for run in Run.objects.filter(outcome="clean") for letter in run.letters}
    given |= {letter for run in Run.objects.filter(status="stopped") for letter in run.letters}  # Some waited first.
    assert set(Letter.objects.filter(status="done").values_list("pk", flat=True)) <= given
    assert len(seen) >= 3
