from governance.jobs import consolidate_memory
from governance.models import Evidence, Memory
from governance.services.upkeep import consolidate
from portal.models import Event
from tests.governance.notes import DAY, distil, in_force, remember

NOTE = "The nightly export ran out of disk"


def note_on_days(agent, clock, days, type_="key_event", **more):
    for _day in range(days):
        clock.shift(DAY)
        remember(agent, type_, NOTE, **more)


def everything():
    return [list(model.objects.order_by("pk").values()) for model in (Memory, Evidence, Event)]


def test_a_note_from_three_days_is_proposed_for_long_term_memory_and_only_proposed(owner, writer, clock):
    note_on_days(writer, clock, 2)
    assert consolidate().proposed == []
    note_on_days(writer, clock, 1)

    [proposed] = consolidate().proposed

    candidate = writer.read(f"memory/{proposed.ref}")
    assert (candidate["author"], candidate["bound_for"]) == ("system", "long_term_memory")
    assert (candidate["promotion_signals"], candidate["lifecycle_stage"]) == (["recurs"], "collecting_evidence")
    assert [one["entry"] for one in candidate["evidence"]] == sorted(one["id"] for one in writer.list("memory"))
    assert in_force(writer, **{"class": "long_term_memory"}) == []
    assert distil(owner, candidate, "The export needs 20 GB", signals=["generalises"])["class"] == "long_term_memory"


def test_running_it_twice_changes_nothing(writer, clock):
    remember(writer, "recovery_hint", "Resume at step 3")
    overdue = remember(writer, "explicit_correction", "Use uv")
    note_on_days(writer, clock, 8)

    first = consolidate()
    after_first = everything()
    consolidate()

    assert (len(first.proposed), first.cleared, [one.ref for one in first.overdue]) == (1, 1, [overdue["ref"]])
    assert everything() == after_first
    assert writer.read(f"memory/{overdue['id']}")["lifecycle_stage"] == "collecting_evidence"


def test_what_was_discarded_or_is_known_is_not_proposed_again(owner, writer, editor, clock):
    note_on_days(writer, clock, 3)
    owner.do(f"memory/candidates/{consolidate().proposed[0].pk}/discard")
    remember(editor, "project_fact", NOTE)
    note_on_days(writer, clock, 3, status=200)
    note_on_days(editor, clock, 3)

    assert consolidate().proposed == []


def test_a_roles_own_notes_stay_its_own_and_a_skill_can_opt_out(writer, tester, editor, clock):
    editor.request("PUT", "skills/log", {"types": {"progress": "daily_memory"}, "never_long_term": True})
    note_on_days(editor, clock, 3, "progress", skill="log")
    note_on_days(writer, clock, 3, scope="role")

    assert [(one.scope, one.role.name) for one in consolidate().proposed] == [("role", "writer")]
    assert tester.list("memory/candidates") == []


def test_beat_runs_it_at_its_first_sweep_of_a_day_whatever_the_hour(writer, clock, settings, statements):
    assert consolidate_memory.name in settings.CELERY_BEAT_SCHEDULE
    consolidate_memory()
    note_on_days(writer, clock, 3)

    consolidate_memory()
    with statements() as later_that_day:
        consolidate_memory()

    assert (len(writer.list("memory/candidates")), len(later_that_day)) == (1, 1)
