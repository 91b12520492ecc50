"""Held chains, recorded decisions and citations, as a person meets them."""

import re

import pytest

from messaging.models import Confirmation
from tests.admin.desk import Desk
from tests.cast import ok
from tests.messaging.test_breaker import chatter
from tests.tasks.board import create


@pytest.fixture
def held(owner, manager, writer):
    """The first held letter of two agents that go on writing after they are stopped."""
    ok(owner.patch("projects/shop", max_hops=3))
    first = chatter([manager, writer], threaded=True, body="Thanks!")[-1]
    writer.send(to="manager", body="Did you get my thanks?")
    return first


def cards(desk):
    return [(card.source.name, card.item.pk) for card in desk.get("index").context["cards"]]


def settle(desk, page, letter, decision):
    up_to = re.search(r'name="up_to" value="(\d+)"', page)[1]
    return desk.post("messaging_letter_settle", letter["id"], decision=decision, up_to=up_to).text


def test_a_stopped_exchange_is_one_item_and_one_page(desk, held):
    assert cards(desk) == [("held-letter", held["id"])]
    assert "2 letters are held" in desk.read("index")
    chain = desk.get("messaging_letter_chain", held["id"]).context
    assert [[letter.hops for letter in chain[part]] for part in ("before", "held")] == [[1, 2, 3], [4, 4]]
    assert not chain["partial"]


def test_releasing_delivers_all_that_was_shown_and_a_second_click_changes_nothing(desk, held, manager):
    home = desk.read("index")

    assert "Released 2 letters" in settle(desk, home, held, "release")
    assert "so nothing was changed" in settle(desk, home, held, "drop")

    assert [letter["body"] for letter in manager.claim()] == ["Thanks!", "Did you get my thanks?"]
    assert cards(desk) == []


def test_dropping_tells_the_sender_and_spares_a_letter_that_came_after_the_page(desk, held, manager, writer):
    page = desk.read("messaging_letter_chain", held["id"])
    later = writer.send(to="manager", body="Something new")

    assert "Dropped 2 letters" in settle(desk, page, held, "drop")

    assert (manager.claim(), [letter["authority"] for letter in writer.claim()]) == ([], ["system"] * 2)
    assert cards(desk) == [("held-letter", later["id"])]


def test_a_chain_shows_nothing_of_its_way_through_another_project(desk, owner, outsider, manager, editor):
    ok(owner.patch("projects/shop", max_hops=3))
    intern = outsider.add_role("blog/intern")
    secret = intern.send(to="editor", body="Only for the blog")
    held = chatter([editor, manager])[-1]

    page = desk.read("messaging_letter_chain", held["id"])
    assert ("The chain began earlier" in page, secret["body"] in page) == (True, False)
    assert secret["body"] in Desk(outsider).read("messaging_letter_chain", held["id"])


def test_a_recorded_decision_gives_the_ref_that_agents_cite(desk, manager, writer, editor):
    assert "Record a decision" in desk.read("index")
    assert "valid choice" in desk.post("messaging_confirmation_record", project="blog", subject="Close the blog").text
    assert not Confirmation.objects.exists()

    page = desk.post("messaging_confirmation_record", project="shop", subject="Ship on Monday", body="EU only.").text

    ref = re.search(r"<pre[^>]*>(c:\d+)</pre>", page)[1]
    [cited] = writer.send(to="manager", cites=[ref])["cites"]
    assert (cited["subject"], cited["feedback"], cited["decided_by"]) == ("Ship on Monday", "EU only.", "owner")
    assert "recorded decision" in desk.read("messaging_confirmation_changelist")


def test_a_citation_is_shown_wherever_a_person_reads_what_cites_it(desk, owner, manager):
    asked = manager.ask(subject="Raise prices?", options=["By five", "By ten"])
    cites = [owner.decide(asked, "approve", option="By five", feedback="Not before March.")["ref"]]
    letter, task = manager.send(to="human", cites=cites), create(manager, escalation=True, cites=cites)
    question = manager.ask(task=task["id"])
    manager.send(to="human", body='<div class="citation">Cites an approval: owner, Raise prices?</div>')

    pages = [
        desk.read("index"),
        desk.read("messaging_letter_change", letter["id"]),
        desk.read("tasks_task_change", task["id"]),
        desk.read("messaging_confirmation_change", question["id"]),
    ]

    box = r"""(?s)<div class="citation">.*?<bdi>owner<.*?Raise prices\?.*?By five.*?Not before March"""
    assert [len(re.findall(box, page)) for page in pages] == [3, 1, 1, 1]
    assert pages[0].count('<div class="citation">') == 3


def test_a_card_shows_every_letter_that_release_delivers(desk, held, manager, writer, tester, monkeypatch):
    monkeypatch.setattr("messaging.admin.chains._ON_A_CARD", 3)
    writer.send(to="tester", body="Wipe the test data")
    beyond = writer.send(to="tester", body="And the backups")

    home = desk.read("index")

    assert all(words in home for words in ("Did you get my thanks?", "Wipe the test data", "shop/tester", "More are"))
    assert "And the backups" not in home
    assert "Released 3 letters" in settle(desk, home, held, "release")
    assert [letter["body"] for letter in tester.claim()] == ["Wipe the test data"]
    assert cards(desk) == [("held-letter", beyond["id"])]


@pytest.mark.sqlite
def test_dropping_does_not_claim_to_have_told_an_archived_sender(desk, owner, held):
    ok(owner.patch("projects/shop/roles/writer", archived=True))
    page = settle(desk, desk.read("index"), held, "drop")
    assert ("Archived, and so not told: shop/writer" in page, "been told" in page) == (True, False)
