"""A plan as the briefing and the admin show it."""

import re

import pytest

from tests.admin.desk import Desk
from tests.governance.notes import told
from tests.tasks.board import act, create, hand_in


def section(agent, name):
    return next(one["items"] for one in agent.read("briefing")["sections"] if one["name"] == name)


def tree(person, task):
    page = Desk(person).read("tasks_task_change", task["id"])
    return "".join(re.findall(r'id="steps".*?</section>', page, re.DOTALL))


@pytest.fixture
def feature(owner, manager):
    return act(manager, "claim", create(owner, title="Gift cards", assignee="shop/manager"))


def test_a_lead_that_lost_its_context_is_told_where_its_plan_stands(feature, manager, writer, tester):
    def step(**fields):
        return create(manager, parent=feature["id"], assignee="writer", **fields)

    done, held, own, peers = step(), step(), step(review="commissioner"), step(review="peer", reviewer="tester")
    later = step(depends_on=[held["id"]])
    act(manager, "cancel", step())
    for task in (done, own, peers):
        hand_in(writer, task)
    act(writer, "claim", held)

    assert [one["ref"] for one in section(manager, "to_review")] == [own["ref"]]
    assert [one["ref"] for one in section(tester, "to_review")] == [peers["ref"]]
    assert [(one["ref"], one["status"], one["holder"]) for one in section(manager, "commissioned")] == [
        (held["ref"], "in_progress", "shop/writer"),
        (own["ref"], "submitted", None),
        (peers["ref"], "submitted", None),
        (later["ref"], "open", None),
    ]
    text = told(manager)
    assert f"steps: 1 of 5 closed ({held['ref']} in_progress, {own['ref']} submitted," in text
    assert f"{later['ref']} open, for shop/writer, a step of {feature['ref']}, depends on {held['ref']}" in text


def test_the_briefing_and_the_pages_make_no_more_queries_for_a_larger_plan(owner, feature, manager, writer, statements):
    desk = Desk(owner)

    def grow_and_count(times):
        for _each in range(times):
            inner = act(manager, "claim", create(manager, parent=feature["id"]))
            first = create(manager, parent=inner["id"], review="commissioner")
            create(manager, parent=inner["id"], depends_on=[first["id"]])
            hand_in(writer, first)
        desk.read("tasks_task_changelist")
        with statements() as made:
            told(manager)
            desk.read("tasks_task_changelist")
            desk.read("tasks_task_change", feature["id"])
        return len(made)

    assert grow_and_count(1) == grow_and_count(2)


def test_a_tasks_page_shows_the_tree_and_its_card_the_progress(owner, feature, manager, writer, tester):
    first, second = (create(manager, title=title, parent=feature["id"]) for title in ("Design", "Build"))
    create(manager, title="Ship", parent=feature["id"], depends_on=[first["id"], second["id"]])
    create(manager, title="The form", parent=second["id"], review="peer", reviewer="tester", not_before="2999-01-01")
    hand_in(writer, first)

    shown = tree(owner, feature)

    assert re.findall(r"</span> ([\w ]+)</a>", shown) == ["Design", "Build", "The form", "Ship"]
    assert all(words in shown for words in ("1 of 3", "0 of 1", f"waits on {second['ref']}<", "shop/tester", "2999"))
    assert "1 of 3" in Desk(owner).read("tasks_task_changelist")


def test_a_plan_shows_another_projects_people_only_what_they_could_read(owner, outsider, manager, editor):
    feature = act(manager, "claim", create(editor, title="Asked by the blog", project="shop"))
    private = act(manager, "claim", create(manager, title="Private step", parent=feature["id"]))
    shared = create(manager, title="For the blog", parent=private["id"], project="blog")
    desk = Desk(outsider)

    assert "For the blog" in tree(owner, feature)
    assert tree(outsider, feature) == ""
    assert "0 of 1" not in desk.read("tasks_task_changelist")
    assert "private" not in desk.read("tasks_task_change", shared["id"]).lower()
    assert "private" not in told(editor).lower()


def test_a_members_briefing_names_no_step_of_another_member(hub, writer, tester):
    task = act(writer, "claim", create(hub, assignee="writer"))
    own, _other = (create(hub, parent=task["id"], assignee=name) for name in ("writer", "tester"))

    assert [one["ref"] for one in section(writer, "held_tasks")[0]["subtasks"]] == [own["ref"]]
