from collections import Counter

import pytest
from django.db import connection
from django.db.models.signals import post_save

from governance.models import Evidence, Memory
from governance.services import importing
from messaging.models import Letter
from portal.models import Event, FollowUp, Project, Role
from tests.cast import ok
from tests.imports.files import message, post

pytestmark = pytest.mark.slow


def notes(count, about="Orders"):
    return [
        {"text": f"{about} from warehouse {number} are packed before noon", "key": f"k{number}"}
        for number in range(count)
    ]


def test_notes_are_stored_at_once_and_beat_indexes_them(owner, writer, beat):
    done = writer.do("memory/import", items=notes(4))
    assert {one["ref"] for one in writer.list("memory/candidates")} == {one["ref"] for one in done["results"]}
    assert writer.do("memory/import", items=notes(4))["created"] == 0
    beat()
    assert len(writer.list("memory/candidates", q="warehouse")) == 4
    assert Memory.objects.latest("pk").resembles.count() == 3


def test_storing_more_notes_takes_no_more_writes(writer, beat, statements):
    counts = []
    for count, about in ((5, "Orders"), (15, "Returns")):
        with statements() as made:
            writer.do("memory/import", items=notes(count, about))
        counts.append(sum(not sql.startswith("SELECT") for sql in made))
    assert counts[0] >= counts[1]


@pytest.mark.django_db(transaction=True)
def test_notes_are_scanned_outside_the_transaction_of_a_key_and_a_dry_run_opens_none(writer, monkeypatch):
    in_a_transaction = {}

    def watched(name, step):
        def call(*given):
            in_a_transaction[name] = connection.in_atomic_block
            return step(*given)

        return call

    for name in ("check", "judge"):
        monkeypatch.setattr(importing, name, watched(name, getattr(importing, name)))
    for dry_run in (True, False):
        in_a_transaction.clear()
        ok(writer.request("POST", "memory/import", {"items": notes(1), "dry_run": dry_run}, key="once"))
        assert in_a_transaction == {"check": False, "judge": not dry_run}


def test_a_mailbox_imported_again_before_beat_has_finished_arrives_once_and_in_order(owner, writer, beat):
    messages = [message(number) for number in range(30)]
    assert ok(post(owner, "mailboxes", {"writer.json": messages[::-1]}, project="shop"), 201)["created"] == 30
    assert not Letter.objects.exists()
    later = [*messages[:-1], message(29, status="done")]
    ok(post(owner, "mailboxes", {"writer.json": later}, project="shop"), 201)
    beat()
    assert list(Letter.objects.order_by("pk").values_list("subject", "status")) == [
        (one["subject"], one["status"]) for one in later
    ]


def test_a_large_import_with_one_bad_row_leaves_nothing_to_finish(owner, writer):
    messages = [*map(message, range(30)), message(30, sender="no such/name")]
    assert post(owner, "mailboxes", {"writer.json": messages}, project="shop").status_code == 400
    assert not Letter.objects.exists()
    assert not FollowUp.objects.exists()


def book(description, count=30):
    return {"book.csv": "address,description\n" + "".join(f"site{n},{description}\n" for n in range(count))}


def test_a_book_is_there_at_once_and_beat_undoes_no_later_edit(owner, beat):
    ok(post(owner, "book", book("Old")), 201)
    assert len(owner.list("projects")) == 30
    assert ok(post(owner, "book", book("New")), 201)["updated"] == 30
    ok(owner.patch("projects/site29", description="Mine"))
    beat()
    assert owner.read("projects/site29")["description"] == "Mine"
    assert {project["description"] for project in owner.list("projects")} == {"New", "Mine"}
    assert Event.objects.filter(verb="created", actor="owner").count() == 60
    assert Event.objects.filter(verb="changed", actor="owner", detail={"description": "New"}).count() == 30


def test_an_apps_receiver_hears_once_of_each_imported_row(owner, writer):
    heard = []

    def receiver(sender, instance, created, **kwargs):
        if created and sender in (Project, Role, Memory, Evidence):
            heard.append(sender)

    post_save.connect(receiver)
    try:
        ok(post(owner, "book", book("Old", 2)), 201)
        ok(post(owner, "mailboxes", {"newcomer.json": [message(1)]}, project="shop"), 201)
        writer.do("memory/import", items=notes(2))
    finally:
        post_save.disconnect(receiver)
    assert Counter(heard) == {Project: 2, Role: 3, Memory: 2, Evidence: 2}


def test_a_retried_memory_import_is_replayed_though_it_would_now_be_refused(owner, writer):
    body = {"items": notes(1)}
    first = ok(owner.request("POST", "memory/import", body, key="once"))
    owner.add_project("blog")
    assert owner.request("POST", "memory/import", body, key="another").json()["item"] == 1
    assert ok(owner.request("POST", "memory/import", body, key="once")) == first
