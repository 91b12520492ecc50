import pytest

from tests.cast import ok, refused


def found(caller, q, **query):
    return [hit["ref"] for hit in caller.list("search", q=q, **query)]


def test_one_search_finds_every_kind_newest_first(owner, manager, writer):
    ok(owner.patch("projects/shop", description="Sells ПЕЧЕНЬЕ"))
    letter = manager.send(to="writer", body="Где печенье?")
    asked = manager.ask(body="More печенье for 支付?")

    assert found(writer, "Печенье") == [asked["ref"], letter["ref"], "shop"]
    assert found(writer, "печенье", kind="letter") == [letter["ref"]]
    assert found(writer, "支付 печенье") == [asked["ref"]]
    assert writer.read(f"letters/{letter['id']}")["status"] == "unread"


def test_search_finds_only_what_the_caller_may_see(owner, outsider, manager, writer, tester, editor):
    letter = manager.send(to="writer", body="launch date")
    asked = manager.ask(body="launch now?")

    assert found(owner, "launch") == [asked["ref"], letter["ref"]]
    assert found(tester, "launch") == [asked["ref"]]
    for stranger in (editor, outsider):
        assert found(stranger, "launch") == found(stranger, letter["ref"]) == []


def test_a_task_is_found_only_by_those_who_see_it_whole(manager, writer, editor):
    task = ok(manager.post("tasks", title="Fix login", done_when="Passwords work"), 201)

    assert found(writer, "login passwords", kind="task") == found(writer, task["ref"], kind="task") == [task["ref"]]
    assert found(editor, "passwords") == found(editor, task["ref"]) == []


def test_memory_is_found_only_while_it_is_in_force_for_the_caller(manager, writer, editor):
    fact = manager.post("memory", type="project_fact", text="Deploys go out on Friday.").json()
    candidate = manager.post("memory", type="workflow_rule", text="Never deploy on Friday.").json()

    assert found(writer, "friday", kind="memory") == [fact["ref"]]
    assert found(writer, candidate["ref"]) == found(editor, "friday") == []


def test_what_a_ref_names_comes_before_what_mentions_it(manager, writer):
    first = manager.send(to="writer")
    second = manager.send(to="writer", body=f"See {first['ref']}")

    assert found(writer, first["ref"]) == found(writer, str(first["id"])) == [first["ref"], second["ref"]]


@pytest.mark.parametrize("limit", [1, 2, 3])
def test_pages_give_each_hit_once(manager, writer, limit):
    number = manager.send(to="writer")["id"]
    for _ in range(3):
        manager.send(to="writer", body=f"Order {number}")
        manager.ask(body=f"Order {number}?")

    refs, url = [], f"/api/v1/search?q={number}&limit={limit}"
    while url:
        page = ok(manager.client.get(url))
        refs += [hit["ref"] for hit in page["results"]]
        url = page["next"]

    assert len(refs) == 7
    assert refs == found(manager, str(number))


def test_the_excerpt_shows_the_place_that_matched(manager, writer):
    manager.send(to="writer", subject="Long", body="filler " * 2000 + "the Needle here" + " filler" * 2000)

    [hit] = writer.list("search", q="needle")

    assert (hit["kind"], hit["title"], hit["status"]) == ("letter", "Long", "unread")
    assert "the Needle here" in hit["excerpt"]
    assert len(hit["excerpt"]) < 250


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ({}, "q"),
        ({"q": " "}, "q"),
        ({"q": "a\0"}, "q"),
        ({"q": "a", "kind": "mail"}, "kind"),
        ({"q": "a", "cursor": "x"}, "cursor"),
    ],
)
def test_a_bad_search_names_its_field(manager, query, field):
    assert list(refused(manager.get("search", **query), 400, "invalid")["fields"]) == [field]
