"""A task's `paths`: when they are held, and what the board hands out meanwhile."""

from tasks.models import WantedKey
from tasks.services.firing import fire_due_schedules
from tests.admin.desk import Desk
from tests.cast import ok, refused
from tests.tasks.board import act, attempt_to, create, edit, hand_in, let_expire, read, take
from tests.tasks.changes import handed_in, land


def held(caller):
    return {(one["holder"], *one["paths"]) for one in caller.list("reservations")}


def test_the_board_passes_over_a_task_whose_paths_are_taken(manager, writer, tester):
    first, second, third = (create(manager, paths=[path]) for path in ("./src/", "src/a.py", "src2"))
    claimed = take(writer)

    assert claimed["paths"] == ["src"]
    assert tester.read("me/work")["tasks"] == [third["ref"]]
    answer = refused(attempt_to(tester, "claim", second), 409, "reserved")
    assert (answer["holder"], answer["task"]) == ("shop/writer", first["id"])
    assert answer["lease_expires_at"] == claimed["lease_expires_at"]
    assert take(tester)["id"] == third["id"]
    assert take(tester) is None
    assert tester.do("runs/start", runner="one", program="script").get("run") is None

    act(writer, "complete", first, summary="Done")
    assert take(tester)["id"] == second["id"]
    assert not WantedKey.objects.filter(task=first["id"]).exists()


def test_only_another_roles_live_reservation_holds_a_task_back(clock, manager, writer, tester):
    task = create(manager, paths=["src"])
    ok(writer.post("reservations", paths=["src/a.py"], lease_seconds=60), 201)

    assert (writer.read("me/work")["tasks"], tester.read("me/work")["tasks"]) == ([task["ref"]], [])
    clock.shift(61)
    assert take(tester)["id"] == task["id"]


def test_every_way_of_losing_a_claim_frees_the_paths(manager, writer):
    endings = [
        lambda task: act(writer, "release", task),
        lambda task: act(writer, "block", task, blocker="No key"),
        lambda task: act(manager, "cancel", task),
        lambda task: ok(edit(manager, task, assignee="manager", paths=["other"])),
    ]
    for end in endings:
        task = act(writer, "claim", create(manager, paths=["src"]))
        assert held(manager) == {("shop/writer", "src")}
        end(task)
        assert held(manager) == set()


def test_a_dead_holders_paths_are_freed_and_a_late_result_takes_them_again(clock, manager, writer):
    task = let_expire(writer, create(manager, paths=["src"], review="commissioner"), clock)
    assert held(manager) == set()

    act(writer, "complete", task, summary="Late", attempt=task["attempt"])

    assert held(manager) == {("shop/writer", "src")}


def test_work_that_is_handed_in_keeps_its_paths_even_from_its_own_workers_next_task(clock, manager, writer, tester):
    first, second = create(manager, paths=["src"], review="commissioner"), create(manager, paths=["src/a.py"])
    hand_in(writer, first)
    clock.shift(2 * 86400)
    assert take(tester) is take(writer) is None

    act(manager, "return", first, feedback="Again")
    assert take(tester) is None
    hand_in(writer, first)
    assert len(manager.list("reservations")) == 1

    act(manager, "accept", first)
    assert take(tester)["id"] == second["id"]


def test_an_accepted_change_keeps_its_paths_until_it_has_landed(owner, manager, writer, tester):
    first, second = handed_in(manager, writer, paths=["src"]), create(manager, paths=["src"])
    act(owner, "accept", first, attempt=first["attempt"])
    assert take(tester) is None

    ok(land(writer, first))

    assert take(tester)["id"] == second["id"]


def test_no_run_starts_for_an_assigned_task_while_its_paths_are_taken(manager, writer):
    made = ok(manager.post("reservations", paths=["src"]), 201)
    task = create(manager, assignee="writer", paths=["src/a.py"])
    assert writer.do("runs/start", runner="one", program="script").get("run") is None

    manager.do(f"reservations/{made['id']}/release")

    assert writer.do("runs/start", runner="one", program="script")["run"]["task"] == task["id"]
    assert held(manager) == {("shop/writer", "src/a.py")}


def test_returned_work_that_nobody_takes_up_loses_its_paths(clock, manager, writer, tester):
    first, second = create(manager, paths=["src"], review="commissioner"), create(manager, paths=["src"])
    hand_in(writer, first)
    act(manager, "return", first, feedback="Again")
    clock.shift(3601)

    assert take(tester)["id"] == second["id"]
    assert take(writer) is None


def test_a_task_lends_its_paths_to_its_steps_and_to_nobody_else(manager, writer, tester):
    whole = act(manager, "claim", create(manager, paths=["src"]))
    create(manager, paths=["src/c.py"], priority=0)
    steps = [{"title": "One", "paths": ["src/a.py"]}, {"title": "Two", "paths": ["src/a.py", "src/b.py"]}]
    one, _two = ok(manager.post("tasks/plan", parent=whole["id"], tasks=steps), 201)["results"]

    assert take(writer)["id"] == one["id"]
    assert take(tester) is None
    assert writer.read("me/signals", editing="src/a.py\nsrc/new.py")["reserved"] == []
    assert len(tester.read("me/signals", editing="src/a.py")["reserved"]) == 2


def test_editing_a_held_tasks_paths_moves_its_reservation_or_changes_nothing(manager, writer, tester):
    task = act(writer, "claim", create(manager, paths=["src"]))
    ok(tester.post("reservations", paths=["docs"]), 201)

    refused(edit(manager, task, paths=["docs/a.md"], title="New"), 409, "reserved")
    assert (read(manager, task)["title"], read(manager, task)["paths"]) == ("Fix login", ["src"])
    assert ("shop/writer", "src") in held(manager)

    ok(edit(manager, task, paths=["lib"]))
    assert held(manager) == {("shop/writer", "lib"), ("shop/tester", "docs")}
    ok(edit(manager, task, paths=[]))
    assert held(manager) == {("shop/tester", "docs")}


def test_a_schedules_tasks_have_its_paths(clock, owner, manager):
    ok(owner.post("schedules", project="shop", cron="* * * * *", task={"title": "Tidy", "paths": ["docs/"]}), 201)
    clock.shift(61)
    fire_due_schedules()

    assert take(manager)["paths"] == ["docs"]


def test_a_person_gives_paths_in_the_form_and_sees_what_the_task_waits_for(owner, writer):
    desk = Desk(owner)
    ok(writer.post("reservations", paths=["my docs"], reason="Rewriting"), 201)

    fields = {"title": "Fix", "assignee": "shop", "review": "none", "priority": 2}
    page = desk.post("tasks_task_new", **fields, paths="src/a, b.py\r\n\r\n my docs/x.md ").text

    [task] = owner.list("tasks")
    assert task["paths"] == ["src/a, b.py", "my docs/x.md"]
    assert "It waits for reserved paths" in page
    assert "Rewriting" in page
    assert "src/a, b.py\nmy docs/x.md" in desk.read("tasks_task_edit", task["id"])
