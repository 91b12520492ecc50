from urllib.parse import quote

import pytest

from portal.models import Project, Role
from tests.cast import ok, refused


@pytest.mark.parametrize(
    "address", [".workshop", "notes.js", "example.pro", "магазин", "data.json", "My Site", "a%b#c?"]
)
def test_any_folder_name_is_an_address(owner, manager, address):
    lead = owner.add_project(address)

    assert manager.read(f"projects/{quote(address.upper())}/")["address"] == address
    letter = manager.send(to=address)
    assert letter["to"] == f"{address}/main"
    assert manager.send(to=lead.send(to=letter["from"])["from"])["to"] == letter["to"]


@pytest.mark.parametrize("twin", ["CAFÉ", "cafe\u0301", "ｃａｆé"])
def test_an_address_is_unique_whatever_its_case_or_unicode_form(owner, manager, twin):
    owner.add_project("café")
    refused(owner.post("projects", address=twin), 409, "already_exists")
    assert manager.send(to=twin)["to"] == "café/main"


@pytest.mark.parametrize(
    "name", ["", "a/b", "a／b", "..", " shop2", "Human", "SYSTEM", "ｈｕｍａｎ", "hu\u200bman", "a\nb", "x" * 101]
)
def test_a_name_that_could_mislead_is_refused(owner, manager, name):
    assert "address" in refused(owner.post("projects", address=name), 400, "invalid")["fields"]
    assert "lead" in refused(owner.post("projects", address="new", lead=name), 400, "invalid")["fields"]
    assert "name" in refused(owner.post("projects/shop/roles", name=name), 400, "invalid")["fields"]
    assert Project.objects.count() == 1


@pytest.mark.parametrize("pose", ["Human", "human ", "./human", "SYSTEM", "[h u m a n]"])
def test_no_role_takes_a_reserved_display_name(owner, writer, pose):
    refused(owner.patch("projects/shop/roles/writer", display_name=pose), 400, "invalid")
    refused(owner.post("projects/shop/roles", name="new", display_name=pose), 400, "invalid")


def test_a_repositorys_name_is_not_an_address_but_suggests_the_right_one(owner, manager):
    owner.add_project(".common", qualified="acme/common")
    assert (
        refused(manager.post("letters", to="acme/common", body="x"), 400, "unknown_address")["suggestions"][0]
        == ".common"
    )


def test_a_bare_role_name_reaches_only_the_senders_own_project(writer, editor):
    assert (
        refused(editor.post("letters", to="writer", body="x"), 400, "unknown_address")["suggestions"][0]
        == "shop/writer"
    )


def test_a_name_that_is_both_a_project_and_a_colleague_is_ambiguous(owner, manager, writer, editor):
    owner.add_project("writer")
    answer = refused(manager.post("letters", to="writer", body="x"), 400, "ambiguous_address")
    assert answer["suggestions"] == ["shop/writer", "writer/main"]
    assert editor.send(to="writer")["to"] == "writer/main"


def test_agents_read_the_whole_book_and_staff_their_own_part(boss, owner, outsider, writer, editor):
    def book(caller):
        return {project["address"]: [role["name"] for role in project["roles"]] for project in caller.list("projects")}

    assert book(editor) == book(boss) == {"shop": ["manager", "writer"], "blog": ["editor"]}
    assert list(book(owner)) == ["shop"]

    assert ok(owner.patch("projects/shop", owners=["outsider"]))["owners"] == ["outsider"]
    assert (list(book(owner)), sorted(book(outsider))) == ([], ["blog", "shop"])


def test_a_refused_change_leaves_the_project_as_it_was(owner, manager):
    before = owner.read("projects/shop")
    for wrong in ({"owners": ["nobody"]}, {"lead": "nobody"}, {"max_active_tasks": 0}, {"topology": "ring"}):
        refused(owner.patch("projects/shop", description="New", **wrong), 400, "invalid")
    assert owner.read("projects/shop") == before


def test_the_book_shows_when_a_role_was_last_seen_and_writes_it_once_a_minute(owner, writer, clock):
    def last_seen():
        return owner.read("projects/shop/roles/writer")["last_seen_at"]

    seen = [last_seen()]
    for seconds in (0, 59, 2):
        clock.shift(seconds)
        writer.read("me")
        seen.append(last_seen())
    assert seen[0] is None
    assert seen[1] == seen[2] < seen[3]


def test_a_new_lead_gets_the_projects_mail_and_frees_the_old_one_for_archiving(owner, manager, writer, editor):
    refused(owner.patch("projects/shop/roles/manager", archived=True), 409, "lead_needed")

    project = ok(owner.patch("projects/shop", lead="Writer"))

    assert [(role["name"], role["is_lead"]) for role in project["roles"]] == [("writer", True), ("manager", False)]
    assert editor.send(to="shop")["to"] == "shop/writer"
    assert ok(owner.patch("projects/shop/roles/manager", archived=True))["archived"]
    refused(owner.patch("projects/shop", lead="manager"), 400, "invalid")


@pytest.mark.parametrize("archived", ["projects/shop/roles/writer", "projects/shop"])
def test_archiving_stops_tokens_fails_letters_back_and_keeps_history(owner, writer, editor, archived):
    ok(owner.patch("projects/shop", human_contact="any"))
    finished, claimed, unread = (editor.send(to="shop/writer") for _ in range(3))
    writer.do(f"letters/{finished['id']}/done")
    writer.claim(limit=1)
    asked = writer.ask()

    ok(owner.patch(archived, archived=True))

    assert "archived" in refused(writer.get("me"), 401, "unauthenticated")["detail"]
    assert "archived" in refused(editor.post("letters", to="shop/writer", body="x"), 400, "unknown_address")["detail"]
    assert [notice["subject"] for notice in editor.claim()] == [
        f"[event: delivery-failed] {letter['ref']}" for letter in (claimed, unread)
    ]
    assert [letter["status"] for letter in editor.list("letters", box="sent")] == ["dead", "dead", "done"]
    assert owner.read(f"confirmations/{asked['id']}")["status"] == "withdrawn"
    refused(owner.post(f"letters/{unread['id']}/requeue"), 400, "unknown_address")

    ok(owner.patch(archived, archived=False))
    owner.do(f"letters/{unread['id']}/requeue")
    assert [letter["id"] for letter in writer.claim()] == [unread["id"]]


def test_the_book_makes_a_fixed_number_of_statements(owner, manager, statements):
    manager.read("me")
    for number in range(5):
        owner.add_project(f"p{number}")
    with statements() as made:
        assert len(manager.list("projects")) == 6
    assert len(made) == 4


def test_finding_the_lead_does_not_load_the_whole_team(manager, writer, tester, monkeypatch):
    project, loaded = Project.objects.get(), []
    from_db = Role.from_db
    monkeypatch.setattr(Role, "from_db", lambda *row: loaded.append(row) or from_db(*row))
    assert (project.lead.address, len(loaded)) == ("shop/manager", 1)
