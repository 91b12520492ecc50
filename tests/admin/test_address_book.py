import re

import pytest
from django.contrib.sessions.models import Session

from portal.models import Event, Heartbeat, Project, Role, Token
from portal.monitoring.health import record_heartbeat
from tests.admin.desk import Desk
from tests.cast import Caller, ok

pytestmark = pytest.mark.slow


def secret_in(response):
    return re.search(r"portal_(?:role|person)_\w{48}", response.text)[0]


def edit(desk, name, pk, **changes):
    """Open the form now, and return a function that saves it as a browser would."""
    shown = {field.name: field.value() for field in desk.get(name, pk).context["form"] if field.value() is not None}
    return lambda: desk.post(name, pk, **shown | changes, **{f"initial-{key}": value for key, value in shown.items()})


def test_one_form_takes_a_newcomer_to_a_working_token_that_is_shown_once(desk):
    assert "Three steps" in desk.read("index")

    answer = desk.post("portal_token_connect", project="shop", name="main")

    secret = secret_in(answer)
    assert Caller(secret).read("me")["address"] == "shop/main"
    assert (answer.redirect_chain, "no-store" in answer["Cache-Control"]) == ([], True)
    kept = [desk.client.cookies, [one.get_decoded() for one in Session.objects.all()], list(Event.objects.values())]
    assert secret not in f"{kept} {desk.read('portal_token_changelist')}"
    assert "Nothing needs you" in desk.read("index")


def test_a_refused_name_is_explained_and_leaves_no_half_made_project(desk):
    page = desk.post("portal_token_connect_new", project="shop", name="Human").text
    assert "are reserved" in page
    assert 'value="shop"' in page
    assert not Project.objects.exists()


def test_no_token_is_issued_for_another_s_project(desk, manager, editor):
    before = Token.objects.count()
    assert "valid choice" in desk.post("portal_token_connect", role=Role.objects.get(name="editor").pk).text
    assert "is taken" in desk.post("portal_token_connect_new", project="blog", name="spy").text
    assert Token.objects.count() == before


def test_a_person_s_own_token_works_until_it_is_revoked(desk):
    me = Caller(secret_in(desk.post("portal_token_mine", label="laptop")))
    assert me.read("me")["kind"] == "person"
    desk.post("portal_token_revoke", Token.objects.get(label="laptop").pk)
    assert me.get("me").status_code == 401


def test_the_book_shows_unread_and_held_letters(desk, manager, writer):
    for _ in range(3):
        manager.send(to="writer")
    writer.claim(limit=1)
    counts = re.findall(r"([\w ]+) <strong>(\d+)", desk.read("portal_project_changelist"))
    assert counts == [("unread", "2"), ("letters claimed", "1")]


def test_a_project_and_a_role_are_added_and_the_lead_changes(desk, owner):
    desk.post("portal_project_add", address="notes.js", lead="desk")
    desk.post("portal_project_add_role", Project.objects.get().pk, name="hub")
    desk.post("portal_role_make_lead", Role.objects.get(name="hub").pk)
    assert owner.read("projects/notes.js")["lead"] == "hub"


def test_pausing_stops_claims_until_resumed(desk, manager, writer):
    manager.send(to="writer")
    desk.post("portal_project_pause", Project.objects.get().pk)
    assert writer.claim() == []
    desk.post("portal_project_resume", Project.objects.get().pk)
    assert len(writer.claim()) == 1


def test_archiving_stops_tokens_until_restored(desk, writer):
    for kind, pk in [("role", Role.objects.get(name="writer").pk), ("project", Project.objects.get().pk)]:
        desk.post(f"portal_{kind}_archive", pk)
        assert writer.get("me").status_code == 401
        desk.post(f"portal_{kind}_restore", pk)
        assert writer.get("me").status_code == 200


def test_saving_a_stale_form_keeps_what_a_colleague_changed(desk, owner, manager, outsider):
    save = edit(desk, "portal_project_edit", Project.objects.get().pk, description="Sells tea")
    ok(owner.patch("projects/shop", max_hops=5, owners=["owner", "outsider"]))

    save()

    project = owner.read("projects/shop")
    assert (project["description"], project["max_hops"], len(project["owners"])) == ("Sells tea", 5, 2)


def test_retention_and_required_report_fields_are_set_and_cleared(desk, owner, manager):
    pk = Project.objects.get().pk
    for days, fields in [(30, ["evidence", "attachments"]), (None, [])]:
        edit(desk, "portal_project_edit", pk, retention_days=days or "", required_report_fields=fields)()
        project = owner.read("projects/shop")
        assert (project["retention_days"], project["required_report_fields"]) == (days, fields)
        assert ("Evidence (completion report)" in desk.read("portal_project_change", pk)) == bool(fields)


def test_a_role_is_shown_as_present_only_while_it_keeps_calling(desk, manager, clock):
    manager.read("me")
    assert "presence here" in desk.read("portal_project_changelist")
    clock.shift(3600)
    assert "presence here" not in desk.read("portal_project_changelist")


def test_a_new_owner_sees_the_project(desk, manager, outsider):
    pk = Project.objects.get().pk
    edit(desk, "portal_project_edit", pk, owners=["outsider"])()
    assert [one.get("portal_project_change", pk).status_code for one in (desk, Desk(outsider))] == [404, 200]


def test_a_display_name_cannot_be_a_reserved_one(desk, manager):
    assert "are reserved" in edit(desk, "portal_role_edit", Role.objects.get().pk, display_name="./human")().text


def test_activity_gives_one_object_s_history(desk, manager, writer):
    sent = [manager.send(to="writer") for _ in range(10)]
    rows = desk.get("portal_event_changelist", q=sent[0]["ref"]).context["rows"]
    assert [(row.verb, row.ref) for row in rows] == [("sent", sent[0]["ref"])]


def test_home_warns_while_a_background_process_is_silent(desk, clock):
    for process in Heartbeat.Process:
        record_heartbeat(process)
    assert "has stopped" not in desk.read("index")
    clock.shift(600)
    record_heartbeat(Heartbeat.Process.BEAT)
    assert re.findall(r"(\w+): last seen", desk.read("index")) == ["Worker"]


@pytest.mark.parametrize("kind", ["role", "project"])
def test_a_pause_carries_the_persons_words_to_the_agent_and_the_pages(desk, writer, kind):
    pk = Role.objects.get(name="writer").pk if kind == "role" else Project.objects.get().pk
    assert "/pause/" not in desk.read("portal_project_changelist", state="paused")

    desk.post(f"portal_{kind}_pause", pk, pause_reason="<b>Wrong</b> branch")
    desk.post(f"portal_{kind}_pause", pk)

    assert writer.do("inbox/claim")["pause_reason"] == "<b>Wrong</b> branch"
    for page in (desk.read(f"portal_{kind}_change", pk), desk.read("portal_project_changelist", state="paused")):
        assert "&lt;b&gt;Wrong&lt;/b&gt; branch" in page
        assert f"/{kind}/{pk}/resume/" in page
    desk.post(f"portal_{kind}_resume", pk)
    assert (writer.read("me")["paused"], writer.read("me")["pause_reason"]) == (False, None)


def test_resuming_a_role_says_when_its_project_is_still_paused(desk, writer):
    pk = Role.objects.get(name="writer").pk
    desk.post("portal_role_pause", pk)
    desk.post("portal_project_pause", Project.objects.get().pk)

    assert "its project is still paused" in desk.post("portal_role_resume", pk).text


@pytest.mark.sqlite
@pytest.mark.parametrize("project", ["shop", "new"])
def test_an_agent_can_be_connected_as_its_teams_hub(desk, owner, manager, project):
    desk.post("portal_token_connect_new", project=project, name="chief", hub="on")
    desk.post("portal_token_connect_new", project=project, name="hand")

    made = owner.read(f"projects/{project}")
    assert (made["topology"], made["lead"]) == ("hub", "chief")
