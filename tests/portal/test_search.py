import pytest

from tests.admin.desk import Desk
from tests.cast import ok, refused

pytestmark = pytest.mark.slow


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


def write(kind, agent, text):
    """An object of this kind that only the agent's project may see."""
    path, fields = {
        "letter": ("letters", {"to": "human", "subject": "Note", "body": text}),
        "confirmation": ("confirmations", {"subject": "May I?", "body": text}),
        "task": ("tasks", {"title": "Work", "description": text}),
        "memory": ("memory", {"type": "project_fact", "text": text}),
    }[kind]
    return ok(agent.post(path, **fields), 201)["ref"]


def on_the_search_page(desk, q):
    return [row.ref for _title, _template, rows, _more in desk.get("search", q=q).context["found"] for row in rows]


@pytest.mark.parametrize(
    ("kind", "route"),
    [("letter", "letters"), ("confirmation", "confirmations"), ("task", "tasks"), ("memory", "memory")],
)
def test_each_door_finds_the_same_words_and_only_for_their_readers(owner, outsider, manager, editor, kind, route):
    text = 'Починить ВХОД до 准备发布新版本: it\'s "NEAR" (x* OR y)'
    mine, theirs = write(kind, manager, text), write(kind, editor, text)
    write(kind, manager, "Nothing to see")
    box = {"box": "all"} if kind == "letter" else {}

    for agent, person, own in ((manager, owner, mine), (editor, outsider, theirs)):
        desk = Desk(person)
        for expected, questions in (
            ([own], ["вход", "发布", 'it\'s "near"', "(x* OR y"]),
            ([], ["выход", "发版", "вход OR absent", "вход NOT absent", "вход | !y", "terms:вход\\"]),
        ):
            for q in questions:
                assert on_the_search_page(desk, q) == expected, q
                for caller in (agent, person):
                    assert found(caller, q, kind=kind) == expected, q
                    assert [row["ref"] for row in caller.list(route, q=q, **box)] == expected, q


def test_a_role_s_own_memory_is_not_found_by_its_teammate(owner, writer, tester):
    own = ok(writer.post("memory", type="project_fact", scope="role", key="spelling", text="Британский вариант"), 201)

    assert found(writer, "британский spelling") == on_the_search_page(Desk(owner), "британский") == [own["ref"]]
    assert found(tester, "британский") == tester.list("memory", q="британский") == []


def test_the_search_page_finds_memory_in_every_stage_by_the_index(owner, manager, statements):
    old, new = (manager.post("memory", type="project_fact", key="day", text=f"Ship on {day}") for day in ("Mon", "Tue"))
    candidate = manager.post("memory", type="workflow_rule", text="Never ship at night.")
    desk = Desk(owner)

    with statements() as made:
        assert sorted(on_the_search_page(desk, "ship")) == sorted(one.json()["ref"] for one in (old, new, candidate))
        assert [row["ref"] for row in manager.list("memory", q="ship")] == [new.json()["ref"]]

    assert sum('FROM "governance_memory"' in sql and "portal_search" in sql for sql in made) == 4
