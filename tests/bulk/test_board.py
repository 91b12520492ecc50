import pytest

from portal import jobs
from portal.models import Event, FollowUp
from tasks.services import endings
from tests.cast import ok, refused
from tests.tasks.board import act, attempt_to, create, edit, events, hand_in, read, take

pytestmark = pytest.mark.slow


def dependents_of(manager, task, count=5):
    return [create(manager, depends_on=[task["id"]], assignee="writer") for _ in range(count)]


def statuses(caller, tasks):
    return [read(caller, task)["status"] for task in tasks]


def test_a_small_cascade_is_part_of_its_move(manager, writer, beat):
    first = create(manager)
    waiting = dependents_of(manager, first, 1)
    act(manager, "cancel", first)
    assert statuses(manager, waiting) == ["blocked"]
    assert not FollowUp.objects.exists()


def test_a_large_cascade_is_done_before_the_answer_and_a_retry_doubles_nothing(manager, writer):
    first = create(manager)
    waiting = dependents_of(manager, first)
    for _ in range(2):
        ok(manager.request("POST", f"tasks/{first['id']}/cancel", {"reason": "Too dear"}, key="once"))
    assert statuses(manager, waiting) == ["blocked"] * 5
    assert [events(manager, task) for task in waiting] == [["blocked"]] * 5
    assert "Too dear" in str(read(manager, waiting[-1]))


def test_beat_finishes_a_cancel_and_respects_what_was_done_meanwhile(manager, writer, beat):
    first = create(manager)
    *waiting, freed, dropped = dependents_of(manager, first)
    act(manager, "cancel", first)
    assert take(writer) is None
    ok(edit(manager, freed, depends_on=[]))
    act(manager, "cancel", dropped)
    beat()
    assert statuses(manager, [*waiting, freed, dropped]) == [*["blocked"] * 3, "open", "cancelled"]


def test_a_turn_that_fails_is_taken_back_and_done_once_later(manager, writer, monkeypatch, caplog):
    first = create(manager)
    waiting = dependents_of(manager, first)
    strand = endings.strand

    def fail_after_one(task, *reasons, **said):
        strand(task, *reasons, **said)
        assert task.pk != waiting[2]["id"]

    with monkeypatch.context() as broken:
        broken.setattr(endings, "strand", fail_after_one)
        act(manager, "cancel", first)
    assert read(manager, waiting[2])["status"] == "open"
    assert "beat will try it again" in caplog.text
    jobs.finish_follow_ups()
    assert [events(manager, task) for task in waiting] == [["blocked"]] * 5


def test_a_dependency_is_not_counted_off_twice(manager, writer, tester, beat):
    first, second = create(manager, assignee="tester"), create(manager, assignee="tester")
    *waiting, edited = dependents_of(manager, first)
    hand_in(tester, first)
    assert "in a moment" in refused(attempt_to(writer, "claim", edited), 409, "not_ready")["detail"]
    ok(edit(manager, edited, depends_on=[first["id"], second["id"]]))
    beat()
    assert [events(writer, task).count("ready") for task in waiting] == [1] * 4
    assert refused(attempt_to(writer, "claim", edited), 409, "not_ready")["waiting_on"] == [second["id"]]


def test_nobody_works_on_the_steps_of_a_cancelled_plan_while_they_wait_their_turn(manager, writer, beat):
    plan = create(manager, assignee="manager")
    steps = [create(manager, parent=plan["id"], assignee="writer") for _ in range(4)]
    deep = create(manager, parent=steps[-1]["id"], assignee="writer")
    act(writer, "claim", steps[2])
    act(manager, "cancel", plan)

    assert statuses(manager, [steps[2], deep]) == ["in_progress", "open"]
    assert take(writer) is None
    for answer in (
        attempt_to(writer, "complete", steps[2], summary="Done"),
        attempt_to(writer, "claim", deep),
        manager.post("tasks", title="More", parent=deep["id"]),
    ):
        assert refused(answer, 409, "wrong_status")["status"] == "cancelled"
    late = create(manager, depends_on=[deep["id"]])
    beat()
    assert statuses(manager, [*steps, deep, late]) == [*["cancelled"] * 5, "blocked"]


def test_beat_finishes_an_archive_in_the_persons_name_and_tells_the_lead_once(owner, manager, writer, beat):
    *tasks, moved = [create(owner, project="shop", assignee="writer") for _ in range(5)]
    letters = [manager.send(to="writer") for _ in range(5)]
    ok(owner.patch("projects/shop", human_contact="any"))
    questions = [writer.ask() for _ in range(3)]
    ok(owner.patch("projects/shop/roles/writer", archived=True))
    ok(edit(owner, moved, assignee="manager"))
    jobs.settle_archived_roles()
    beat()
    jobs.settle_archived_roles()

    assert statuses(manager, [*tasks, moved]) == [*["blocked"] * 4, "open"]
    assert {owner.read(f"confirmations/{one['id']}")["status"] for one in questions} == {"withdrawn"}
    assert list(Event.objects.filter(verb="failed").order_by("pk").values_list("ref", "actor")) == [
        (letter["ref"], "owner") for letter in letters
    ]
    [notice] = [letter for letter in manager.list("letters") if "role-archived" in letter["subject"]]
    assert f"{', '.join(task['ref'] for task in tasks)}." in notice["body"]


def test_restoring_a_role_stops_what_its_archive_had_still_to_do(owner, manager, writer, beat):
    letters = [manager.send(to="writer") for _ in range(6)]
    task = create(manager, assignee="writer")
    for archived in (True, False):
        ok(owner.patch("projects/shop/roles/writer", archived=archived))
    beat()
    assert owner.read(f"letters/{letters[-1]['id']}")["status"] == "unread"
    assert read(manager, task)["status"] == "open"


def test_no_transaction_of_an_archive_grows_with_the_roles_work(owner, manager, statements):
    def longest_transaction(name, count):
        owner.add_role(f"shop/{name}")
        for _ in range(count):
            create(manager, assignee=name)
        with statements() as made:
            ok(owner.patch(f"projects/shop/roles/{name}", archived=True))
        starts = [place for place, sql in enumerate(made) if sql.startswith('SELECT "portal_followup"')]
        return max(end - start for start, end in zip([0, *starts], [*starts, len(made)], strict=True))

    assert longest_transaction("few", 6) == longest_transaction("many", 18)


def test_a_step_that_is_cancelled_at_the_second_try_still_blocks_its_dependents(manager, writer, monkeypatch):
    plan = create(manager, assignee="manager")
    steps = [create(manager, parent=plan["id"], assignee="writer") for _ in range(3)]
    waiting = dependents_of(manager, steps[0], 1)
    with monkeypatch.context() as broken:
        broken.setattr(endings, "mark_claim_lost", lambda task: 1 / (task.pk - steps[0]["id"]))
        act(manager, "cancel", plan)
    assert statuses(manager, steps) == ["open", "open", "cancelled"]
    jobs.finish_follow_ups()
    assert statuses(manager, [*steps, *waiting]) == [*["cancelled"] * 3, "blocked"]


def test_unblocking_does_not_drop_a_cancelled_dependency_that_nobody_was_told_of(manager, writer, beat):
    known, news = create(manager), create(manager)
    task = create(manager, depends_on=[known["id"], news["id"]], assignee="writer")
    dependents_of(manager, news)
    act(manager, "cancel", known)
    act(manager, "cancel", news)
    act(manager, "unblock", task)
    beat()
    now = read(manager, task)
    assert (now["status"], now["depends_on"]) == ("blocked", [news["id"]])
    assert news["ref"] in now["blocked_reason"]
    assert act(manager, "unblock", task)["status"] == "open"
