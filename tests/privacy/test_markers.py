"""A marker is in every private field, and no outsider or hub's member finds one by any door."""

import pytest

from tasks.moves import MOVES
from tests.cast import ok
from tests.privacy import doors
from tests.privacy.markers import SEARCHED, marker, markers_in, stored_markers
from tests.privacy.story import SCENES, SHARED_IN_A_TEAM, Story

# Kept, and shown to no person.
NEVER_SHOWN = {marker(name) for name in ("channel url", "retry key", "permission call", "run runner", "run session")}
# A search that matches gives a word away, even if it shows only a card.
A_MATCH = "a match"


def test_the_story_has_a_scene_for_every_move():
    assert [move.verb for move in MOVES if not any(move in made for made in SCENES.values())] == []


def found_by(story, reader, its_doors, *, enough=None):
    """Each marker, with the first place that showed it."""
    found = {}
    for name, door in its_doors.items():
        for asked, said in door(story, reader):
            matched = {A_MATCH} if name == "reads" and f"q={SEARCHED}" in asked and '"ref"' in said else set()
            found = dict.fromkeys(markers_in(said) | matched, f"{name}: {asked}") | found
            if enough and enough <= found.keys():
                return found
    return found


def doors_that_show_none(story, reader, its_doors):
    return [name for name, door in its_doors.items() if not any(markers_in(said) for _, said in door(story, reader))]


@pytest.mark.slow
@pytest.mark.sqlite
def test_only_insiders_find_a_marker(owner, manager, outsider, editor, clock, settings):
    settings.PORTAL_RATE_LIMIT = "100000/min"
    story = Story(owner, manager, editor, outsider, clock)

    assert doors_that_show_none(story, manager, doors.FOR_ROLES) == []
    by_member = found_by(story, story.member, doors.FOR_ROLES)
    assert {word: place for word, place in by_member.items() if word not in SHARED_IN_A_TEAM} == {}

    ok(owner.patch("projects/shop", paused=True, pause_reason=marker("team pause")))
    assert found_by(story, editor, doors.FOR_ROLES) == {}
    assert found_by(story, outsider, doors.FOR_PEOPLE) == {}

    stored = stored_markers()
    assert [column for column, held in stored.items() if not held] == [], "Mark these in the story, or list them."
    assert doors_that_show_none(story, owner, doors.FOR_PEOPLE) == []
    shown = {A_MATCH}.union(*stored.values()) - NEVER_SHOWN
    by_owner = found_by(story, owner, {"reads": doors.rest_reads, "admin": doors.admin_pages}, enough=shown)
    assert shown - by_owner.keys() == set()
