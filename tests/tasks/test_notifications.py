from messaging.models import Notification
from portal import limits
from tasks.events import NOTIFICATIONS
from tasks.moves import MOVES
from tasks.services.recovery import announce_overdue_tasks
from tests.cast import ok, refused
from tests.tasks.board import act, attempt_to, create, edit, hand_in, let_expire, listen, queued
from tests.tasks.changes import a_change, land, start_run


def test_every_event_reaches_the_channels_of_both_projects(owner, outsider, manager, writer, tester, editor, clock):
    channels = [listen("shop"), listen("blog")]

    task = create(editor, assignee="shop/writer", escalation=True, review="human", deadline="2020-01-01T00:00:00Z")
    act(outsider, "approve", task)
    announce_overdue_tasks()
    for _ in range(3):
        let_expire(writer, task, clock)
    act(owner, "unblock", task)
    ok(edit(editor, task, priority=0))
    hand_in(writer, task)
    act(owner, "return", task, feedback="Again")
    hand_in(writer, task)
    act(owner, "accept", task)
    parent = create(editor, project="shop")
    act(editor, "cancel", create(editor, parent=parent["id"]))
    ok(edit(editor, hand_in(writer, create(editor, project="shop", reviewer="manager")), reviewer="tester"))
    start_run(writer, look=True)
    stubborn = create(editor, assignee="shop/writer")
    for _ in range(limits.LANDING_FAILURES):
        stubborn = hand_in(writer, stubborn, change=a_change(writer))
        ok(land(writer, stubborn, "conflict"))
    act(owner, "unblock", stubborn)
    stubborn = hand_in(writer, stubborn, change=a_change(writer))
    ok(land(writer, stubborn, "waiting"))
    act(editor, "cancel", stubborn)
    refused(land(writer, stubborn), 409, "wrong_status")

    story = (
        "proposed ready approved overdue expired expired blocked parked unblocked ready changed "
        "submitted needs_review returned submitted needs_review closed "
        "created created cancelled steps_ended created submitted changed review_passed "
        f"created {'landing returned ' * (limits.LANDING_FAILURES - 1)}landing blocked does_not_land "
        "unblocked ready landing landing_waits cancelled landed_late"
    )
    # A proposal goes only to the project that raised it.
    assert [queued(channel) for channel in channels] == [story.split()[1:], story.split()]
    # test_moves.py follows each button's event to a channel.
    of_buttons = [move.event for move in MOVES if move.button and move.event]
    assert {f"task.{event}" for event in [*story.split(), *of_buttons]} == set(NOTIFICATIONS)


def test_asking_for_a_person_after_the_work_is_in_alerts_one(manager, writer):
    task = hand_in(writer, create(manager, review="commissioner"))
    channel = listen("shop")
    refused(attempt_to(writer, "accept", task), 403, "forbidden")

    ok(edit(manager, task, review="human"))

    assert queued(channel) == ["changed", "needs_review"]


def test_a_tasks_events_name_its_assignee(manager, writer):
    channel = listen("shop")

    ok(edit(manager, create(manager), assignee="writer"))

    rows = Notification.objects.filter(channel=channel).order_by("pk")
    assert [(row.event, row.data["assignee"]) for row in rows] == [
        ("task.created", None),
        ("task.changed", "shop/writer"),
        ("task.ready", "shop/writer"),
    ]
