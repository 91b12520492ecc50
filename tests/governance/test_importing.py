from governance.models import Evidence, Memory
from portal.models import Event
from tests.cast import refused
from tests.governance.notes import DAY, in_force, remember

ITEMS = [{"text": "Prices are in euros"}, {"text": "Use uv", "type": "tool_gotcha"}, {"text": "prices are in euros."}]


def stored():
    return Memory.objects.count(), Evidence.objects.count(), Event.objects.count()


def test_an_import_makes_external_candidates_and_a_repeat_adds_nothing(writer, clock):
    known = remember(writer, "project_fact", "Staging is rebuilt nightly")
    items = [*ITEMS, {"text": known["text"]}]

    done = writer.do("memory/import", items=items)

    assert (done["created"], done["known"]) == (2, 2)
    assert [one["created"] for one in done["results"]] == [True, True, False, False]
    assert {one["source"] for one in writer.list("memory/candidates")} == {"external"}
    assert in_force(writer) == [known["text"]]
    before = stored()
    clock.shift(DAY)
    assert (writer.do("memory/import", items=items)["created"], stored()) == (0, before)


def test_a_dry_run_counts_the_same_and_stores_nothing(writer):
    before = stored()
    tried = writer.do("memory/import", items=ITEMS, dry_run=True)
    assert (tried["created"], tried["known"], stored()) == (2, 1, before)
    assert {one["ref"] for one in tried["results"]} == {None}


def test_one_bad_item_stops_the_import_and_is_named(writer):
    bad = {"text": "x" * 5000, "label": "MEMORY.md, line 12"}

    answer = refused(writer.post("memory/import", items=[*ITEMS, bad]), 400, "invalid")

    assert answer["item"] == 4
    assert answer["detail"].startswith("Item 4 (MEMORY.md, line 12): text: The limit is 4,000 characters")
    assert not Memory.objects.exists()


def test_even_a_persons_import_waits_for_review(owner, writer):
    owner.do("memory/import", items=ITEMS)
    assert (in_force(writer), len(writer.list("memory/candidates"))) == ([], 2)


def test_too_many_items_and_items_of_the_wrong_shape_are_refused(writer):
    assert "500" in refused(writer.post("memory/import", items=ITEMS * 167), 400, "invalid")["detail"]
    refused(writer.post("memory/import", items=["Just text"]), 400, "invalid")
