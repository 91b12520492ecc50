"""What `GET /me/work` lists. tests/e2e/test_waiting_for_work.py has its waits."""

import pytest

from portal import limits
from tests.cast import ok, refused
from tests.tasks.board import act, create, hand_in, take


def work(caller, **query):
    return caller.read("me/work", **query)


def test_it_lists_what_claims_then_give_and_claims_nothing(manager, writer, tester):
    assert work(writer) == {"letters": [], "tasks": [], "reviews": [], "paused": False, "pause_reason": None}
    manager.send(to="writer")
    manager.send(to="tester")
    last = create(manager, assignee="writer", priority=4)
    first = create(manager, priority=0)
    create(manager, assignee="tester")
    create(manager, depends_on=[first["id"]])

    listed = work(writer)

    assert listed["tasks"] == [first["ref"], last["ref"]]
    assert listed["letters"] == [letter["ref"] for letter in writer.claim()]
    assert listed["tasks"] == [task["ref"] for task in iter(lambda: take(writer), None)]
    assert (work(writer)["letters"], work(writer)["tasks"]) == ([], [])


def test_a_full_project_lists_no_tasks(owner, manager, writer):
    ok(owner.patch("projects/shop", max_active_tasks=1))
    held, other = act(manager, "claim", create(manager)), create(manager)
    assert work(writer)["tasks"] == []

    act(manager, "complete", held, summary="Done")

    assert work(writer)["tasks"] == [other["ref"]]


def test_reviews_are_those_that_the_role_may_accept(manager, writer, editor):
    mine = hand_in(writer, create(manager, review="commissioner"))
    theirs = hand_in(writer, create(editor, project="shop", review="commissioner"))
    hand_in(writer, create(manager, review="human"))
    hand_in(manager, create(manager, review="commissioner"))

    assert [work(one)["reviews"] for one in (manager, editor, writer)] == [[mine["ref"]], [theirs["ref"]], []]
    act(manager, "accept", mine)
    assert work(manager)["reviews"] == []


@pytest.mark.parametrize("path", ["projects/shop", "projects/shop/roles/manager"])
def test_under_a_pause_the_lists_are_empty(owner, manager, writer, path):
    hand_in(writer, create(manager, review="commissioner"))
    create(manager)
    assert all(work(manager)[name] for name in ("letters", "tasks", "reviews"))

    ok(owner.patch(path, paused=True, pause_reason="Lunch"))

    answer = work(manager)
    assert "Lunch" in answer.pop("detail")
    assert answer == {"letters": [], "tasks": [], "reviews": [], "paused": True, "pause_reason": "Lunch"}


def test_known_work_does_not_hide_new_work_behind_the_cap(manager, writer):
    refs = [manager.send(to="writer")["ref"] for _ in range(limits.WORK_LISTED + 1)]
    assert work(writer)["letters"] == refs[:-1]

    assert work(writer, known=",".join(refs[:-1]))["letters"] == refs


def test_a_known_ref_is_listed_only_if_it_is_the_roles_work(manager, writer, tester):
    letter, task = manager.send(to="tester"), create(manager, assignee="tester")

    listed = work(writer, known=f"{letter['ref']}, {task['ref']},")

    assert (listed["letters"], listed["tasks"]) == ([], [])


@pytest.mark.parametrize(
    "known", ["soon", "c:3", "i:0", ",".join(map(str, range(1, limits.KNOWN_REFS + 2)))], ids=lambda known: known[:9]
)
def test_known_takes_only_so_many_refs_of_letters_and_tasks(writer, known):
    assert "known" in refused(writer.get("me/work", known=known), 400, "invalid")["fields"]
