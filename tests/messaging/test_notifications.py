import logging
import threading
import time
from datetime import UTC, datetime

import pytest
from django.db import transaction

from devtools.servers.portal import eventually
from messaging.delivery_threads import BackgroundThreads
from messaging.jobs import forget_old_notifications, recover_stale_letters
from messaging.models import Channel, Notification
from messaging.senders.failures import DeliveryFailed
from messaging.services import outbox
from portal.celery import app
from portal.models import Event, IdempotencyKey
from tests.cast import ok, refused

pytestmark = pytest.mark.slow


DAY = 24 * 3600


def sweep():
    """What the worker does, without its threads."""
    for channel_id in outbox.channels_with_work():
        outbox.deliver_due(channel_id)


def add(person, url, kind="webhook", project="shop", **fields):
    return ok(person.post("channels", project=project, kind=kind, url=url, **fields), 201)


@pytest.fixture
def channel(owner, manager, receiver):
    return add(owner, f"{receiver.url}/s3cret?key=s3cret")


@pytest.fixture
def deliveries(owner):
    return lambda channel: owner.list(f"channels/{channel['id']}/deliveries")[::-1]


def test_a_confirmation_reaches_a_webhook_signed_and_once(owner, manager, channel, receiver, deliveries, settings):
    owner.patch("projects/shop/roles/manager", display_name="Shop Manager")
    asked = manager.ask(subject="Ship на пятницу?")
    sweep()
    sweep()

    [request], [delivery] = receiver.received, deliveries(channel)
    link = f"{settings.PORTAL_PUBLIC_URL}/admin/messaging/confirmation/{asked['id']}/"
    assert request.is_signed_with(channel["secret"])
    assert abs(int(request.headers["webhook-timestamp"]) - time.time()) < 120
    assert request.json["id"] == request.headers["webhook-id"] == delivery["delivery_id"]
    assert request.json["text"] == f"Agent Shop Manager asks for your decision in shop\n“Ship на пятницу?”\n{link}"
    assert [request.json[key] for key in ("event", "project", "ref", "url")] == [
        "confirmation.asked",
        "shop",
        asked["ref"],
        link,
    ]
    assert delivery["status"] == "delivered"


def test_letters_to_people_and_dead_letters_are_told(manager, writer, channel, receiver, clock):
    manager.send(to="human")
    manager.send(to="writer")
    for _ in range(5):
        writer.claim(lease_seconds=1)
        clock.shift(2)
        recover_stale_letters()
    sweep()
    assert receiver.events == ["letter.received", "letter.died"]


def test_a_channel_gets_only_the_events_that_it_wants_of_its_own_project(owner, manager, editor, receiver):
    add(owner, receiver.url, events=["letter.received"])
    manager.ask()
    editor.send(to="human", subject="Blog")
    manager.send(to="human", subject="Shop")
    sweep()
    assert [payload["title"] for payload in receiver.payloads] == ["Shop"]


def test_a_change_that_is_undone_queues_nothing(manager, channel):
    with transaction.atomic():
        manager.ask()
        assert Notification.objects.count() == 1
        transaction.set_rollback(True)
    assert Notification.objects.count() == 0


def test_a_receiver_that_was_down_gets_everything_later_in_order(manager, channel, receiver, deliveries, clock):
    receiver.stop()
    for subject in "abc":
        manager.ask(subject=subject)
    sweep()
    assert [(one["status"], one["attempt"]) for one in deliveries(channel)] == [("pending", n) for n in (1, 0, 0)]

    receiver.start()
    clock.shift(2)
    sweep()
    assert [payload["title"] for payload in receiver.payloads] == ["a", "b", "c"]


def test_retries_back_off_under_one_id_and_end_after_a_day(manager, channel, receiver, deliveries, clock):
    receiver.answer = 503
    clock.shift(1)
    manager.ask()
    clock.shift(1)
    tried = []
    for _ in range(16):
        sweep()
        tried.append(len(receiver.received))
        clock.shift(1)
    assert [tried.index(count) for count in (1, 2, 3, 4)] == [0, 2, 6, 14]

    clock.shift(DAY)
    sweep()
    assert len({payload["id"] for payload in receiver.payloads}) == 1
    assert deliveries(channel)[0]["status"] == "failed"


@pytest.mark.parametrize("when", ["300", "Tue, 01 Jan 2030 00:05:01 GMT", "Tue Jan  1 00:05:01 2030"])
def test_retry_after_is_obeyed_for_the_whole_channel(manager, channel, receiver, clock, when):
    clock.move_to(datetime(2030, 1, 1, tzinfo=UTC))

    def slow_down(handler):
        handler.wfile.write(f"HTTP/1.0 429 Slow down\r\nRetry-After: {when}\r\n\r\n".encode())

    receiver.answer = slow_down
    manager.ask(), manager.ask()
    for seconds, requests in [(1, 1), (299, 1), (1, 2)]:
        clock.shift(seconds)
        sweep()
        assert len(receiver.received) == requests


def test_one_row_that_always_fails_does_not_hold_up_the_rest_for_good(manager, channel, receiver, deliveries, clock):
    def choke(handler):
        handler.send_response(500 if receiver.payloads[-1]["title"] == "poison" else 200)
        handler.end_headers()

    receiver.answer = choke
    manager.ask(subject="poison"), manager.ask(subject="fine")
    for _ in range(8):
        clock.shift(60)
        sweep()
    assert [one["status"] for one in deliveries(channel)] == ["pending", "delivered"]


@pytest.mark.parametrize("status", [400, 401, 404, 410])
def test_a_permanent_failure_stops_until_a_person_retries(owner, manager, channel, receiver, deliveries, clock, status):
    receiver.answer = status
    manager.ask()
    for _ in range(2):
        clock.shift(3600)
        sweep()
    [delivery] = deliveries(channel)
    assert (delivery["status"], delivery["attempt"], str(status) in delivery["error"]) == ("failed", 1, True)

    receiver.answer = 204
    owner.do(f"channels/{channel['ref']}/retry")
    clock.shift(1)
    sweep()
    assert deliveries(channel)[0]["status"] == "delivered"
    refused(owner.post(f"channels/{channel['id']}/retry"), 409, "wrong_status")


@pytest.mark.parametrize(("kind", "scheme"), [("webhook", "http"), ("apprise", "json")])
def test_a_redirect_is_not_followed(owner, manager, receiver, receivers, deliveries, kind, scheme):
    elsewhere = receivers()
    receiver.answer = lambda h: h.wfile.write(f"HTTP/1.0 307 Go\r\nLocation: {elsewhere.url}\r\n\r\n".encode())
    channel = add(owner, receiver.url.replace("http", scheme), kind)
    manager.ask()
    sweep()

    [delivery] = deliveries(channel)
    assert (delivery["status"], "Redirects" in delivery["error"], elsewhere.received) == ("failed", True, [])


@pytest.mark.parametrize(("kind", "scheme", "seconds"), [("webhook", "http", 0.5), ("apprise", "json", 3)])
def test_a_slow_drip_cannot_outlast_the_timeout(owner, manager, receiver, deliveries, settings, kind, scheme, seconds):
    settings.PORTAL_NOTIFY_SECONDS = seconds
    receiver.answer = receiver.drip
    channel = add(owner, receiver.url.replace("http", scheme), kind)
    manager.ask()
    sweep()

    [delivery] = deliveries(channel)
    assert (delivery["status"], delivery["error"]) == ("pending", f"The receiver did not answer within {seconds} s.")


@pytest.mark.parametrize(("kind", "scheme"), [("webhook", "http"), ("apprise", "json")])
def test_an_endless_answer_is_not_read(owner, manager, receiver, deliveries, kind, scheme):
    def endless(handler):
        handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        while True:
            handler.wfile.write(b"x" * 65536)

    receiver.answer = endless
    channel = add(owner, receiver.url.replace("http", scheme), kind)
    manager.ask()
    sweep()
    assert deliveries(channel)[0]["status"] == "delivered"


def test_a_row_held_by_a_dead_worker_is_sent_when_its_lease_ends(manager, channel, receiver, deliveries, clock):
    manager.ask(), manager.ask()
    clock.shift(1)
    held = outbox.take_next(channel["id"])
    sweep()
    assert receiver.received == []

    clock.shift(40)
    sweep()
    outbox.record_outcome(held, DeliveryFailed("Too late", permanent=True))
    assert receiver.payloads[0]["id"] == str(held.delivery_id)
    assert [one["status"] for one in deliveries(channel)] == ["delivered", "delivered"]


def test_a_broker_that_hangs_or_fails_does_not_touch_the_request(transactional_db, manager, channel, monkeypatch):
    published, answered = threading.Event(), threading.Event()

    def hang_then_fail(*arguments, **options):
        published.set()
        answered.wait(60)
        raise ConnectionError

    monkeypatch.setattr(app, "send_task", hang_then_fail)
    manager.ask()
    assert published.wait(60)
    manager.ask()
    answered.set()
    assert outbox.channels_with_work() == [channel["id"]]


def test_a_job_asked_for_while_it_runs_runs_once_more():
    threads, runs, go_on = BackgroundThreads(most=1), threading.Semaphore(0), threading.Event()

    def job():
        runs.release()
        go_on.wait(60)

    threads.start("one", job)
    assert runs.acquire(timeout=60)
    threads.start("one", job)
    assert not runs.acquire(blocking=False)
    go_on.set()
    assert runs.acquire(timeout=60)


def test_mail_arrives_and_a_refusal_is_told_from_a_delay(owner, manager, mail_server, deliveries, clock):
    channel = add(owner, mail_server.url, "apprise")
    manager.ask(subject="=?utf-8?q?x=0ABcc:_thief@example.com?= <b>Ship</b>?")
    for answer, status in [("451 Later", "pending"), ("550 Never", "failed")]:
        mail_server.answer = answer
        clock.shift(60)
        sweep()
        assert (deliveries(channel)[0]["status"], answer[:3] in deliveries(channel)[0]["error"]) == (status, True)

    mail = mail_server.messages[0]
    assert (mail["Subject"], mail.get_content_type()) == ("Agent manager asks for your decision in shop", "text/plain")
    assert "＜b＞Ship＜／b＞" in mail_server.texts[0]
    assert set(mail_server.recipients) == {"owner@example.com"}
    assert "thief" not in str(mail.items())


@pytest.mark.parametrize(("kind", "scheme"), [("webhook", "http"), ("apprise", "json")])
def test_secrets_show_nowhere(owner, manager, receiver, deliveries, caplog, kind, scheme):
    caplog.set_level(logging.DEBUG)
    url = f"{scheme}://me:s3cret@127.0.0.1:{receiver.port}/s3cret?+Key=s3cret"
    channel = ok(owner.request("POST", "channels", {"project": "shop", "kind": kind, "url": url}, key="k"), 201)
    receiver.answer = lambda handler: handler.send_error(403, handler.path, handler.path)
    manager.ask()
    sweep()

    stored = [*Event.objects.values(), *IdempotencyKey.objects.values()]
    seen = str([owner.list("channels"), deliveries(channel), stored, caplog.text])
    assert "403 Forbidden" in seen
    assert "s3cret" not in seen
    assert "whsec_" not in seen


@pytest.mark.parametrize(
    ("kind", "url", "cause"),
    [
        ("webhook", "example.com/s3cret", "http or https"),
        ("webhook", "file:///s3cret", "http or https"),
        ("webhook", "http://127.0.0.1:99999/s3cret", "http or https"),
        ("apprise", "nonsense://s3cret", "does not understand"),
        ("apprise", f"discord://{'1' * 24}/{'s3cret' * 11}?template=/etc/hostname", "may not read files"),
    ],
)
def test_a_url_that_cannot_work_is_refused_without_being_quoted(owner, manager, kind, url, cause):
    detail = refused(owner.post("channels", project="shop", kind=kind, url=url), 400, "invalid")["detail"]
    assert (cause in detail, "s3cret" in detail, Channel.objects.count()) == (True, False, 0)


def test_a_misspelt_event_is_refused_with_the_real_one(owner, channel):
    answer = refused(owner.patch(f"channels/{channel['id']}", events=["letter.recieved"]), 400, "invalid")
    assert answer["suggestions"][0] == "letter.received"


def test_a_paused_channel_sends_only_tests(owner, manager, channel, receiver):
    manager.ask(subject="Before")
    ok(owner.patch(f"channels/{channel['id']}", paused=True))
    manager.ask(subject="During")
    owner.do(f"channels/{channel['id']}/test")
    sweep()
    assert receiver.events == ["channel.test"]

    ok(owner.patch(f"channels/{channel['id']}", paused=False))
    sweep()
    assert [payload["title"] for payload in receiver.payloads[1:]] == ["Before"]


def test_a_removed_channel_keeps_no_secret_and_sends_nothing(owner, manager, channel, receiver):
    manager.ask()
    ok(owner.request("DELETE", f"channels/{channel['id']}"))
    sweep()
    forget_old_notifications()
    assert (receiver.received, owner.list("channels"), Notification.objects.count()) == ([], [], 0)
    assert list(Channel.objects.values_list("url", "secret")) == [("", "")]


def test_deliveries_are_forgotten_after_a_week_but_failures_are_not(manager, channel, receiver, deliveries, clock):
    for receiver.answer in (200, 404):
        manager.ask()
        clock.shift(1)
        sweep()
    clock.shift(7 * DAY)
    forget_old_notifications()
    assert [one["status"] for one in deliveries(channel)] == ["failed"]


def test_a_job_that_fails_logs_its_cause_and_where(caplog):
    def job():
        raise RuntimeError("The broker is full")

    BackgroundThreads(most=1).start("one", job)

    assert "The broker is full" in eventually(lambda: caplog.text, 10)
    assert ", in job" in caplog.text
