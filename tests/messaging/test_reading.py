import pytest
from django.utils import timezone

from tests.cast import ok, refused


def ids(letters):
    return [letter["id"] for letter in letters]


def test_listing_searching_and_viewing_leave_a_letter_unread(owner, manager, writer):
    sent = manager.send(to="writer", body="Release notes")

    assert ids(writer.list("letters")) == ids(writer.list("letters", q="notes")) == [sent["id"]]
    assert writer.read(f"letters/{sent['id']}") == owner.read(f"letters/{sent['id']}") == sent

    assert ids(writer.claim()) == [sent["id"]]


def test_each_box_holds_only_the_callers_own_letters(owner, outsider, manager, writer, tester, editor):
    got, gave = manager.send(to="writer"), writer.send(to="tester")
    for_person, from_person = manager.send(to="human"), owner.send(to="shop/tester")
    abroad = editor.send(to="shop")

    def boxes(caller):
        return [ids(caller.list("letters", box=box)) for box in ("inbox", "sent", "all")]

    assert boxes(writer) == [ids([got]), ids([gave]), ids([gave, got])]
    assert boxes(owner) == [ids([for_person]), ids([from_person]), ids([abroad, from_person, for_person, gave, got])]
    assert boxes(outsider) == [[], [], ids([abroad])]


def test_filters_narrow_the_inbox(owner, manager, writer, tester, clock):
    question = manager.send(to="writer", type="question")
    answer = writer.send(in_reply_to=question["id"])
    writer.do(f"letters/{question['id']}/done")
    clock.shift(10)
    note, order = tester.send(to="writer"), owner.send(to="shop/writer")

    assert ids(writer.list("letters", status="done")) == ids(writer.list("letters", type="question")) == ids([question])
    assert ids(writer.list("letters", **{"from": "tester"})) == ids([note])
    assert ids(writer.list("letters", **{"from": "Human"})) == ids([order])
    assert ids(writer.list("letters", box="sent", to="shop")) == ids([answer])
    assert ids(writer.list("letters", since=timezone.now().isoformat())) == ids([order, note])
    for member in (question, answer):
        assert ids(writer.list("letters", box="all", thread=member["ref"])) == ids([answer, question])


@pytest.mark.parametrize(
    ("words", "found"),
    [("ОТЧЁТ", True), ("发布", True), ("STRASSE готов", True), ("100%", True), ("1_0", False), ("отчёт OR x", False)],
)
def test_words_are_found_in_any_language_and_case(manager, writer, words, found):
    manager.send(to="writer", subject="Отчёт готов", body="准备发布了。Straße, 100% done")
    assert bool(writer.list("letters", q=words)) == found


@pytest.mark.parametrize(
    "query",
    [
        {"status": "unraed"},
        {"box": "trash"},
        {"since": "yesterday"},
        {"since": "0001-01-01T00:00:00+14:00"},
        {"since": "9999-12-31T23:59:59-14:00"},
        {"thread": "c:1"},
        {"thread": 999},
        {"task": "i:1"},
        {"limit": 201},
        {"cursor": "abc"},
        {"stauts": "done"},
        {"q": "a\0b"},
        {"status": ["done", "dead"]},
    ],
)
def test_an_unknown_filter_or_value_is_an_error_not_an_empty_list(writer, query):
    assert list(refused(writer.get("letters", **query), 400, "invalid")["fields"]) == list(query)


def test_filtering_by_an_unknown_sender_suggests_a_real_one(writer):
    assert (
        refused(writer.get("letters", **{"from": "manger"}), 400, "unknown_address")["suggestions"][0] == "shop/manager"
    )


def test_pages_neither_skip_nor_repeat_while_letters_arrive(manager, writer):
    sent = [manager.send(to="writer", type="a") for _ in range(5)]
    page = writer.read("letters", limit=2, type="a")
    seen = page["results"]
    while page["next"]:
        manager.send(to="writer", type="a")
        page = ok(writer.client.get(page["next"]))
        seen += page["results"]
    assert ids(seen) == ids(sent)[::-1]


def test_an_inbox_page_makes_two_statements(owner, manager, writer, statements):
    for sender in (manager, owner) * 5:
        sender.send(to="shop/writer")
    writer.read("me")
    with statements() as made:
        assert len(writer.list("letters")) == 10
    assert len(made) == 2
