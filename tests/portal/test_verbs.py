"""Every verb in the audit trail has its wording. Any test that records one without it fails."""

import pytest
from django.utils.translation import gettext_lazy

from governance.models import Status
from messaging.models import ConfirmationStatus
from portal.actors import SYSTEM
from portal.admin import registry
from portal.models import Event
from portal.services import audit
from portal.verbs import SETBACKS, WORDING
from tasks.models import Task
from tests.admin.desk import Desk
from tests.tasks.board import create


@pytest.fixture
def task(manager):
    return Task.objects.get(pk=create(manager)["id"])


def test_recording_a_verb_that_has_no_wording_fails_the_test_that_does_it(task):
    with pytest.raises(UserWarning, match="polished"):
        audit.record(actor=SYSTEM, verb="polished", subject=task)
    with pytest.raises(UserWarning, match="polished"):
        audit.record_each(actor=SYSTEM, verb="polished", subjects=[task])


def test_outside_the_tests_such_a_verb_is_still_recorded(task):
    with pytest.warns(UserWarning, match="polished"):
        audit.record(actor=SYSTEM, verb="polished", subject=task)
    assert Event.objects.filter(verb="polished", ref=task.ref).exists()


def test_a_row_added_to_the_wording_is_shown_in_the_audit_trail(task, owner, monkeypatch):
    monkeypatch.setitem(WORDING, "polished", gettext_lazy("Given a shine"))
    audit.record(actor=SYSTEM, verb="polished", subject=task)
    assert "Given a shine" in Desk(owner).read("portal_event_changelist")


def test_a_status_that_is_recorded_as_a_verb_has_its_wording():
    endings = {Status.PROMOTED, Status.DISCARDED, Status.RETIRED, Status.SUPERSEDED, *ConfirmationStatus.values}
    assert endings - {"pending"} <= set(WORDING)


def test_activity_counts_only_verbs_that_exist():
    assert {*SETBACKS, *(verb for wait in registry.waits for verb in wait.begins + wait.ends)} <= set(WORDING)
