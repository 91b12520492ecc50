import re
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from messaging.models import Channel
from portal.models import Event, Token
from tests.admin.desk import Desk, url
from tests.admin.test_address_book import edit
from tests.cast import ok
from tests.messaging.test_notifications import add

pytestmark = pytest.mark.slow


def log_in(username, password):
    return Client().post(url("login"), {"username": username, "password": password})


def test_only_a_superuser_manages_people(desk):
    assert url("auth_user_changelist") not in desk.read("index")
    assert desk.post("auth_user_add", username="spy", password="a long phrase", is_superuser="on").status_code == 404
    assert not User.objects.filter(username="spy").exists()


def test_a_new_person_can_log_in_and_a_weak_password_or_taken_name_is_refused(boss):
    desk = Desk(boss)
    assert "too short" in desk.post("auth_user_add", username="second", password="abc").text
    assert "already exists" in desk.post("auth_user_add", username="boss", password="a long phrase").text
    desk.post("auth_user_add", username="second", password="a long phrase")
    assert log_in("second", "a long phrase").url == url("index")


def test_a_deactivated_person_loses_their_session_and_their_tokens(boss, owner, desk):
    edit(Desk(boss), "auth_user_change", owner.user.pk, is_active=False)()
    assert (desk.get("index").status_code, owner.get("me").status_code) == (302, 401)


def test_a_superuser_cannot_lock_themselves_out(boss):
    assert "your own access" in edit(Desk(boss), "auth_user_change", boss.user.pk, is_superuser=False)().text
    assert User.objects.get(username="boss").is_superuser


def test_a_reset_password_works_and_stays_out_of_the_audit_trail(boss, owner):
    edit(Desk(boss), "auth_user_change", owner.user.pk, password="a long phrase")()
    assert log_in("owner", "a long phrase").status_code == 302
    assert Event.objects.get(ref="@owner").detail == {"password": "changed"}


def test_guessing_locks_one_name_out_for_a_while(owner, boss, clock):
    assert [log_in("owner", "guess").status_code for _ in range(5)] == [200, 200, 200, 200, 429]
    assert "Too many attempts" in log_in("owner", "password").text
    assert log_in("boss", "password").status_code == 302
    clock.shift(15 * 60 + 1)
    assert log_in("owner", "password").status_code == 302


def test_error_pages_are_styled_and_lead_home(desk, monkeypatch):
    missing = desk.client.get("/admin/nowhere/")
    monkeypatch.setattr("portal.admin.home.Queue", lambda actor: 1 / 0)
    desk.client.raise_request_exception = False
    crashed = desk.get("index")

    assert (missing.status_code, crashed.status_code) == (404, 500)
    for page in (missing.text, crashed.text):
        assert "portal/frame.css" in page
        assert f'href="{url("index")}"' in page


@pytest.mark.sqlite
def test_activating_a_person_again_brings_back_no_login_and_no_token(boss, owner, desk):
    admin = Desk(boss)
    for active in (False, True):
        edit(admin, "auth_user_change", owner.user.pk, is_active=active)()

    assert (desk.get("index").status_code, owner.get("me").status_code) == (302, 401)
    in_force = admin.get("portal_token_changelist", state="usable").context["rows"]
    assert [token.user.username for token in in_force] == ["boss"]
    assert log_in("owner", "password").status_code == 302


@pytest.mark.sqlite
def test_deactivating_lists_what_the_person_made_to_end_or_keep(boss, owner, manager, writer, receiver):
    theirs = add(owner, receiver.url, name="Their pager")
    taken_over = add(boss, receiver.url, name="Taken over")
    ok(owner.patch(f"channels/{taken_over['id']}", url=f"{receiver.url}/theirs"))
    add(boss, receiver.url, name="Not theirs")
    boss.agent("shop/writer")
    admin = Desk(boss)

    page = edit(admin, "auth_user_change", owner.user.pk, is_active=False)().text

    assert [name in page for name in ("Their pager", "Taken over", "Not theirs")] == [True, True, False]
    _kept, revoked = re.findall(r"/token/(\d+)/revoke/", page)
    admin.post("portal_token_revoke", revoked)
    admin.post("messaging_channel_remove", theirs["id"])
    assert (manager.get("me").status_code, writer.get("me").status_code) == (200, 401)
    page = admin.read("auth_user_change", owner.user.pk)
    assert (page.count("/revoke/"), page.count("/remove/")) == (1, 1)


def test_a_token_whose_holder_cannot_act_is_not_listed_as_in_force(boss, owner, manager, writer):
    ok(owner.patch("projects/shop/roles/writer", archived=True))
    User.objects.filter(username="owner").update(is_active=False)

    for state, holders in {"usable": {"boss", "shop/manager"}, "ended": {"owner", "shop/writer"}}.items():
        rows = Desk(boss).get("portal_token_changelist", state=state).context["rows"]
        assert {str(token.role or token.user) for token in rows} == holders


@pytest.mark.sqlite
def test_a_name_that_passes_for_another_is_refused(boss):
    desk = Desk(boss)
    for name in ("olga", "Ольга"):
        desk.post("auth_user_add", username=name, password="a long phrase")
    for name, why in {"Olga": "exists", "ОЛЬГА": "exists", "system": "reserved", "_Human_": "reserved"}.items():
        assert why in desk.post("auth_user_add", username=name, password="a long phrase").text
    assert User.objects.count() == 3


@pytest.mark.sqlite
@pytest.mark.parametrize("way", ["superuser", "command"])
def test_a_new_password_lifts_that_persons_lock_out(boss, owner, way, monkeypatch):
    for name in ["owner", "stranger"] * 5:
        log_in(name, "guess")
    if way == "superuser":
        edit(Desk(boss), "auth_user_change", owner.user.pk, password="a long phrase")()
    else:
        monkeypatch.setattr("getpass.getpass", lambda prompt: "a long phrase")
        call_command("changepassword", "owner")

    assert [log_in(name, "a long phrase").status_code for name in ("owner", "stranger")] == [302, 429]


@pytest.mark.sqlite
def test_a_chosen_language_follows_the_person_and_nobody_else(boss, owner, desk):
    assert "Сохранено" in desk.post("account", language="ru").text
    assert "Needs you" not in Desk(owner).read("index")
    assert "Needs you" in Desk(boss).read("index")
    assert "There is no" in owner.get("letters/1").json()["detail"]

    desk.post("account", language="klingon")
    assert "Needs you" not in desk.read("index")
    assert "Saved" in desk.post("account", language="").text


@pytest.mark.sqlite
def test_someone_with_no_project_is_told_to_ask_for_one(desk, boss, editor):
    page = desk.read("index")
    assert ("You have no project yet" in page, "Three steps" in page) == (True, False)
    assert "You have no project yet" not in Desk(boss).read("index")


def test_an_upgrade_finds_who_made_each_token_and_channel(boss, owner, manager, receiver):
    add(owner, receiver.url)
    ok(boss.patch(f"channels/{add(owner, receiver.url)['id']}", url=f"{receiver.url}/new"))
    for model, migration in [
        (Token, "portal.migrations.0009_token_makers"),
        (Channel, "messaging.migrations.0011_channel_makers"),
    ]:
        makers = model.objects.order_by("pk").values_list("made_by", flat=True)
        known = list(makers.all())
        model.objects.update(made_by=None)
        import_module(migration).read_from_the_audit_trail(apps, None)
        assert list(makers.all()) == known
        assert owner.user.pk in known
