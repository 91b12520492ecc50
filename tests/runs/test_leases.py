from messaging.services.dead_letters import recover_stale_letters
from portal.models import Uptime
from portal.monitoring import uptime
from runs.jobs import recover_lost_runs
from tasks.services.recovery import recover_stale_tasks
from tests.cast import refused
from tests.runs.desk import let_lease_pass, start, sweep
from tests.tasks.board import act, create, read


def test_a_heartbeat_renews_the_run_and_only_the_claims_of_its_token(clock, manager, writer):
    create(manager, assignee="writer", priority=0)
    extra, foreign = (create(manager, assignee="writer") for _ in range(2))
    run = start(writer)
    letter = manager.send(to="writer")
    run.agent.claim(lease_seconds=60)
    act(run.agent, "claim", extra, lease_seconds=60)
    act(writer, "claim", foreign, lease_seconds=60)

    for _ in range(4):
        clock.shift(50)
        run.beat()
        sweep()
        recover_stale_letters()
        recover_stale_tasks()

    assert (run.read()["status"], writer.read(f"letters/{letter['id']}")["status"]) == ("running", "in_progress")
    assert [read(writer, task)["status"] for task in (extra, foreign)] == ["in_progress", "open"]


def test_with_no_heartbeat_the_run_is_lost_and_its_work_comes_back(clock, manager, writer):
    task = create(manager, assignee="writer")
    run = start(writer)
    let_lease_pass(clock)
    sweep()

    assert run.beat()["run"]["status"] == run.end()["status"] == "lost"
    refused(run.agent.get("me"), 401, "unauthenticated")
    assert start(writer).task == task["id"]


def test_time_in_which_the_portal_was_away_loses_no_run(clock, manager, writer):
    task = create(manager, assignee="writer")
    run = start(writer)
    uptime.note_serving()
    Uptime.objects.update(since="2000-01-01T00:00Z")

    clock.shift(8 * 3600)
    for _ in range(6):
        recover_lost_runs()
        recover_stale_tasks()
        uptime.note_serving()
        clock.shift(10)
    assert (run.read()["status"], read(writer, task)["status"]) == ("running", "in_progress")

    uptime.note_serving()
    recover_lost_runs()
    assert run.read()["status"] == "lost"
