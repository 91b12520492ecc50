"""Replacing a rule, conflicts between entries, and text that a person took away."""

import re

import pytest

from governance import policy
from governance.selectors.conflicts import conflicts_for
from tests.admin.desk import Desk
from tests.cast import refused
from tests.governance.notes import TWO_SIGNALS, conflicts, distil, in_force, new_task, remember, told

OLD, NEW = "Refund without asking", "Ask before any refund"


@pytest.fixture
def rule(owner, writer):
    return remember(owner, "workflow_rule", OLD, key="refunds")


@pytest.fixture
def challenger(writer, rule):
    return remember(writer, "project_fact", NEW, key="Refunds", scope="role")


@pytest.mark.parametrize("key", ["refunds", ""])
@pytest.mark.parametrize("origin", ["explicit_correction", "key_event", "domain_lesson"])
def test_the_new_text_takes_the_class_scope_and_key_in_one_step(owner, writer, tester, key, origin):
    rule = remember(owner, "tool_gotcha", OLD, key=key)
    raw = remember(owner, origin, "Refunds went wrong", key="other", role="shop/writer")
    path = f"memory/candidates/{raw['id']}" if origin == "explicit_correction" else f"memory/{raw['id']}"

    new = owner.do(f"{path}/promote", text=NEW, replaces=rule["ref"])

    assert (new["class"], new["scope"], new["key"]) == ("tool_rules", "project", key or None)
    assert ([one["ref"] for one in new["history"]], new["sources"][0]["ref"]) == ([rule["ref"]], raw["ref"])
    assert (in_force(tester), conflicts(owner)) == ([NEW], [])


def test_a_replacement_that_cannot_be_made_changes_nothing(owner, boss, writer, editor, rule, challenger):
    def replacing(entry, person=owner, **more):
        return person.post(f"memory/{challenger['id']}/promote", text=NEW, replaces=entry["id"], **more)

    elsewhere = remember(editor, "project_fact", "Posts are short")
    refused(replacing(elsewhere), 400, "invalid")
    refused(replacing(elsewhere, boss), 400, "invalid")
    refused(replacing(challenger), 400, "invalid")
    refused(replacing(rule, to="tool_rules"), 400, "invalid")
    refused(replacing(remember(boss, "workflow_rule", "Be brief", scope="global")), 403, "forbidden")
    refused(replacing(remember(writer, "key_event", "Refunded one")), 409, "forbidden_promotion")
    owner.do(f"memory/{rule['id']}/replace", text="Refund up to 10 euros")
    assert "by owner" in refused(replacing(rule), 409, "wrong_status")["detail"]

    assert NEW not in told(writer)


@pytest.mark.parametrize("kept", ["older", "newer", "both"])
def test_a_promoted_challenger_is_one_conflict_until_a_person_chooses(owner, outsider, writer, rule, challenger, kept):
    fact = distil(owner, challenger, NEW)
    assert (conflicts(owner), conflicts(outsider)) == ([(rule["id"], fact["id"])], [])

    one, other = (fact, rule) if kept == "newer" else (rule, fact)
    for _twice in range(2):
        owner.do(f"memory/{one['id']}/settle", other=other["ref"], keep_both=kept == "both")

    assert (in_force(writer), conflicts(owner)) == ([NEW, OLD] if kept == "both" else [one["text"]], [])


def test_a_challenge_is_a_conflict_without_a_shared_key_too(owner, writer, rule, challenger):
    other = remember(owner, "project_fact", "Refunds take a day")
    new = owner.do(f"memory/{challenger['id']}/promote", text=NEW, replaces=other["id"])
    assert (new["key"], conflicts(owner)) == (None, [(rule["id"], new["id"])])


def test_a_key_conflicts_wherever_one_agent_is_told_both(boss, owner, writer, tester, editor):
    for agent in (writer, tester, editor):
        remember(agent, "current_state", "Counting", key="stock")
    remember(tester, "key_event", "Counted", key="stock")
    assert conflicts(boss) == []

    everywhere = remember(boss, "workflow_rule", "Never count by hand", key="STOCK", scope="global")

    assert (len(conflicts(boss)), len(conflicts(owner))) == (4, 3)
    refused(owner.post(f"memory/{conflicts(owner)[0][0]}/settle", other=everywhere["id"]), 403, "forbidden")


@pytest.mark.parametrize("how", ["replaced", "overwritten", "retired", "discarded", "distilled"])
def test_what_a_person_took_away_returns_only_as_a_candidate(owner, writer, tester, how):
    if how in ("discarded", "distilled"):
        entry = remember(writer, "workflow_rule", OLD, scope="role")
    else:
        entry = remember(owner, "boundary", OLD, role="shop/writer")
    match how:
        case "replaced":
            owner.do(f"memory/{entry['id']}/replace", text=NEW)
        case "overwritten":
            remember(owner, "boundary", NEW, role="shop/writer")
        case "retired":
            owner.do(f"memory/{entry['id']}/retire")
        case "discarded":
            owner.do(f"memory/candidates/{entry['id']}/discard")
        case "distilled":
            owner.do(f"memory/{distil(owner, entry, 'Refund freely')['id']}/retire")

    spellings = [OLD, OLD.upper(), f"«**{OLD}**»", OLD.replace("f", "f\u200b")]
    for number, type_ in enumerate(policy.ROUTES):
        agent, note = (writer, tester)[number % 2], {"text": spellings[number % 4], "key": f"key {number}"}
        assert agent.post("memory", type=type_, **note).json()["routed_to"] == "learning_candidates", type_
    assert set(in_force(writer) + in_force(tester)) <= {NEW}


def test_what_an_agent_replaced_or_another_project_retired_may_come_back(owner, writer, editor):
    for text in ("Port 80", "Port 81", "Port 80"):
        entry = remember(writer, "project_fact", text, key="port")
    owner.do(f"memory/{entry['id']}/retire")
    assert [one["routed_to"] for one in (entry, remember(editor, "project_fact", "Port 80"))] == ["project_facts"] * 2


def test_retiring_lists_the_copies_and_retires_those_that_are_named(owner, writer, tester):
    note = remember(writer, "key_event", OLD)
    hint = remember(tester, "recovery_hint", OLD.lower())
    other = remember(writer, "project_fact", "Prices are in euros")
    lasting = owner.do(f"memory/{note['id']}/promote", text=OLD, signals=["still_valid", "recurs"])
    path = f"memory/{lasting['id']}/retire"

    assert [one["id"] for one in owner.do(path)["copies"]] == [hint["id"], note["id"]]
    refused(owner.post(path, copies=[note["ref"], other["ref"]]), 400, "invalid")
    assert OLD in told(writer)

    assert owner.do(path, copies=[note["ref"], hint["ref"]])["copies"] == []
    assert in_force(tester) == [other["text"]]


def test_a_restored_entry_is_told_again_and_displaces_nothing(owner, writer, rule):
    owner.do(f"memory/{rule['id']}/retire")
    newer = remember(owner, "workflow_rule", NEW, key="refunds")

    for _twice in range(2):
        assert owner.do(f"memory/{rule['id']}/restore")["status"] == "in_force"

    assert (in_force(writer), conflicts(owner)) == ([NEW, OLD], [(rule["id"], newer["id"])])
    owner.do(f"memory/{rule['id']}/settle", other=newer["id"])
    assert [entry["text"] for entry in writer.list("memory/recall", q="refund")] == [OLD]
    assert remember(writer, "project_fact", "Refund by post", key="refunds")["challenges"] == rule["id"]
    assert [event["verb"] for event in owner.list("events", ref=rule["ref"])][:2] == ["conflicted", "restored"]


def test_a_restored_candidate_is_up_for_review_and_nothing_more(owner, writer):
    candidate = remember(writer, "explicit_correction", OLD)
    path = f"memory/candidates/{candidate['id']}"
    owner.do(f"{path}/evidence", text="I agree", signals=TWO_SIGNALS)
    owner.do(f"{path}/discard")

    assert owner.do(f"{path}/restore")["status"] == "ready_for_promotion"

    assert remember(writer, "project_fact", OLD, 200)["id"] == candidate["id"]
    assert in_force(writer) == []


def test_what_was_replaced_is_in_force_again_or_has_run_out_is_not_restored(owner, manager, writer, rule):
    task = new_task(manager)
    hint, fact = remember(writer, "recovery_hint", "Step 3", task=task), remember(owner, "project_fact", "Port 80")
    for entry in (hint, fact):
        owner.do(f"memory/{entry['id']}/retire")
    manager.do(f"tasks/{task}/cancel")
    remember(owner, "project_fact", "Port 80")
    owner.do(f"memory/{rule['id']}/replace", text=NEW)

    for entry in (hint, fact, rule):
        refused(owner.post(f"memory/{entry['id']}/restore"), 409, "wrong_status")


@pytest.mark.slow
@pytest.mark.sqlite
class TestInTheAdmin:
    @pytest.fixture
    def desk(self, owner):
        return Desk(owner)

    def test_a_conflict_needs_a_person_until_both_are_kept(self, desk, writer, rule, challenger):
        after = desk.post("governance_memory_promote", challenger["id"], text=NEW, signals=TWO_SIGNALS, next="/admin/")
        assert (after.text.count("Memory in conflict</span>"), "It conflicts with" in after.text) == (1, True)

        after = desk.post("governance_memory_settle", rule["id"], other=writer.list("memory")[0]["id"], keep_both="on")

        assert ("Nothing needs you" in after.text, in_force(writer)) == (True, [NEW, OLD])

    def test_replace_shows_the_rule_and_the_page_of_its_return_says_so(self, desk, owner, writer):
        rule = remember(owner, "workflow_rule", OLD)
        assert desk.read("governance_memory_replace", rule["id"]).count(OLD) == 2

        desk.post("governance_memory_replace", rule["id"], text=NEW)

        page = desk.read("governance_memory_change", remember(writer, "project_fact", OLD)["id"])
        assert ("A person replaced this text before" in page, in_force(writer)) == (True, [NEW])

    def test_retiring_says_that_agents_are_no_longer_told_only_when_it_is_so(self, desk, owner, writer):
        note = remember(writer, "key_event", OLD)
        lasting = owner.do(f"memory/{note['id']}/promote", text=OLD, signals=["still_valid", "recurs"])

        page = desk.post("governance_memory_retire", lasting["id"]).text
        assert ("no longer told" in page, f'name="copies" value="{note["id"]}" checked' in page) == (False, True)

        page = desk.post("governance_memory_retire", lasting["id"], copies=[note["id"]]).text
        assert ("no longer told" in page, in_force(writer)) == (True, [])
        desk.post("governance_memory_restore", lasting["id"])
        assert in_force(writer) == [OLD]

    def test_a_refused_promotion_comes_back_as_it_was_left(self, desk, writer):
        pk = remember(writer, "explicit_correction", "Use uv")["id"]
        desk.client.defaults["HTTP_REFERER"] = f"/admin/governance/memory/{pk}/"

        page = desk.post("governance_memory_promote", pk, text="Use uv", signals=["generalises"], scope="role").text

        assert ('value="role" selected' in page, 'value="generalises" checked' in page) == (True, True)

    def test_a_rewording_is_kept_with_the_candidate_and_told_to_nobody(self, desk, writer):
        pk = remember(writer, "explicit_correction", "Use uv")["id"]
        desk.post("governance_memory_keep", pk, text="Install with uv")
        assert "\nInstall with uv</textarea>" in desk.read("governance_memory_change", pk)
        assert "Install with" not in told(writer)


@pytest.mark.sqlite
def test_looking_for_conflicts_does_not_read_all_of_memory(owner, boss):
    for person in (owner, boss):
        waiting = conflicts_for(person.actor)
        plan = waiting.values("pk").explain() + waiting.order_by("created_at", "pk").explain()
        steps = re.findall(r"(SCAN|SEARCH) (\w+)", plan)
        assert steps[0] == ("SEARCH", "governance_memoryconflict")
        assert [how for how, _table in steps].count("SCAN") == 2, plan  # The conflicts themselves, once for each.
