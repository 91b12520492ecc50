import pytest

from tests.cast import ok
from tests.tasks.board import act, create, edit, hand_in, read, take


@pytest.fixture
def draft(editor):
    """Closed work of `blog`, with a file."""
    file, task = editor.upload(b"The draft"), create(editor, title="Draft the post")
    hand_in(editor, task, summary="Drafted", attachments=[file["id"]])
    return task | {"file": file}


def opens(caller, file):
    return caller.get(f"files/{file['id']}").status_code == 200


def test_the_holder_gets_a_dependencys_report_and_files_while_it_holds_the_task(draft, editor, manager, writer):
    task = create(editor, assignee="shop/writer", depends_on=[draft["id"]])
    assert (read(writer, task)["inputs"], opens(writer, draft["file"])) == ([], False)

    [given] = take(writer)["inputs"]

    assert (given["ref"], given["from"], given["summary"]) == (draft["ref"], "blog/editor", "Drafted")
    assert writer.download(given["files"][0]) == b"The draft"
    assert read(writer, task)["inputs"] == [given]
    assert "title" not in read(writer, draft)
    assert (read(manager, task)["inputs"], opens(manager, draft["file"])) == ([], False)
    act(writer, "release", task)
    assert not opens(writer, draft["file"])


def test_depending_on_work_that_the_commissioner_cannot_see_gives_nothing_of_it(draft, manager, writer):
    create(manager, assignee="writer", depends_on=[draft["id"]])

    assert (take(writer)["inputs"], opens(writer, draft["file"])) == ([], False)


@pytest.mark.parametrize("commissioner", ["editor", "boss"])
def test_a_lead_gains_nothing_by_pointing_anothers_task_at_what_only_they_see(request, commissioner, draft, manager):
    task = create(request.getfixturevalue(commissioner), project="shop")
    ok(edit(manager, task, depends_on=[draft["id"]]))

    assert (take(manager)["inputs"], opens(manager, draft["file"])) == ([], False)


def test_the_commissioner_can_add_an_input_later(draft, editor, manager):
    ok(edit(editor, create(editor, project="shop"), depends_on=[draft["id"]]))

    assert [one["summary"] for one in take(manager)["inputs"]] == ["Drafted"]


def test_a_hub_passes_on_the_accepted_result_alone(hub, writer, tester):
    first, files = create(hub, assignee="writer"), [writer.upload(b"Wrong"), writer.upload(b"Right")]
    create(hub, assignee="tester", depends_on=[first["id"]])
    hand_in(writer, first, summary="Wrong", attachments=[files[0]["id"]])
    act(hub, "return", first, feedback="Again")
    hand_in(writer, first, summary="Right", attachments=[files[1]["id"]])
    ok(writer.post(f"tasks/{first['id']}/notes", text="Between us"), 201)
    act(hub, "accept", first)

    claimed = take(tester)

    assert [one["summary"] for one in claimed["inputs"]] == ["Right"]
    assert [opens(tester, file) for file in files] == [False, True]
    assert "Between us" not in str(claimed)


def test_a_members_report_that_the_commissioner_may_not_read_is_no_input(owner, manager, writer, editor):
    first = create(editor, assignee="shop/writer")
    hand_in(writer, first, summary="Inside the team")
    ok(owner.patch("projects/shop", topology="hub"))
    create(editor, assignee="shop/manager", depends_on=[first["id"]])

    assert take(manager)["inputs"] == []
