import pytest

from tasks.models import Task
from tests.cast import ok, refused
from tests.runs.desk import start, why_not
from tests.tasks.board import act, create, read


@pytest.fixture
def task(manager, writer):
    return create(manager, assignee="writer")


def test_a_stopped_run_gives_its_work_back_and_does_not_start_again(owner, writer, task):
    run = start(writer)

    for _ in range(2):
        assert owner.do(f"runs/{run.id}/stop", reason="Wrong branch")["status"] == "stopped"

    assert (why_not(writer), writer.read("me")["pause_reason"]) == ("paused", "Wrong branch")
    assert (read(writer, task)["status"], Task.objects.get().expiries) == ("open", 0)
    refused(run.agent.get("me"), 401, "unauthenticated")


def test_stopping_a_run_that_has_finished_pauses_nobody(owner, writer, task):
    run = start(writer)
    run.end()

    refused(owner.post(f"runs/{run.id}/stop"), 409, "run_ended")
    assert not writer.read("me")["paused"]


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("projects/shop", "paused"),
        ("projects/shop", "archived"),
        ("projects/shop/roles/writer", "paused"),
        ("projects/shop/roles/writer", "archived"),
    ],
)
def test_pausing_or_archiving_stops_the_run(owner, writer, task, path, change):
    run = start(writer)

    ok(owner.patch(path, **{change: True}))

    assert owner.read(f"runs/{run.id}")["status"] == "stopped"
    assert read(owner, task)["holder"] is None


@pytest.mark.parametrize("waiting", [False, True])
def test_cancelling_its_task_stops_the_run_but_not_the_role(owner, manager, writer, task, waiting):
    owner.patch("projects/shop", human_contact="any")
    run = start(writer)
    if waiting:
        run.agent.ask()
        run.end()

    act(manager, "cancel", task)

    assert (run.read()["status"], run.read()["outcome"], why_not(writer)) == ("stopped", "task_taken", "idle")


def test_revoking_the_runners_token_stops_its_run_and_no_other(owner, manager, writer, task):
    issued = ok(owner.post("tokens", role="shop/writer"), 201)
    run = start(writer)
    [own] = [token for token in owner.list("tokens") if token["role"] == "shop/writer" and token["id"] != issued["id"]]

    owner.request("DELETE", f"tokens/{issued['id']}")
    assert run.read()["status"] == "running"
    owner.request("DELETE", f"tokens/{own['id']}")

    assert owner.read(f"runs/{run.id}")["outcome"] == "revoked"
    refused(run.agent.get("me"), 401, "unauthenticated")


def test_a_pause_leaves_a_waiting_run_to_go_on_afterwards(owner, manager):
    task = create(owner, assignee="shop/manager")
    run = start(manager)
    asked = run.agent.ask()
    run.end()

    owner.patch("projects/shop", paused=True)
    owner.decide(asked, "approve")
    owner.patch("projects/shop", paused=False)

    assert (start(manager).read()["resumes"], read(owner, task)["attempt"]) == (run.id, 1)
