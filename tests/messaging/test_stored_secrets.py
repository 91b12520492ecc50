"""A channel's URL and signing secret are encrypted, and a changed key loses nothing."""

import pytest
from django.db import connection

from portal.db.rekeying import check_stored_secrets
from tests.admin.desk import Desk
from tests.cast import ok
from tests.messaging.test_notifications import sweep


def everything_stored():
    with connection.cursor() as cursor:
        rows = []
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            rows += cursor.fetchall()
    return repr(rows)


@pytest.fixture
def channel(owner, manager, receiver, settings):
    settings.SECRET_KEY = "the first key"
    asked = {"project": "shop", "kind": "webhook", "url": f"{receiver.url}/s3cret"}
    return ok(owner.request("POST", "channels", asked, key="once"), 201)


def test_no_table_holds_a_url_or_a_signing_secret(owner, manager, channel, receiver):
    receiver.answer = 500
    manager.ask()
    sweep()
    ok(owner.patch(f"channels/{channel['id']}", url=f"{receiver.url}/an0ther"))
    sweep()

    assert [request.path for request in receiver.received] == ["/hook/s3cret", "/hook/an0ther"]
    assert receiver.received[1].is_signed_with(channel["secret"])
    stored = everything_stored()
    assert "May I?" in stored
    assert [text for text in ("s3cret", "an0ther", channel["secret"][6:]) if text in stored] == []


def test_a_changed_key_is_named_and_the_old_one_brings_everything_back(
    owner, manager, channel, receiver, settings, clock, caplog
):
    settings.SECRET_KEY = "the second key"
    check_stored_secrets()
    assert "does not open 2 of" in caplog.text
    assert "PORTAL_OLD_SECRET_KEY" in Desk(owner).read("messaging_channel_change", channel["id"])
    assert "failing" in Desk(owner).read("messaging_channel_changelist")

    manager.ask()
    sweep()
    ok(owner.patch(f"channels/{channel['id']}", name="Renamed"))

    [waiting] = owner.list(f"channels/{channel['id']}/deliveries")
    assert (waiting["status"], "secret key has changed" in waiting["error"]) == ("pending", True)
    assert receiver.received == []

    settings.PORTAL_OLD_SECRET_KEY = "the first key\n"
    check_stored_secrets()
    settings.PORTAL_OLD_SECRET_KEY = ""
    clock.shift(60)
    sweep()

    [request] = receiver.received
    assert (request.path, request.is_signed_with(channel["secret"])) == ("/hook/s3cret", True)


def test_with_the_key_lost_a_person_enters_the_secrets_again(owner, manager, channel, receiver, settings):
    settings.SECRET_KEY = "the second key"
    manager.ask()

    ok(owner.patch(f"channels/{channel['id']}", url=receiver.url))
    assert "whsec_" in Desk(owner).post("messaging_channel_secret", channel["id"]).text
    sweep()

    assert receiver.events == ["confirmation.asked"]


def test_setting_a_key_keeps_what_the_data_folders_key_encrypted(owner, manager, receiver, settings):
    ok(owner.post("channels", project="shop", kind="webhook", url=receiver.url), 201)
    settings.SECRET_KEY = "from the environment"

    manager.ask()
    sweep()

    assert receiver.events == ["confirmation.asked"]
