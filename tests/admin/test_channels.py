import re

import pytest
from django.conf import settings

from messaging.models import Channel
from messaging.selectors.channels import failing_channels
from tests.admin.desk import Desk
from tests.admin.test_address_book import edit
from tests.messaging.test_notifications import add, sweep

pytestmark = pytest.mark.slow


@pytest.fixture
def channel(owner, manager, receiver):
    return add(owner, f"{receiver.url}/s3cret", name="Pager")


def test_a_webhooks_secret_is_shown_once_and_its_url_never(desk, manager, receiver):
    form = {"project": "shop", "kind": "webhook", "url": f"{receiver.url}/s3cret", "events": ["confirmation.asked"]}
    [secret] = re.findall(r"whsec_[\w+/=]+", desk.post("messaging_channel_new", **form).text)
    manager.ask()
    sweep()

    assert receiver.received[0].is_signed_with(secret)
    pk = Channel.objects.get().pk
    pages = [desk.read("messaging_channel_changelist")]
    pages += [desk.read(f"messaging_channel_{name}", pk) for name in ("change", "edit")]
    assert all("127.0.0.1" in page and "s3cret" not in page and "whsec_" not in page for page in pages)


def test_a_new_secret_replaces_the_old(desk, manager, channel, receiver):
    [secret] = re.findall(r"whsec_[\w+/=]+", desk.post("messaging_channel_secret", channel["id"]).text)
    manager.ask()
    sweep()
    assert [receiver.received[0].is_signed_with(one) for one in (secret, channel["secret"])] == [True, False]


def test_a_bad_url_is_explained_beside_its_field(desk, manager):
    form = {"project": "shop", "kind": "webhook", "url": "example.com", "events": ["confirmation.asked"]}
    assert "whole http or https URL" in desk.post("messaging_channel_new", **form).text
    assert not Channel.objects.exists()


def test_editing_with_an_empty_url_keeps_the_destination(desk, channel, receiver):
    desk.post("messaging_channel_edit", channel["id"], name="Phone", url="", events=["letter.died"])
    assert list(Channel.objects.values_list("name", "url", "events")) == [
        ("Phone", f"{receiver.url}/s3cret", ["letter.died"])
    ]


@pytest.mark.parametrize(("status", "outcome"), [(200, "The test was delivered"), (503, "503 Service Unavailable")])
def test_a_test_shows_its_outcome(desk, channel, receiver, status, outcome):
    receiver.answer = status
    assert desk.post("messaging_channel_test", channel["id"])["Refresh"]
    sweep()

    page = desk.get("messaging_channel_change", channel["id"])
    assert (outcome in page.text, page.has_header("Refresh")) == (True, False)
    assert "did not reach" not in desk.read("index")


def test_a_channels_failures_are_one_item_that_a_retry_clears(desk, outsider, manager, channel, receiver):
    receiver.answer = 410
    for _ in range(3):
        manager.ask()
    sweep()
    assert re.findall(r"\d+ notifications? did not reach \w+", desk.read("index")) == [
        "3 notifications did not reach Pager"
    ]
    assert "Pager" not in Desk(outsider).read("index")

    receiver.answer = 200
    desk.post("messaging_channel_retry", channel["id"])
    sweep()
    assert (len(receiver.received), "did not reach" in desk.read("index")) == (6, False)


def test_dismissing_leaves_the_failures_that_the_person_has_not_seen(desk, manager, channel, receiver):
    receiver.answer = 410
    manager.ask()
    sweep()
    [seen] = re.findall(r'name="up_to" value="(\d+)"', desk.read("index"))
    manager.ask(), manager.ask()
    sweep()

    assert "2 notifications did not reach" in desk.post("messaging_channel_dismiss", channel["id"], up_to=seen).text
    assert "nothing was changed" in desk.post("messaging_channel_dismiss", channel["id"], up_to=seen).text


def test_another_projects_channel_is_out_of_reach(outsider, editor, channel, receiver):
    desk = Desk(outsider)
    for name in ("change", "edit", "secret", "test", "retry", "dismiss", "remove"):
        assert desk.post(f"messaging_channel_{name}", channel["id"]).status_code == 404
    desk.post("messaging_channel_new", project="shop", kind="webhook", url=receiver.url, events=["letter.died"])
    assert (Channel.objects.count(), "Pager" in desk.read("messaging_channel_changelist")) == (1, False)


def test_every_link_in_a_notification_opens(desk, owner, manager, channel, receiver):
    manager.ask()
    manager.send(to="human")
    owner.do(f"channels/{channel['id']}/test")
    sweep()
    paths = [payload["url"].removeprefix(settings.PORTAL_PUBLIC_URL) for payload in receiver.payloads]
    assert [desk.client.get(path, follow=True).status_code for path in paths] == [200] * 3


def test_a_person_downloads_only_the_files_of_their_projects(desk, outsider, manager):
    file = manager.upload(b"<script></script>", "x.html")
    manager.ask(attachments=[file["ref"]])

    response = desk.get("messaging_file_download", file["id"])
    assert (response.getvalue(), response["Content-Disposition"]) == (
        b"<script></script>",
        'attachment; filename="x.html"',
    )
    assert "sandbox" in response["Content-Security-Policy"]
    assert Desk(outsider).get("messaging_file_download", file["id"]).status_code == 404


@pytest.mark.sqlite
def test_reloading_the_page_with_a_secret_changes_nothing_and_shows_it_no_more(desk, manager, receiver):
    def reload(shown):
        stored = list(Channel.objects.values())
        assert (shown.request["REQUEST_METHOD"], stored[0]["secret"] in shown.text) == ("GET", True)
        assert "whsec_" not in desk.client.get(shown.request["PATH_INFO"]).text
        assert list(Channel.objects.values()) == stored

    reload(desk.post("messaging_channel_new", project="shop", kind="webhook", url=receiver.url, events=["letter.died"]))
    reload(desk.post("messaging_channel_secret", Channel.objects.get().pk))


@pytest.mark.sqlite
def test_a_failed_test_marks_the_channel_until_one_gets_through(desk, channel, receiver):
    for switch, status in [(receiver.stop, "failing"), (receiver.start, "active")]:
        switch()
        desk.post("messaging_channel_test", channel["id"])
        sweep()
        assert f">{status}<" in desk.read("messaging_channel_changelist")


@pytest.mark.sqlite
def test_ten_minutes_of_failures_need_a_person(desk, owner, manager, channel, receiver, clock):
    def listed_after(seconds):
        clock.shift(seconds)
        sweep()
        return failing_channels(owner.actor).exists()

    receiver.answer = 503
    manager.ask()
    assert [listed_after(seconds) for seconds in (1, 599, 1)] == [False, False, True]
    page = desk.read("index")
    assert "Nothing gets through to Pager" in page
    assert "503 Service Unavailable" in page

    desk.post(
        "messaging_channel_dismiss",
        channel["id"],
        follow=False,
        up_to=re.search(r'name="up_to" value="(\d+)"', page)[1],
    )
    assert not listed_after(600)
    manager.ask()
    assert [listed_after(61) for _ in range(4)][-1]
    receiver.answer = 200
    assert not listed_after(3600)


@pytest.mark.sqlite
def test_only_an_unnamed_channel_is_named_after_its_new_url(desk, owner, channel, receiver, receivers):
    unnamed, moved = add(owner, receiver.url), receivers()
    for one in (channel, unnamed):
        edit(desk, "messaging_channel_edit", one["id"], url=moved.url)()
    assert {one["name"] for one in owner.list("channels")} == {"Pager", f"http://127.0.0.1:{moved.port}/…"}


@pytest.mark.sqlite
def test_deliveries_are_headed_in_the_readers_language(desk, owner, manager, channel):
    manager.ask()
    owner.do(f"channels/{channel['id']}/test")
    desk.post("account", language="ru")

    page = desk.read("messaging_channel_change", channel["id"])
    assert "Агент manager" in page
    assert not re.search("asks for your decision|sent a test", page)
