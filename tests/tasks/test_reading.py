import pytest

from messaging.jobs import remove_unattached_files
from tests.cast import ok, refused
from tests.tasks.board import act, create, edit, hand_in, read, take


def numbers(caller, **filters):
    return [task["id"] for task in caller.list("tasks", **filters)]


def test_a_role_with_no_part_in_a_task_sees_only_its_card(manager, writer, editor):
    task = hand_in(writer, create(manager, title="Secret plan", slug="plan"))
    card = {
        "id": task["id"],
        "ref": task["ref"],
        "number": task["id"],
        "slug": f"task-{task['id']}",
        "project": "shop",
        "status": "closed",
    }

    assert read(editor, task) == card
    assert editor.list("tasks") == editor.list("tasks", project="shop", status="closed") == [card]
    assert editor.read("search", q="secret")["results"] == []


@pytest.mark.parametrize(
    "filters", [{"q": "login"}, {"assignee": "shop/writer"}, {"commissioner": "shop"}, {"ready": "1"}, {"overdue": "0"}]
)
def test_no_filter_gives_away_what_a_card_leaves_out(manager, writer, editor, filters):
    task = create(manager, assignee="writer")
    assert (numbers(writer, **filters), numbers(editor, **filters)) == ([task["id"]], [])


def test_a_commissioner_and_those_notified_see_it_whole(manager, editor, outsider):
    commissioned, followed = create(editor, project="shop"), create(manager, notify=["blog"])

    assert [task["title"] for task in editor.list("tasks")] == ["Fix login"] * 2
    assert numbers(outsider) == [commissioned["id"]]
    refused(outsider.get(f"tasks/{followed['id']}"), 404, "not_found")


def test_filters_narrow_the_board(owner, manager, writer):
    held = act(writer, "claim", create(owner, project="shop", title="Починить ВХОД"))
    waiting, ready = create(manager, depends_on=[held["id"]]), create(manager)

    for filters in ({"status": "in_progress"}, {"holder": "writer"}, {"commissioner": "human"}, {"q": "вход"}):
        assert numbers(manager, **filters) == [held["id"]]
    assert numbers(manager, ready="true") == [ready["id"]]
    assert numbers(manager, ready="false", status="open") == [waiting["id"]]
    refused(manager.get("tasks", status="done"), 400, "invalid")


def test_files_follow_the_task_and_its_reports(manager, writer, editor):
    brief, result = manager.upload(b"brief"), writer.upload(b"result")
    task = hand_in(writer, create(manager, attachments=[brief["ref"]]), attachments=[result["ref"]])

    assert (task["attachments"], task["reports"][0]["attachments"]) == ([brief["ref"]], [result["ref"]])
    assert (writer.download(brief), manager.download(result)) == (b"brief", b"result")
    for file in (brief, result):
        refused(editor.get(f"files/{file['id']}"), 404, "not_found")
        refused(editor.post("tasks", title="Mine", attachments=[file["id"]]), 400, "invalid")


def test_attachments_can_be_replaced(manager):
    old, new = manager.upload(b"old"), manager.upload(b"new")
    task = create(manager, attachments=[old["id"]])
    assert ok(edit(manager, task, attachments=[new["id"]]))["attachments"] == [new["ref"]]
    assert ok(edit(manager, task, attachments=[]))["attachments"] == []


def test_a_file_taken_off_a_task_goes_unless_something_still_carries_it(manager, writer, clock):
    files = [manager.upload(content)["id"] for content in (b"by mistake", b"kept", b"on a letter too")]
    task = create(manager, attachments=files)
    manager.send(to="writer", attachments=files[2:])
    ok(edit(manager, task, attachments=[files[1]]))

    clock.shift(2 * 86_400)
    remove_unattached_files()

    assert [manager.get(f"files/{pk}").status_code for pk in files] == [404, 200, 200]


def test_a_letter_names_only_a_task_that_exists(manager, writer):
    assert manager.send(to="writer", task=create(manager)["ref"])["task_status"] == "open"
    refused(manager.post("letters", to="writer", body="See", task=999), 400, "invalid")


def test_the_hot_routes_make_a_fixed_number_of_queries(manager, writer, statements):
    def count(call):
        """Less PostgreSQL's search for the boards to lock."""
        with statements() as made:
            call()
        return len([sql for sql in made if "boardlink" not in sql])

    file = manager.upload()["id"]
    for _ in range(5):
        hand_in(writer, create(manager, review="human", notify=["writer"], attachments=[file]), attachments=[file])
    task = create(manager, assignee="writer")

    assert {
        "create": count(lambda: create(manager, assignee="writer")),
        "claim": count(lambda: take(writer)),
        "complete": count(lambda: act(writer, "complete", task, summary="Done")),
        "read": count(lambda: read(writer, task)),
        "list": count(lambda: writer.list("tasks")),
    } == {"create": 11, "claim": 11, "complete": 20, "read": 4, "list": 11}
