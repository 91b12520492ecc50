from tasks.services.recovery import recover_stale_tasks
from tests.runs.desk import start, sweep, why_not
from tests.tasks.board import act, create, hand_in, read


def test_the_answer_resumes_the_conversation_that_asked_with_its_task(clock, owner, manager, writer):
    task = create(owner, assignee="shop/manager")
    run = start(manager)
    asked = run.agent.ask()
    assert run.beat(turn_ended=True)["reminder"] is None
    assert run.end(session="talk")["status"] == "waiting"

    for _ in range(6):
        clock.shift(12 * 3600)
        sweep()
        recover_stale_tasks()
    assert (why_not(manager), read(manager, task)["status"]) == ("idle", "in_progress")
    writer.send(to="manager")
    owner.decide(asked, "approve", feedback="Go")
    sweep()

    other = start(manager)
    assert (other.task, other.answer["session"]) == (None, "")
    other.end()
    resumed = start(manager)
    assert (resumed.task, resumed.answer["session"], resumed.read()["resumes"]) == (task["id"], "talk", run.id)
    assert "> Feedback: Go" in resumed.prompt
    assert act(resumed.agent, "complete", task, summary="Done", attempt=1)["status"] == "closed"


def test_another_program_gets_the_work_but_not_the_conversation(owner, manager):
    owner.send(to="shop")
    run = start(manager)
    asked = run.agent.ask()
    run.end(session="talk")
    owner.decide(asked, "reject")

    assert start(manager, program="codex").answer["session"] == ""


def test_a_lead_keeps_its_task_while_the_work_that_it_gave_out_goes_on(owner, manager, writer, tester):
    task = create(owner, assignee="shop/manager")
    run = start(manager)
    parts = [create(run.agent, assignee=name) for name in ("writer", "tester")]
    assert (run.end()["status"], why_not(manager)) == ("waiting", "idle")

    hand_in(writer, parts[0])
    assert start(manager).end()["status"] == "waiting"
    hand_in(tester, parts[1])
    last = start(manager)

    assert (last.task, read(manager, task)["attempt"]) == (task["id"], 1)
    assert task["ref"] in last.beat(turn_ended=True)["reminder"]


def test_a_run_goes_on_when_its_question_is_withdrawn(owner, manager):
    task = create(owner, assignee="shop/manager")
    run = start(manager)
    asked = run.agent.ask()
    run.end()

    manager.do(f"confirmations/{asked['id']}/withdraw")

    assert start(manager).task == task["id"]


def test_a_waiting_role_takes_other_work_meanwhile(owner, manager):
    create(owner, assignee="shop/manager")
    run = start(manager)
    run.agent.ask()
    run.end()

    other = create(owner, assignee="shop/manager")

    assert start(manager).task == other["id"]
