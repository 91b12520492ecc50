from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone

from messaging.jobs import remove_unattached_files
from portal.db import search
from portal.jobs import apply_retention
from portal.models import Event, Project
from portal.services.retention import past_retention
from tests.cast import ok, refused

DAY = 86_400


def finished(sender, recipient, **letter):
    sent = sender.send(to=recipient.address, **letter)
    return recipient.do(f"letters/{sent['id']}/done")


def test_nothing_is_forgotten_until_a_person_sets_a_period(owner, manager, writer, clock):
    old = finished(manager, writer)
    clock.shift(5000 * DAY)
    apply_retention()
    assert (writer.list("letters"), len(owner.list("events", ref=old["ref"]))) == ([old], 2)
    refused(owner.patch("projects/shop", retention_days=0), 400, "invalid")


def test_old_finished_letters_go_with_their_words_and_audit_rows_and_all_else_stays(owner, manager, writer, clock):
    old, unread = finished(manager, writer, subject="Old", body="albatross"), manager.send(to="writer")
    task = ok(owner.post("tasks", title="Keep my history", project="shop"), 201)
    clock.shift(31 * DAY)
    recent = finished(manager, writer, in_reply_to=old["id"])
    ok(owner.patch("projects/shop", retention_days=30))

    apply_retention()

    assert writer.list("letters") == [recent, unread]
    assert writer.list("letters", thread=recent["thread"]) == [recent]
    assert (owner.list("events", ref=old["ref"]), len(owner.list("events", ref=task["ref"]))) == ([], 1)
    assert "albatross" not in str(list(search.dump()))
    assert {"letters": 1} in [event["detail"] for event in owner.list("events", ref="shop")]


def test_a_letter_between_two_projects_stays_while_either_keeps_it(owner, outsider, manager, editor, clock):
    finished(editor, manager)
    ok(owner.patch("projects/shop", retention_days=1))
    clock.shift(10 * DAY)
    for days, left in ((None, 1), (11, 1), (9, 0)):
        ok(outsider.patch("projects/blog", retention_days=days))
        apply_retention()
        assert len(editor.list("letters", box="sent")) == left


def test_a_file_goes_with_the_last_thing_that_carries_it(owner, manager, writer, clock):
    only, shared = (
        ok(manager.client.post("/api/v1/files", {"file": SimpleUploadedFile("a.txt", content)}), 201)["id"]
        for content in (b"only", b"shared")
    )
    finished(manager, writer, attachments=[only, shared])
    manager.ask(attachments=[shared])
    ok(owner.patch("projects/shop", retention_days=1))
    clock.shift(2 * DAY)

    apply_retention()
    remove_unattached_files()

    assert [manager.get(f"files/{pk}").status_code for pk in (only, shared)] == [404, 200]


def test_a_thousand_projects_may_each_have_a_period(owner, manager, writer):
    shop = Project.objects.get()
    Project.objects.bulk_create(Project(address=f"p{n}", key=f"p{n}", retention_days=n + 1) for n in range(1100))
    old = past_retention(Event.objects.all(), shop, timezone.now(), shared_with="actor_project")
    assert set(old) == set(Event.objects.filter(project=shop))


def test_looking_for_old_rows_keeps_no_writer_waiting(owner, manager, writer, clock):
    finished(manager, writer)
    ok(owner.patch("projects/shop", retention_days=1))
    clock.shift(2 * DAY)
    outside, depths = len(connection.atomic_blocks), set()

    def note(execute, sql, *rest):
        if '"created_at" <' in sql:
            depths.add(len(connection.atomic_blocks))
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        apply_retention()

    assert (depths, writer.list("letters")) == ({outside}, [])


def test_one_run_clears_a_backlog_of_several_batches(owner, manager, clock):
    shop = Project.objects.get()
    Event.objects.bulk_create(Event(ref="i:1", project=shop) for _ in range(250))
    ok(owner.patch("projects/shop", retention_days=1))
    clock.shift(2 * DAY)
    apply_retention()
    assert {event["verb"] for event in owner.list("events", project="shop")} == {"pruned"}
