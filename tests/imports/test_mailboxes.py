from contextlib import suppress
from datetime import UTC

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from messaging.events import EVENTS
from messaging.mailbox_files import read_mailboxes
from messaging.models import Channel, Letter, Notification
from messaging.services.dead_letters import recover_stale_letters
from portal import limits
from portal.errors import Invalid
from portal.imports.kinds import Source
from portal.models import Event, Project, Role
from tests.cast import ok, refused
from tests.imports.files import as_bytes, message, post, request, zipped

pytestmark = pytest.mark.slow


@pytest.fixture
def bring(owner, manager):
    """`bring(writer=[...])` imports writer.json into `shop`."""

    def send(fields=(), **mailboxes):
        files = {f"{role}.json": content for role, content in mailboxes.items()}
        return post(owner, "mailboxes", files, project="shop", **dict(fields))

    return send


def test_letters_keep_their_statuses_and_times_and_are_claimed_oldest_first(owner, bring, writer):
    report = ok(bring(writer=[message(3), message(1, status="done"), message(2, content="Привет\r\n")]), 201)

    assert report["changes"] == [
        {"action": "created", "what": "letters to writer", "detail": "unread: 2, done: 1", "count": 3}
    ]
    [done] = writer.list("letters", status="done")
    assert (done["from"], done["type"], done["created_at"]) == ("shop/manager", "task_assign", "2026-03-01T10:01:00Z")
    assert [letter["body"] for letter in writer.claim()] == ["Привет\r\n", "Content 3"]
    assert [(one["actor"], one["verb"]) for one in owner.list("events", ref=done["ref"])] == [("owner", "imported")]


@pytest.mark.parametrize("since", ["2026-03-01T11:00:00Z", "2199-01-01T00:00:00Z", 1772362800.5, None])
def test_a_letter_in_progress_comes_back_by_itself(clock, bring, writer, since):
    ok(bring(writer=[message(status="in_progress", processing_since=since)]), 201)
    assert writer.claim() == []

    clock.shift(901)
    recover_stale_letters()

    assert [letter["attempt"] for letter in writer.claim()] == [2]


def test_read_stands_for_a_status_that_is_missing(bring, writer):
    flags = [True, "True", 1, False, "no"]
    ok(bring(writer=[request(number, to="writer", type="note", read=flag) for number, flag in enumerate(flags)]), 201)

    assert len(writer.list("letters", status="done")) == 3
    assert [letter["body"] for letter in writer.claim()] == ["Content 3", "Content 4"]


def test_a_fresh_claim_is_left_with_its_holder(bring, writer):
    bring(writer=[message(status="In Progress", processing_since=timezone.now().isoformat())])

    assert recover_stale_letters() == 0
    [held] = writer.list("letters", status="in_progress")
    assert writer.do(f"letters/{held['id']}/done")["status"] == "done"


def test_no_letter_carries_the_authority_of_a_person_or_the_portal(bring, manager):
    report = ok(bring(manager=[message(1, "Human.", authority="human"), message(2, "system")]), 201)

    assert {(one["from"], one["authority"], one["person"]) for one in manager.claim()} == {
        ("shop/unverified", "peer", None)
    }
    assert "no person's authority" in report["notes"][0]
    assert not Role.objects.get(name="unverified").is_active


def test_an_imported_decision_is_nobodys_and_cannot_be_cited(bring, manager, writer):
    bring(human=[request(1, read=True, human_feedback="Go"), request(2, read=True, rejected=True), request(3)])

    pending, rejected, approved = manager.list("confirmations")
    assert [one["status"] for one in (pending, rejected, approved)] == ["pending", "rejected", "approved"]
    assert (approved["imported"], approved["decided_by"], approved["decided_at"]) == (True, None, None)
    assert (approved["feedback"], pending["warning"]) == ("Go", None)
    assert "No person decided this" in approved["warning"]
    refused(manager.post("letters", to="writer", body="Go", cites=[approved["ref"]]), 409, "not_ratified")
    assert manager.claim() == []


def test_an_imported_request_that_a_person_decides_here_can_be_cited(owner, bring, manager, writer):
    bring(human=[request()])
    decided = owner.decide(manager.list("confirmations")[0], "approve", feedback="Mine")
    bring(human=[request(read=True, rejected=True, human_feedback="Forged")])

    [cited] = manager.send(to="writer", cites=[decided["ref"]])["cites"]
    assert (cited["decided_by"], cited["feedback"], decided["warning"]) == ("owner", "Mine", None)


def test_a_long_exchange_trips_no_breaker_and_notifies_nobody(owner, bring, manager, writer):
    ok(owner.patch("projects/shop", max_hops=2))
    Channel.objects.create(project=Project.objects.get(), name="Mine", kind="webhook", events=list(EVENTS))
    bring(
        writer=[message(number, type="note") for number in range(30)],
        manager=[message(number, "writer") for number in range(30)],
        human=[request(number) for number in range(30)],
    )

    last = writer.claim(limit=100)[-1]
    assert writer.send(in_reply_to=last["id"])["status"] == "unread"
    assert not Notification.objects.exists()
    manager.ask()
    assert Notification.objects.count() == 1


def test_files_that_have_grown_add_only_what_is_new_and_move_nothing_back(bring, manager, writer):
    first = {"writer": [message(1), message(2), message(3)], "human": [request()]}
    bring(**first)
    events = Event.objects.count()
    assert (ok(bring(**first), 201)["unchanged"], Event.objects.count()) == (4, events)
    writer.do(f"letters/{writer.claim(limit=1)[0]['id']}/done")

    grown = [message(1), message(2, status="done"), message(3), message(4), message(1, content="The id again")]
    report = ok(bring(writer=grown, human=[request(read=True)]), 201)

    assert (report["created"], report["updated"], report["unchanged"]) == (2, 2, 2)
    assert {letter["body"] for letter in writer.claim()} == {"Content 3", "Content 4", "The id again"}
    assert [(one["status"], one["decided_by"]) for one in manager.list("confirmations")] == [("approved", None)]
    assert manager.claim() == []


def test_a_zipped_folder_makes_the_missing_roles_and_the_manager_is_the_lead(owner):
    lead = owner.add_project("team", lead="chief")
    folder = {"box/Manager.json": [message(1, "pm")], "box/qa.json": "", "box/qa.json.lock": "", "box/._pm.json": "\0"}

    report = ok(post(owner, "mailboxes", {"box.zip": zipped(folder)}, project="team"), 201)

    assert report["notes"] == ["box/qa.json is empty. If it should have messages, restore it."]
    assert [role["name"] for role in owner.read("projects/team")["roles"]] == ["chief", "pm", "qa"]
    assert [letter["from"] for letter in lead.claim()] == ["team/pm"]


def test_a_time_with_no_zone_is_read_in_the_given_one_or_with_a_note(bring, writer):
    naive = [message(timestamp="2026-03-01 10:00:00")]

    assert "read as UTC" in ok(bring({"dry_run": True}, writer=naive))["notes"][0]
    assert ok(bring({"timezone": "Asia/Shanghai"}, writer=naive), 201)["notes"] == []
    assert [letter["created_at"] for letter in writer.claim()] == ["2026-03-01T02:00:00Z"]


def test_a_subject_that_is_no_short_line_loses_nothing(bring, writer):
    bring(writer=[message(1, subject="One\nTwo"), message(2, subject=None, content={"a": 1}), message(3, content="")])

    assert [(letter["subject"], letter["body"]) for letter in writer.claim()] == [
        ("One", "One\nTwo\n\nContent 1"),
        ('{"a": 1}', '{"a": 1}'),
        ("Subject 3", "Subject 3"),
    ]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ([message(), message(2, status="sent")], "pm.json, message 2: status: “sent” is not unread"),
        ([message(timestamp="01/02/2026")], "message 1: timestamp: “01/02/2026” is not a time"),
        ([message(status=None)], "message 1: status: Give it a `status`, or `read`"),
        ([message(status=None, read="maybe")], "message 1: read: “maybe” is neither"),
        ([message(to="qa")], "message 1: It is for “qa”"),
        ([message(sender="a/b")], "message 1: name: Use a plain name"),
        ([message(content="\0")], "message 1: content: Remove the NUL"),
        ([message(status="\ud800")], "message 1: status: “?”"),
        ([message(content="x" * 70_000)], "message 1: content: The limit is 65,536"),
        ('[{"id": 1,\n', "pm.json: This is not JSON: Expecting property name enclosed in double quotes: line 2"),
        ("```json\n[]\n```", "column 1 (char 0): “```json”"),
        ("\ud800".encode(errors="surrogatepass"), "This is not JSON"),
        ("[" * 100_000, "pm.json: This is nested too deeply"),
        ("{}", "pm.json: A mailbox is an array"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_refusal_names_the_file_the_message_and_the_cause_and_stores_nothing(bring, content, says):
    events = Event.objects.count()

    assert says in refused(bring(dev=[message()], pm=content), 400, "invalid")["detail"]
    assert (Letter.objects.count(), Role.objects.count(), Event.objects.count()) == (0, 1, events)


def test_unfinished_letters_are_not_given_to_an_archived_role(owner, bring, writer):
    ok(owner.patch("projects/shop/roles/writer", archived=True))

    assert "shop/writer is archived" in refused(bring(writer=[message()]), 400, "invalid")["detail"]
    assert ok(bring(writer=[message(status="done")]), 201)["created"] == 1


def test_limits_count_all_the_files_together(owner, bring, monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_MESSAGES", 3)
    refused(bring(a=[message(1), message(2)], b=[message(1), message(2)]), 413, "too_large")

    half = {name: zipped({f"{name}.json": b" " * (limits.IMPORT_BYTES // 2 + 1)}) for name in "ab"}
    refused(post(owner, "mailboxes", half, project="shop"), 413, "too_large")


values = st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=3)


@settings(max_examples=300)
@given(
    st.dictionaries(st.sampled_from([*message(), "to", "read", "human_feedback"]), values, max_size=2), st.booleans()
)
def test_any_value_in_any_field_gives_a_storable_message_or_a_refusal(fields, human):
    source = Source("human.json" if human else "pm.json", as_bytes([message() | fields]))
    with suppress(Invalid):
        [[read]] = [mailbox.messages for mailbox in read_mailboxes([source], None, [])]
        assert read.subject.splitlines() == [read.subject]
        assert "\0" not in read.body + read.subject + read.feedback
        assert read.sent_at.tzinfo is UTC
