from importlib import import_module

import pytest
from django.apps import apps

from messaging import jobs
from messaging.models import Letter
from tests.cast import ok, refused
from tests.tasks.board import act, attempt_to, create, events, hand_in, read


@pytest.fixture
def hub(owner, manager):
    ok(owner.patch("projects/shop", topology="hub"))


def make_lead(owner, name):
    ok(owner.patch("projects/shop", lead=name))


def notes(agent):
    return [letter["id"] for letter in reversed(agent.list("letters", type="note"))]


def test_a_hubs_unfinished_letters_pass_to_the_new_hub_and_both_are_told(hub, owner, manager, writer, tester, editor):
    finished, claimed = writer.send(to="shop"), writer.send(to="manager")
    manager.claim()
    manager.do(f"letters/{finished['id']}/done")
    unread = editor.send(to="shop/manager")

    make_lead(owner, "tester")

    refused(manager.post(f"letters/{claimed['id']}/done", attempt=1), 404, "not_found")
    *passed, notice = tester.claim()
    assert ([letter["id"] for letter in passed], notes(manager)) == ([claimed["id"], unread["id"]], [finished["id"]])
    assert tester.send(in_reply_to=claimed["id"], settle=True)["to"] == "shop/writer"
    for told in (notice, *manager.claim()):
        assert (told["subject"], told["authority"]) == ("[event: lead-changed] shop", "system")
        assert f"{claimed['ref']}, {unread['ref']}" in told["body"]


def test_in_an_open_team_only_what_was_addressed_to_the_project_passes(owner, manager, writer, tester):
    to_project, by_name = writer.send(to="shop"), writer.send(to="manager")
    anyones, its_own = create(owner, project="shop"), create(owner, assignee="shop/manager")

    make_lead(owner, "tester")

    assert (notes(tester), notes(manager)) == ([to_project["id"]], [by_name["id"]])
    assert (events(tester, anyones), events(manager, its_own)) == (["created"], ["created"])


def test_the_new_lead_gets_neither_its_own_letter_nor_a_second_copy(hub, owner, manager, tester):
    own, both = tester.send(to="shop"), owner.send(to="shop/*")
    make_lead(owner, "tester")
    jobs.recover_stale_letters()
    assert (notes(manager), len(notes(tester))) == ([own["id"], both["id"]], 1)


def test_a_held_letter_passes_unseen_and_is_released_to_the_new_hub(hub, owner, manager, writer, tester):
    ok(owner.patch("projects/shop", max_hops=1))
    held = writer.send(in_reply_to=manager.send(to="writer")["id"])

    make_lead(owner, "tester")

    assert held["ref"] not in str(tester.claim())
    owner.do(f"letters/{held['id']}/release")
    assert notes(tester) == [held["id"]]


def test_a_letter_that_raced_the_change_follows_with_the_next_sweep(owner, manager, writer, tester):
    make_lead(owner, "tester")
    late = writer.send(to="manager")
    Letter.objects.filter(pk=late["id"]).update(to_lead=True)
    jobs.recover_stale_letters()
    assert notes(tester) == [late["id"]]


def test_letters_from_before_addresses_were_kept_pass_if_the_office_was_meant(owner, manager, writer, tester, editor):
    inside, outside = writer.send(to="shop"), editor.send(to="shop")
    Letter.objects.update(to_lead=False)
    import_module("messaging.migrations.0007_letters_to_leads").mark(apps, None)

    make_lead(owner, "tester")

    assert (notes(manager), notes(tester)) == ([inside["id"]], [outside["id"]])


def test_a_hubs_reviews_pass_too_but_nobody_reviews_its_own_work(hub, owner, manager, writer, tester):
    waiting = hand_in(writer, create(manager, assignee="writer", review="commissioner"))
    later = create(manager, assignee="writer", review="commissioner")
    own = hand_in(tester, create(manager, assignee="tester", review="commissioner"))

    make_lead(owner, "tester")

    assert events(tester, waiting) == ["submitted", "review_passed"]
    assert act(tester, "accept", waiting)["status"] == "closed"
    assert hand_in(writer, later)["reviewer"] == "shop/tester"
    assert read(owner, own)["reviewer"] == "human"
    refused(attempt_to(tester, "accept", own), 403, "person_required")


def test_so_does_a_review_for_which_the_hub_was_named(hub, owner, manager, writer, tester):
    others, own = (
        create(owner, assignee=f"shop/{name}", review="peer", reviewer="shop/manager") for name in ("writer", "tester")
    )
    make_lead(owner, "tester")
    assert [hand_in(writer, others)["reviewer"], hand_in(tester, own)["reviewer"]] == ["shop/tester", "human"]
