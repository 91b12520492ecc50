import pytest
from hypothesis import given
from hypothesis import strategies as st

from portal.text.checks import require_slug
from tasks.models import Task
from tasks.services.commissioning import slug_from
from tests.cast import refused
from tests.tasks.board import create, events, last_letter, read


def test_a_task_needs_only_a_title(manager):
    task = create(manager, title="Fix login!")

    expected = {
        "number": task["id"],
        "ref": f"#{task['id']}",
        "slug": "fix-login",
        "project": "shop",
        "status": "open",
        "ready": True,
        "commissioner": "shop/manager",
        "assignee": None,
        "holder": None,
        "priority": 2,
        "review": "none",
        "attempt": 0,
        "depends_on": [],
        "reports": [],
    }
    assert {name: task[name] for name in expected} == expected
    assert task == read(manager, task) == manager.read(f"tasks/%23{task['id']}")


def test_a_task_goes_to_its_assignees_project_and_numbers_run_across_projects(manager, editor):
    first, second = create(manager), create(manager, assignee="blog")
    assert (second["project"], second["assignee"], second["number"]) == ("blog", "blog/editor", first["number"] + 1)


def test_a_bare_name_is_a_role_of_the_named_project(editor, writer):
    assert create(editor, project="shop", assignee="Writer")["assignee"] == "shop/writer"


def test_the_assignee_is_told_and_else_the_lead(manager, writer, tester):
    assigned, for_anyone = create(tester, assignee="writer"), create(tester)

    assert (events(writer, assigned), events(manager, assigned)) == (["created"], [])
    assert (events(writer, for_anyone), events(manager, for_anyone)) == ([], ["created"])
    letter = last_letter(writer)
    assert (letter["subject"], letter["authority"]) == (f"[event: created] {assigned['ref']} fix-login", "system")


def test_a_person_commissions_work_in_their_own_projects_only(owner, writer, editor):
    task = create(owner, assignee="shop/writer")

    assert (task["commissioner"], task["person"]) == ("human", "owner")
    refused(owner.post("tasks", title="Post", project="blog"), 400, "unknown_address")
    assert "project" in refused(owner.post("tasks", title="Post"), 400, "invalid")["fields"]


@pytest.mark.parametrize(
    ("title", "slug"),
    [
        ("Починить вход", "починить-вход"),
        ("修复登录", "修复登录"),
        ("🔥 !!!", "task"),
        ("word " * 50, "-".join(["word"] * 8)),
        ("x" * 300, "x" * 40),
    ],
)
def test_a_slug_is_made_from_a_title_in_any_language(manager, title, slug):
    assert create(manager, title=title)["slug"] == slug


@given(st.text(max_size=300))
def test_every_title_gives_a_slug_that_could_have_been_typed(title):
    require_slug("slug", slug_from(title))


@pytest.mark.parametrize(
    "fields",
    [
        {"title": " "},
        {"title": "two\nlines"},
        {"slug": "with space"},
        {"priority": 5},
        {"review": "maybe"},
        {"deadline": "soon"},
        {"description": "x" * 65_537},
        {"depends_on": [1]},
        {"depends_on": ["i:1"]},
        {"depends_on": list(range(1, 102))},
        {"attachments": ["f:9"]},
        {"assignee": "human"},
        {"assignee": "blog/editor", "project": "shop"},
        {"commissioner": "shop/writer"},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_bad_input_names_its_field_and_creates_nothing(manager, editor, fields):
    answer = refused(manager.post("tasks", **{"title": "Fix", **fields}), 400, "invalid")
    assert list(answer["fields"]) == [next(iter(fields))]
    assert not Task.objects.exists()


@pytest.mark.parametrize("fields", [{"assignee": "wirter"}, {"notify": ["wirter"]}])
def test_a_misspelt_role_is_refused_with_the_real_one(manager, writer, fields):
    assert "shop/writer" in refused(manager.post("tasks", title="Fix", **fields), 400, "unknown_address")["suggestions"]


def test_notifying_people_follows_the_rule_for_approaching_them(manager, writer):
    refused(writer.post("tasks", title="Fix", notify=["human"]), 403, "lead_only")
    assert create(manager, notify=["human", "writer"])["notify"] == ["shop/writer", "human"]


def test_a_retried_creation_makes_one_task_and_one_letter(manager, writer):
    answers = [manager.request("POST", "tasks", {"title": "Fix", "assignee": "writer"}, key="k").json() for _ in "12"]
    assert answers[0] == answers[1]
    assert (Task.objects.count(), len(writer.list("letters"))) == (1, 1)
