"""Run by test_other_app.py, in a process that has this app installed."""

from messaging.models import Notification
from portal.selectors.me import facts_about
from tests.admin.desk import Desk, url
from tests.admin.other_app.models import Note
from tests.cast import ok


def test_its_pages_button_event_and_route_work(desk, owner, manager, outsider, receiver):
    ok(owner.post("channels", project="shop", kind="webhook", url=receiver.url, events=["note.pinned"]), 201)

    assert "Page of &lt;milk&gt;" in desk.post("other_app_note_new", text="<milk>").text
    note = Note.objects.get()
    assert "Row of &lt;milk&gt;" in desk.read("other_app_note_changelist")
    assert "Row of &lt;milk&gt;" in desk.read("index")
    assert url("other_app_note_changelist") in desk.read("index")
    assert "milk" not in Desk(outsider).read("other_app_note_changelist")
    assert Desk(outsider).post("other_app_note_pin", note.pk).status_code == 404

    assert "Pinned." in desk.post("other_app_note_pin", note.pk).text
    assert "milk" not in desk.read("index")
    assert Notification.objects.get().headline == "owner pinned one in shop"
    assert "Notepad" in desk.post("portal_token_connect_new", project="shop", name="clerk").text
    assert ok(manager.get("notes/me")) == ok(manager.get("me"))
    assert {"notes": 1} in facts_about(note.project.roles.first())
