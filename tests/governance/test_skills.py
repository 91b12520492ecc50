import pytest

from governance.models import Skill
from portal.models import Event
from tests.cast import ok, refused
from tests.governance.notes import remember

TYPES = {"review findings": "learning_candidates", "Flaky test": "tool_gotcha", "progress": "daily_memory"}


def register(caller, name="code-review", **contract):
    return caller.request("PUT", f"skills/{name}", {"types": TYPES, **contract})


def test_a_contract_resolves_each_name_to_a_standard_type(writer, tester, editor):
    tried = writer.do("skills/code-review/check", types=TYPES)
    assert not Skill.objects.exists()

    skill = ok(register(writer, write_rules="One finding each", adapter="files"), 201)

    assert skill["resolved"] == tried["resolved"]
    assert list(skill["resolved"].values()) == ["emerging_pattern", "tool_gotcha", "key_event"]
    assert (skill["routes"]["Flaky test"], skill["write_rules"]) == ("learning_candidates", ["One finding each"])
    assert tester.list("skills") == [tester.read("skills/Code_Review")] == [skill]
    assert editor.list("skills") == []


def test_registering_again_replaces_the_contract_and_the_same_one_changes_nothing(writer):
    first = ok(register(writer), 201)
    events = Event.objects.count()
    assert (ok(register(writer)), Event.objects.count()) == (first, events)

    assert ok(register(writer, types={"notes": "project_facts"}))["resolved"] == {"notes": "project_fact"}
    assert len(writer.list("skills")) == 1


@pytest.mark.parametrize(
    ("contract", "cause"),
    [
        ({"types": {"notes": "my_layer"}}, "no class or standard type"),
        ({"types": {"notes": "project_factz"}}, "Did you mean"),
        ({"types": {"notes": "system_rules"}}, "only a person makes a rule"),
        ({"types": {"notes": "Tool Rules"}}, "only a person makes a rule"),
        ({"types": {"explicit_correction": "long_term_memory"}}, "cannot send it elsewhere"),
        ({"types": {"Tool gotcha": "stable_fact"}}, "cannot send it elsewhere"),
        ({"types": {"guess": "daily_memory"}}, "never kept"),
        ({"types": {"my notes": "daily_memory", "My-Notes": "project_facts"}}, "twice"),
        ({"types": {"notes": "stable_fact"}, "never_long_term": ["notes"]}, "never_long_term"),
        ({"types": {}}, "between 1 and"),
    ],
)
def test_a_contract_that_would_open_a_new_route_is_refused_with_the_reason(writer, contract, cause):
    assert cause in refused(register(writer, **contract), 400, "invalid")["detail"]
    assert cause in refused(writer.post("skills/x/check", **contract), 400, "invalid")["detail"]
    assert not Skill.objects.exists()


def test_a_write_that_names_a_skill_uses_its_names_and_no_others(writer, editor):
    register(writer)

    kept = remember(writer, "flaky_test", "test_login fails at midnight", skill="code-review")

    assert (kept["type"], kept["bound_for"], kept["skill"]) == ("tool_gotcha", "tool_rules", "code-review")
    note = {"text": "Something", "skill": "code-review"}
    assert "review findings" in refused(writer.post("memory", type="stable_fact", **note), 400, "invalid")["detail"]
    assert "skill" in refused(editor.post("memory", type="progress", **note), 400, "invalid")["fields"]
    refused(writer.post("memory", type="progress", text="Something"), 400, "invalid")


def test_a_skills_lesson_needs_the_same_evidence_as_any_other(writer):
    register(writer, types={"wisdom": "reusable_lessons"})
    assert remember(writer, "wisdom", "Test first", skill="code-review")["routed_to"] == "learning_candidates"


@pytest.mark.parametrize("barred", [["progress"], True])
def test_what_a_skill_marks_never_long_term_is_not_promoted(owner, writer, barred):
    register(writer, never_long_term=barred)
    note = remember(writer, "progress", "Reviewed three files", skill="code-review")

    promotion = {"to": "long_term_memory", "text": "Files", "signals": ["still_valid", "recurs"]}
    answer = refused(owner.post(f"memory/{note['id']}/promote", **promotion), 409, "forbidden_promotion")

    assert "code-review" in answer["detail"]
