from django.contrib.auth.models import User
from django.test import Client

from portal.models import Event
from tests.admin.desk import Desk, url
from tests.admin.test_address_book import edit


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
    monkeypatch.setattr("portal.admin.home.first_cards", lambda actor: 1 / 0)
    desk.client.raise_request_exception = False
    crashed = desk.get("index")

    assert (missing.status_code, crashed.status_code) == (404, 500)
    for page in (missing.text, crashed.text):
        assert "portal/frame.css" in page
        assert f'href="{url("index")}"' in page
