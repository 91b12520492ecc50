import random
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from governance.models import EntryTerms, Memory, MemoryClass, Posting, Scope
from governance.places import Place
from governance.recall import bitmaps, index
from governance.services import store
from portal.actors import Actor
from portal.models import Project
from tests.cast import ok, refused
from tests.governance.notes import remember
from tests.governance.questions import Reference, sample

DAY = 24 * 3600


def recalled(caller, q=None, **query):
    return [entry["text"] for entry in caller.list("memory/recall", **({"q": q} if q else {}), **query)]


def keep(owner, texts, *, step=1):
    """Facts of `shop`, in bulk, with ids this far apart."""
    place, last = Place(Scope.PROJECT, Project.objects.get(key="shop")), Memory.objects.order_by("pk").last()
    fields = {"actor": Actor(user=owner.user), "place": place, "memory_class": MemoryClass.PROJECT_FACTS}
    rows = [
        store.draft(id=(last.pk if last else 0) + number * step, text=text, type="project_fact", **fields)
        for number, text in enumerate(texts, 1)
    ]
    index.refresh([row.pk for row in Memory.objects.bulk_create(rows)])


@pytest.mark.parametrize(
    ("language", "asked", "first"), [("english", 37, 35), ("russian", 17, 17), ("chinese", 17, 17)]
)
def test_plain_questions_are_answered_no_worse_than_by_bm25_with_stems(owner, writer, language, asked, first):
    notes, answers = sample(language)
    keep(owner, notes)
    reference = Reference(notes)

    ours = {question: recalled(writer, question) for question in answers}
    theirs = {question: reference.ranked(question) for question in answers}

    def right(found, within):
        return sum(note in found[question][:within] for question, note in answers.items())

    assert [right(ours, within) >= right(theirs, within) for within in (1, 3, 10)] == [True] * 3
    assert (len(answers), right(ours, 1)) == (asked, first)


def test_the_order_is_that_of_bm25_with_every_word_first_on_either_database(owner, writer):
    chance, vocabulary = random.Random(1), [f"w{number}x" for number in range(300)]
    often = list(accumulate(1 / rank for rank in range(1, 301)))

    def text(least, most):
        return " ".join(chance.choices(vocabulary, cum_weights=often, k=chance.randint(least, most)))

    notes = list(dict.fromkeys(text(4, 30) for _ in range(600)))
    keep(owner, notes, step=50)
    reference = Reference(notes)

    for question in [text(1, 8) for _ in range(30)]:
        assert recalled(writer, question) == reference.ranked(question, every_word_first=True)[:10], question


@pytest.mark.parametrize(
    ("note", "question"),
    [
        ("The database is backed up every night", "when do backups run?"),
        ("Backups run nightly", "do we back up?"),
        ("Счета отправляют по пятницам", "«счёт»"),
        ("数据库的备份在夜里", "数据库备份"),
        ("We run PostgreSQL", "postgr"),
        ("Ship it 🚀", "🚀"),
    ],
)
def test_a_word_is_found_in_another_form(writer, note, question):
    remember(writer, "project_fact", note)
    remember(writer, "project_fact", "Prices are in euros")
    assert recalled(writer, question)[0] == note


def test_an_old_long_entry_with_every_word_comes_before_all_that_score_higher(owner, writer):
    both = "alpha beta " + "filler " * 300
    keep(owner, [both, *(f"{word} {word} {number}" for number in range(100) for word in ("alpha", "beta"))])
    assert recalled(writer, "beta alpha", limit=1) == [both]


def test_what_a_caller_may_not_see_is_neither_found_nor_weighed(owner, outsider, writer, tester, editor):
    seen = ["Apples are red", "Pears are green", "Pears are ripe"]
    for text in seen:
        remember(writer, "project_fact", text)
    for number in range(4):
        remember(editor, "project_fact", f"Apples {number}")
        remember(tester, "project_fact", f"Apples {number}", scope="role")
    remember(writer, "workflow_rule", "Never eat apples or pears")

    assert recalled(writer, "apples or pears") == [seen[0], seen[2], seen[1]]
    assert (len(recalled(owner, "apples")), len(recalled(outsider, "apples"))) == (5, 4)
    assert recalled(outsider, "pears") == []


def test_the_index_follows_an_entry_out_of_force_and_keeps_no_word_of_it(owner, writer, clock):
    task = ok(owner.post("tasks", title="Work", project="shop"), 201)
    writer.do(f"tasks/{task['id']}/claim")
    remember(writer, "recovery_hint", "Zebra hint", task=task["id"])
    remember(writer, "project_fact", "Zebra on Monday", key="day")
    fact = remember(writer, "project_fact", "Zebra on Tuesday", key="day")
    assert sorted(recalled(writer, "zebras monday")) == ["Zebra hint", "Zebra on Tuesday"]

    writer.do(f"tasks/{task['id']}/complete", summary="Done")
    owner.do(f"memory/{fact['id']}/retire")

    assert (recalled(writer, "zebras"), Posting.objects.count(), EntryTerms.objects.count()) == ([], 0, 0)


def test_a_stale_buffer_takes_no_place(writer, clock):
    remember(writer, "project_fact", "The zebra is kept in the far stable")
    remember(writer, "recovery_hint", "Zebra")
    clock.shift(8 * DAY)
    assert recalled(writer, "zebra", limit=1) == ["The zebra is kept in the far stable"]


def test_filters_narrow_before_the_limit_and_a_ref_names_its_entry(owner, writer, tester):
    own = remember(writer, "stable_fact", "A zebra of my very own", scope="role", key="pet")
    remember(writer, "project_fact", "Zebra")

    for narrowed in ({"class": "long_term_memory"}, {"scope": "role"}, {"key": "pet"}, {"type": "stable_fact"}):
        assert recalled(writer, "zebras", limit=1, **narrowed) == [own["text"]]
    assert recalled(owner, "zebras", role="shop/tester") == recalled(owner, "zebras", project="shop") == ["Zebra"]
    assert (recalled(writer, own["ref"]), recalled(tester, own["ref"])) == ([own["text"]], [])


def test_a_task_recalls_the_lessons_and_facts_that_bear_on_it(manager, writer, editor):
    for text in ("Invoices are rounded to cents", "The logo is in the footer"):
        remember(writer, "project_fact", text)
    remember(writer, "key_event", "Sent an invoice")
    task = ok(manager.post("tasks", title="Fix the invoice", description="It is wrong in the total"), 201)

    assert recalled(writer, for_task=task["ref"]) == ["Invoices are rounded to cents"]
    refused(editor.get("memory/recall", for_task=task["ref"]), 403, "forbidden")


@pytest.mark.parametrize(
    ("query", "field"),
    [({}, "q"), ({"q": "a\0"}, "q"), ({"q": "a" * 1001}, "q"), ({"q": "a", "for_task": 1}, "for_task")],
)
def test_a_bad_question_names_its_field(writer, query, field):
    assert list(refused(writer.get("memory/recall", **query), 400, "invalid")["fields"]) == [field]


def test_the_longest_question_is_answered(writer):
    question = "".join(map(chr, range(0x4E00, 0x4E00 + 1000)))
    remember(writer, "project_fact", question[500:510])
    assert recalled(writer, question) == [question[500:510]]
    assert recalled(writer, " ".join(f"x{number}" for number in range(200))) == []


@pytest.mark.sqlite
@settings(max_examples=60)
@given(st.lists(st.tuples(*[st.integers(0, 40)] * 3), min_size=1, max_size=50), st.integers(1, 12))
def test_arithmetic_on_planes_is_that_on_each_entry(rows, count):
    first, second, factor = (
        [sum((number >> bit & 1) << place for place, number in enumerate(column)) for bit in range(6)]
        for column in zip(*rows, strict=True)
    )
    best = sorted((((a + b) * c, place) for place, (a, b, c) in enumerate(rows)), reverse=True)[:count]

    found = bitmaps.greatest(bitmaps.times(bitmaps.plus(first, second), factor), 2 ** len(rows) - 1, count)

    assert sorted(found) == sorted(place for _number, place in best)
    assert bitmaps.unpacked(bitmaps.packed(first[0])) == first[0]
