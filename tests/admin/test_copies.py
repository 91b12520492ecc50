from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import resolve

from portal import limits
from tests.admin.desk import Desk, url


def test_a_person_sees_one_letter_with_its_recipients(desk, manager, writer, tester):
    letter = manager.send(to="shop/*", cc=["human"], subject="Freeze", body="No merges today")
    writer.claim()

    for query in ({}, {"q": "merges"}, {"box": "agents"}):
        page = desk.get("messaging_letter_changelist", **query)
        assert [row.thread_size for row in page.context["rows"]] == [1]
        assert "unread × 2" in page.text
    for ref in (letter["ref"], *letter["copies"]):
        thread = desk.read("messaging_letter_change", ref[2:])
        assert thread.count("No merges today") == 1
        assert all(words in thread for words in ("shop/writer", "shop/tester", "in progress", "Mark done"))
    assert "shop/tester" in desk.read("index")
    assert desk.read("search", q="merges").count("Freeze") == 1


def test_another_projects_owner_sees_only_the_copy_that_reached_it(outsider, manager, writer, editor):
    [copy] = manager.send(to="writer", cc=["blog"])["copies"]
    desk = Desk(outsider)
    for page in (desk.read("messaging_letter_changelist"), desk.read("messaging_letter_change", copy[2:])):
        assert "blog/editor" in page
        assert "shop/writer" not in page


def test_a_person_writes_to_everyone_with_files(desk, manager, writer):
    files = [SimpleUploadedFile("a.txt", b"A"), SimpleUploadedFile("b.txt", b"B")]
    page = desk.post("messaging_letter_write", to="shop/*", body="Read these", attachments=files).text

    assert "to shop/manager, shop/writer" in page
    for agent in (manager, writer):
        assert [agent.download(file) for file in agent.claim()[0]["files"]] == [b"A", b"B"]


def test_a_person_answers_with_a_file(desk, manager):
    asked = manager.send(to="human")
    desk.post("messaging_letter_reply", asked["id"], body="Here", settle="1", attachments=SimpleUploadedFile("a", b"A"))

    assert manager.download(manager.claim()[0]["files"][0]) == b"A"
    for page in (url("messaging_letter_write"), url("messaging_letter_reply", 1)):
        assert resolve(page).func.body_limit.size > limits.FILE_BYTES


def test_a_refused_letter_says_that_its_files_must_be_chosen_again(desk, manager, writer):
    asked, file = manager.send(to="human"), SimpleUploadedFile("a", b"A")
    written = desk.post("messaging_letter_write", to="shop/*", cc="shop/nobody", body="Hi", attachments=file).text
    answered = desk.post("messaging_letter_reply", asked["id"], body="", attachments=file).text

    assert "not in the address book" in written
    assert all("Choose these files again" in page for page in (written, answered))
    assert writer.claim() == []
