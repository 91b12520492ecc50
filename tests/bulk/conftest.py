"""Turns are made tiny, so that a handful of rows is bulk work."""

import pytest

from portal import jobs
from portal.db import follow_ups, turns
from portal.models import FollowUp


@pytest.fixture(autouse=True)
def _tiny_turns(monkeypatch):
    monkeypatch.setattr(follow_ups, "AT_ONCE", 2)
    monkeypatch.setattr(follow_ups, "IN_A_TURN", 2)
    monkeypatch.setattr(turns, "_PAUSE_SECONDS", 0)


@pytest.fixture
def beat(monkeypatch):
    """Every request dies just after its commit. Calling this is the next beat."""
    monkeypatch.setattr(follow_ups, "_CALLER_WAITS_SECONDS", 0)

    def finish():
        assert FollowUp.objects.exists()
        jobs.finish_follow_ups()
        assert not FollowUp.objects.exists()

    return finish
