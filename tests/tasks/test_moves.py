"""What the table of moves says is what the API and the admin do."""

import re

import pytest

from portal.models import Event
from portal.verbs import wording
from tasks.events import LIFECYCLE
from tasks.models import LostClaim, Remark
from tasks.moves import MOVES
from tests.admin.desk import Desk
from tests.tasks.board import act, create, decide, hand_in, listen, queued, read

BUTTONS = [(move, status) for move in MOVES if move.button for status in move.sources]


def task_in(status, manager, writer):
    task = create(manager, review="human", escalation=status == "proposed")
    if status in ("in_progress", "blocked"):
        act(writer, "claim", task)
    if status == "blocked":
        act(writer, "block", task, blocker="Stuck")
    if status == "submitted":
        hand_in(writer, task)
    return task


def buttons_on(page, task):
    form = re.search(rf"task/{task['id']}/decide/.*?</form>", page, re.DOTALL)[0]
    return re.findall(r'name="decision" value="(\w+)"', form)


@pytest.mark.parametrize(("move", "status"), BUTTONS, ids=[f"{move.action}-{status}" for move, status in BUTTONS])
def test_a_button_moves_records_and_says_what_its_row_says(move, status, owner, manager, writer):
    task, desk = task_in(status, manager, writer), Desk(owner)
    channel = listen("shop")

    page = move.button.asks_on.removeprefix("admin:") or "tasks_task_change"
    decide(desk, desk.read(page, task["id"]), task, move.action, "Because")

    assert read(owner, task)["status"] == (move.targets[0] if move.targets else status)
    assert Event.objects.filter(ref=task["ref"]).latest("pk").verb == move.verb
    assert not move.event or move.event in queued(channel)
    assert str(move.timeline) in desk.read("tasks_task_change", task["id"])


@pytest.mark.parametrize(
    ("status", "on_card", "on_page"),
    [("proposed", "approve reject", "approve reject"), ("submitted", "accept return", "accept return")],
)
def test_a_card_and_a_page_offer_the_buttons_for_the_status(status, on_card, on_page, owner, manager, writer):
    task, desk = task_in(status, manager, writer), Desk(owner)

    assert buttons_on(desk.read("index"), task) == on_card.split()
    assert buttons_on(desk.read("tasks_task_change", task["id"]), task) == on_page.split()


def test_every_row_has_a_known_event_and_a_verb_that_activity_words_and_the_database_holds():
    longest = min(Remark._meta.get_field("action").max_length, LostClaim._meta.get_field("cause").max_length)
    for move in MOVES:
        assert move.event in {"", *LIFECYCLE}
        assert wording(move.verb) == str(move.label)
        assert len(move.verb) <= longest
