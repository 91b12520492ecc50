import pytest

from portal.models import Project
from tests.admin.desk import Desk
from tests.imports.files import message, post, request, uploads


@pytest.fixture
def desk(owner):
    return Desk(owner)


def test_the_preview_shows_the_rows_as_text_and_only_the_import_stores_them(desk):
    book = {"book.csv": "address,role\nshop,<b>Sells</b>"}

    assert "&lt;b&gt;Sells&lt;/b&gt;" in desk.post("imports", kind="book", file=uploads(book)).text
    assert not Project.objects.exists()

    assert "Imported: 1 new" in desk.post("imports", kind="book", file=uploads(book), store="").text
    assert Project.objects.get().description == "<b>Sells</b>"


def test_a_refused_file_lists_its_rows_and_offers_no_import(desk):
    page = desk.post("imports", kind="book", file=uploads({"book.csv": "address\nshop\nhuman"})).text

    assert "line 3" in page
    assert 'name="store"' not in page


def test_only_ones_own_projects_are_offered_or_accepted(desk, manager, editor):
    assert ">blog<" not in desk.read("imports")
    assert ">shop<" in desk.read("imports")

    desk.post("imports", kind="mailboxes", project="blog", file=uploads({"editor.json": [message()]}), store="")
    assert editor.claim() == []


def test_an_imported_approval_does_not_read_as_a_persons(desk, owner, manager):
    post(owner, "mailboxes", {"human.json": [request(read=True, human_feedback="Go on")]}, project="shop")
    page = desk.read("messaging_confirmation_change", manager.list("confirmations")[0]["id"])

    assert "No person decided this here" in page
    assert "Go on" in page
    assert "party person" not in page
    assert "imported as approved, unverified" in desk.read("messaging_confirmation_changelist")


@pytest.mark.sqlite
def test_the_preview_says_what_each_column_becomes(desk):
    page = desk.post("imports", kind="book", file=uploads({"book.csv": "Folder,Role\nbeta,manager"})).text

    assert "“Folder” becomes the project’s address" in page
    assert "“Role” becomes the project’s description" in page
