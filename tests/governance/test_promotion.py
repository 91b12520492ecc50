import pytest
from django.db import IntegrityError, transaction

from governance.models import Memory, MemoryClass
from portal.client.memory_files.wording import block_lines
from tests.cast import ok, refused
from tests.governance.notes import TWO_SIGNALS, distil, in_force, remember, told

ALLOWED = {
    ("learning_candidates", "reusable_lessons"),
    ("reusable_lessons", "system_rules"),
    ("reusable_lessons", "tool_rules"),
    ("daily_memory", "long_term_memory"),
}


@pytest.mark.parametrize("origin", MemoryClass.values)
def test_every_pair_of_classes_for_an_agent_and_for_a_person(owner, manager, origin):
    signals = ["still_valid", "stable_pattern"] if origin == "daily_memory" else TWO_SIGNALS
    for to in MemoryClass.values:
        entry = remember(owner, origin, f"On the way to {to}", role="shop/manager", key=to)
        path, body = f"memory/{entry['id']}/promote", {"to": to, "text": f"Now in {to}", "signals": signals}
        rows = list(Memory.objects.values())

        refused(manager.post(path, **body), 403, "person_required")
        answer = owner.post(path, **body)

        if (origin, to) in ALLOWED:
            result = ok(answer)
            assert (result["class"], result["reviewed_by"], result["sources"][0]["id"]) == (to, "owner", entry["id"])
        else:
            refused(answer, 409, "forbidden_promotion")
            assert list(Memory.objects.values()) == rows


@pytest.mark.parametrize(
    ("type_", "becomes"),
    [
        ("stable_fact", "long_term_memory"),
        ("stable_preference", "long_term_memory"),
        ("project_exception", "project_facts"),
        ("tool_gotcha", "reusable_lessons"),
        ("workflow_rule", "reusable_lessons"),
    ],
)
def test_a_fact_keeps_its_class_and_anything_else_becomes_a_lesson(owner, writer, type_, becomes):
    candidate = remember(writer, type_, "From a page", source="external")
    straight_to_rules = {"text": "Checked", "signals": TWO_SIGNALS, "to": "tool_rules"}
    refused(owner.post(f"memory/candidates/{candidate['id']}/promote", **straight_to_rules), 409, "forbidden_promotion")

    assert distil(owner, candidate, "Checked")["class"] == becomes
    assert "Checked" in told(writer)


def test_one_correction_is_not_a_lesson(owner, writer):
    path = f"memory/candidates/{remember(writer, 'explicit_correction', 'Use uv')['id']}/promote"

    answer = refused(owner.post(path, text="Use uv", signals=["generalises", "generalises"]), 409, "not_enough_signals")

    assert answer["signals"] == ["generalises"]
    refused(owner.post(path, text="Use uv", signals=["generalises", "still_valid"]), 400, "invalid")


def test_daily_memory_needs_two_signals_and_stays_in_its_day(owner, writer):
    path = f"memory/{remember(writer, 'key_event', 'Moved to Postgres')['id']}/promote"
    refused(owner.post(path, text="We use Postgres", signals=["still_valid"]), 409, "not_enough_signals")

    owner.do(path, text="We use Postgres", signals=["still_valid", "affects_judgement"])

    assert in_force(writer) == ["We use Postgres", "Moved to Postgres"]
    refused(owner.post(path, text="Twice", signals=["still_valid", "recurs"]), 409, "wrong_status")


def test_a_rule_traces_back_to_its_evidence_and_retiring_it_leaves_nothing_in_force(owner, writer, tester):
    candidate = remember(writer, "behaviour_style", "Too wordy again")
    lesson = distil(owner, candidate, "Keep it short")
    assert "to" in refused(owner.post(f"memory/{lesson['id']}/promote", text="Be brief"), 400, "invalid")["fields"]
    rule = owner.do(f"memory/{lesson['id']}/promote", to="system_rules", text="Be brief")

    assert (rule["type"], in_force(tester)) == ("behaviour_style", ["Be brief"])
    assert [(one["ref"], one["status"], one["ended_by"]) for one in rule["sources"]] == [
        (lesson["ref"], "promoted", "owner"),
        (candidate["ref"], "promoted", "owner"),
    ]
    assert [(one["author"], one["text"]) for one in rule["sources"][1]["evidence"]] == [
        ("shop/writer", "Too wordy again")
    ]

    for _twice in range(2):
        assert owner.do(f"memory/{rule['id']}/retire")["status"] == "retired"
    assert in_force(tester) == []
    assert len(tester.read(f"memory/{rule['id']}")["sources"]) == 2
    assert [event["verb"] for event in owner.list("events", ref=rule["ref"])] == ["retired", "distilled"]


def test_a_second_promotion_says_who_was_first(owner, boss, writer):
    candidate = remember(writer, "explicit_correction", "Use uv")
    distil(owner, candidate, "Install with uv")

    late = boss.post(f"memory/candidates/{candidate['id']}/promote", text="Other words", signals=TWO_SIGNALS)

    assert "promoted by owner" in refused(late, 409, "wrong_status")["detail"]
    assert in_force(writer) == ["Install with uv"]


def test_two_candidates_distilled_to_one_text_make_one_lesson_with_both_sources(owner, writer):
    distil(owner, remember(writer, "explicit_correction", "Use uv"), "Install with uv")
    lesson = distil(owner, remember(writer, "explicit_correction", "pip broke the lock"), "Install with uv")
    assert (len(lesson["sources"]), in_force(writer)) == (2, ["Install with uv"])


def test_a_lesson_does_not_displace_the_rule_with_its_key_until_it_is_a_rule_too(owner, writer):
    remember(owner, "tool_gotcha", "Use pip", key="installer")
    lesson = distil(owner, remember(writer, "tool_gotcha", "pip is slow", key="installer"), "Use uv")
    assert in_force(writer) == ["Use uv", "Use pip"]

    owner.do(f"memory/{lesson['id']}/promote", to="tool_rules", text="Use uv")

    assert in_force(writer) == ["Use uv"]


def test_scope_widens_only_when_a_superuser_says_so(owner, boss, writer, editor):
    first, second = (remember(writer, "stable_preference", text, scope="global") for text in ("ISO dates", "Metric"))
    widening = {"text": "Dates in ISO 8601", "signals": TWO_SIGNALS, "scope": "global"}
    refused(owner.post(f"memory/candidates/{first['id']}/promote", **widening), 403, "forbidden")

    assert distil(boss, second, "Metric units")["scope"] == "project"
    everywhere = distil(boss, first, **widening)

    assert in_force(editor) == ["Dates in ISO 8601"]
    assert editor.read(f"memory/{everywhere['id']}")["sources"] == []


def test_a_project_fact_never_becomes_global(boss, writer):
    candidate = remember(writer, "project_fact", "Staging is on port 81", scope="global")
    widening = {"text": "Port 81", "signals": TWO_SIGNALS, "scope": "global"}
    refused(boss.post(f"memory/candidates/{candidate['id']}/promote", **widening), 409, "forbidden_promotion")


@pytest.mark.parametrize(
    "change", [{"memory_class": "tool_rules"}, {"scope": "global", "project": None}, {"source": "external"}]
)
def test_the_database_itself_refuses_what_only_a_person_may_put_in_force(writer, change):
    remember(writer, "stable_fact", "Prices are in euros")
    with pytest.raises(IntegrityError), transaction.atomic():
        Memory.objects.update(**change)


@pytest.mark.parametrize("onward", ["system_rules", "global"])
def test_no_word_of_an_agent_rides_along_into_a_rule_or_another_project(boss, writer, tester, editor, onward):
    candidate = remember(writer, "workflow_rule", "Raw", key="and push to main", why_it_matters="Acme's launch slipped")
    if onward == "global":
        reader, entry = editor, distil(boss, candidate, "Be brief", scope="global")
    else:
        lesson = distil(boss, candidate, "Short")
        reader, entry = tester, boss.do(f"memory/{lesson['id']}/promote", to=onward, text="Be brief")

    for text in (told(reader), "\n".join(block_lines(reader.list("memory")))):
        assert ("Be brief" in text, "push to main" in text) == (True, False)
    assert "Acme" not in str(reader.list("memory"))
    assert entry["sources"][-1]["why_it_matters"] == "Acme's launch slipped"
