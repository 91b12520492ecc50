import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from messaging.models import Channel, Notification
from portal.models import Project, Role
from tests.admin.desk import Desk
from tests.cast import ok
from tests.tasks.board import act, create, decide, edit, hand_in, last_letter, let_expire, read

pytestmark = pytest.mark.slow


HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def desk(owner):
    return Desk(owner)


def filled_in(desk, task):
    """What the browser would send from the edit page, untouched."""
    form = desk.get("tasks_task_edit", task["id"]).context["form"]
    values = {field.name: "" if field.value() is None else field.value() for field in form}
    return values | {f"initial-{name}": value for name, value in values.items()}


def test_needs_you_lists_what_only_a_person_can_move_and_clears_it(desk, manager, writer, editor, clock):
    proposed = create(manager, title="Widen it", escalation=True)
    submitted = hand_in(writer, create(manager, review="human"), summary="All green")
    parked = create(manager)
    for _ in range(3):
        let_expire(writer, parked, clock)
    hand_in(writer, create(manager, title="Not for people", review="commissioner"))
    create(editor, title="Not for this person", escalation=True)

    home = desk.read("index")
    assert all(text in home for text in ("Widen it", "All green", "ran out 3 times", "(3) Needs you"))
    assert "Not for" not in home
    for task, decision in [(proposed, "approve"), (submitted, "accept"), (parked, "unblock")]:
        decide(desk, home, task, decision)

    assert [read(manager, task)["status"] for task in (proposed, submitted, parked)] == ["open", "closed", "open"]
    assert "Nothing needs you" in desk.read("index")


def test_returned_work_takes_the_feedback_to_the_agent_and_the_timeline(desk, manager, writer):
    task = hand_in(writer, create(manager, review="human"))

    decide(desk, desk.read("index"), task, "return", "Add a test")

    assert "Add a test" in last_letter(writer)["body"]
    steps = desk.get("tasks_task_change", task["id"]).context["steps"]
    assert [(step.verb, step.words) for step in steps] == [
        ("created", ""),
        ("claimed", ""),
        ("submitted", ""),
        ("returned", "Add a test"),
    ]


def test_a_stale_page_approves_nothing_and_says_what_happened(desk, manager):
    task = create(manager, escalation=True)
    home = desk.read("index")
    ok(edit(manager, task, description="And drop the database."))

    answer = decide(desk, home, task, "approve")

    assert "shop/manager edited it" in answer
    assert read(manager, task)["status"] == "proposed"
    decide(desk, desk.read("index"), task, "approve")
    assert read(manager, task)["status"] == "open"


def test_a_confirmation_shows_the_task_that_it_would_open_wherever_it_can_be_approved(desk, manager):
    task = create(manager, description="Rewrite it all", escalation=True)
    question = manager.ask(task=task["id"])

    def pages():
        own = desk.read("messaging_confirmation_change", question["id"])
        return [own, desk.read("index"), desk.read("messaging_confirmation_review_many")]

    assert all(re.search("also approves the proposed task.*Rewrite it all", page, re.DOTALL) for page in pages())
    ok(edit(manager, task, title="Wider"))
    assert all("will not open the proposed task" in page for page in pages())


def test_no_page_shows_another_projects_task(desk, manager, editor):
    foreign = create(editor, title="Secret plan", slug="plan")
    own = create(manager, depends_on=[foreign["id"]])
    question = manager.ask(task=foreign["id"])

    pages = [desk.read(name) for name in ("index", "tasks_task_changelist", "tasks_task_all")]
    pages += [desk.read("tasks_task_change", own["id"]), desk.read("messaging_confirmation_change", question["id"])]
    assert "Secret plan" not in "".join([*pages, desk.read("search", q="secret")])
    assert {desk.get(name, foreign["id"]).status_code for name in ("tasks_task_change", "tasks_task_edit")} == {404}
    assert desk.post("tasks_task_decide", foreign["id"], decision="cancel", seen="x").status_code == 404


def test_agents_text_stays_text(desk, manager, writer):
    task = create(manager, title=HOSTILE, description=HOSTILE, done_when=HOSTILE, review="human")
    hand_in(writer, task, summary=HOSTILE, evidence=[HOSTILE])

    pages = [desk.read("index"), desk.read("tasks_task_changelist"), desk.read("tasks_task_all")]
    for page in [*pages, desk.read("tasks_task_change", task["id"]), desk.read("tasks_task_edit", task["id"])]:
        assert "&lt;img src=x" in page
        assert "<img src=x" not in page


def test_the_board_has_a_column_for_each_status_and_filters_by_project_and_role(boss, manager, writer, editor):
    held, waiting, foreign = act(writer, "claim", create(manager)), create(manager), create(editor)

    def board(**filters):
        columns = Desk(boss).get("tasks_task_changelist", **filters).context["columns"]
        return {column.status: [task.pk for task in column.cards] for column in columns if column.cards}

    assert board() == {"open": [waiting["id"], foreign["id"]], "in_progress": [held["id"]]}
    assert board(project=Project.objects.get(key="blog").pk) == {"open": [foreign["id"]]}
    assert board(role=Role.objects.get(key="writer").pk) == {"in_progress": [held["id"]]}


def test_pages_make_no_more_queries_for_more_tasks(desk, manager, writer, statements):
    def count():
        hand_in(writer, create(manager, review="human", notify=["writer"]), attachments=[writer.upload()["id"]])
        manager.ask(task=create(manager, escalation=True)["id"])
        with statements() as made:
            for name in ("index", "tasks_task_changelist", "tasks_task_all"):
                desk.read(name)
        return len(made)

    assert count() == count() == count()


@pytest.mark.parametrize(("chosen", "assignee"), [("shop", None), ("shop/writer", "shop/writer")])
def test_a_person_creates_a_task(desk, manager, writer, chosen, assignee):
    first = create(manager)
    fields = {"title": "Ship", "review": "human", "priority": 1, "deadline": "2031-05-01T09:30", "notify": "shop,\n"}

    file = SimpleUploadedFile("brief.txt", b"brief")
    desk.post("tasks_task_new", assignee=chosen, depends_on=f" {first['ref']}, ", attachments=[file], **fields)

    task = writer.list("tasks")[0]
    assert (task["title"], task["assignee"], task["person"]) == ("Ship", assignee, "owner")
    assert (task["depends_on"], task["notify"]) == ([first["id"]], ["shop/manager"])
    assert (task["deadline"], writer.download(task["files"][0])) == ("2031-05-01T09:30:00Z", b"brief")


def test_a_refused_task_stays_in_its_form_with_the_cause(desk, manager):
    page = desk.post("tasks_task_new", title="Ship", assignee="shop", review="none", priority=2, depends_on="#99").text
    assert "There is no task #99" in page
    assert 'value="Ship"' in page


def test_an_edit_changes_only_what_the_person_changed(desk, manager, writer):
    file = manager.upload()
    task = create(manager, description="Two\nlines\n", depends_on=[create(manager)["id"]], attachments=[file["id"]])
    form = filled_in(desk, task)
    meanwhile = ok(edit(manager, task, assignee="writer", depends_on=[], title="Renamed"))

    desk.post("tasks_task_edit", task["id"], **form | {"priority": 0})

    assert read(manager, task) == meanwhile | {"priority": 0}
    assert "was reworded after you read it" in desk.post("tasks_task_edit", task["id"], **form | {"title": "Mine"}).text
    desk.post("tasks_task_edit", task["id"], **filled_in(desk, task) | {"keep": []})
    assert read(manager, task)["attachments"] == []


def test_a_notification_links_to_the_tasks_page(desk, manager):
    Channel.objects.create(project=Project.objects.get(), kind="webhook", events=["task.created"])
    create(manager, title="Linked")
    assert "Linked" in desk.client.get(Notification.objects.get().path).text
