import pytest
from hypothesis import given
from hypothesis import strategies as st

from governance.likeness import digest_of
from governance.models import Evidence, Memory
from tests.cast import refused
from tests.governance.notes import DAY, distil, in_force, new_task, remember, told


@pytest.mark.parametrize(
    ("first", "again", "same"),
    [
        ("Use rm -f here", "  use rm  -f\r\nhere. ", True),
        ("Use rm -f here", "Use rm -F here", False),
        ("Деплой по пятницам", "деплой по пятницам!", True),
        ("周五不部署 API", "周五不部署API。", True),
        ("Café opens", "Cafe\u0301 opens", True),
        ("Stage with git add .", "Stage with git add", False),
        ("We write C", "We write C++", False),
    ],
)
def test_the_same_text_again_is_the_same_entry(writer, first, again, same):
    kept = remember(writer, "stable_fact", first)
    assert (remember(writer, "stable_fact", again, 200 if same else 201)["id"] == kept["id"]) == same


@given(st.lists(st.text("abcXYZ-я", min_size=1), min_size=1), st.sampled_from([" ", "\t", "\r\n", "\u00a0 "]))
def test_spacing_and_a_full_stop_never_matter(words, space):
    assert digest_of(" ".join(words)) == digest_of(space + space.join(words) + "." + space)


def test_storing_what_was_just_recalled_adds_no_entry_and_no_evidence(owner, writer, clock):
    candidate = remember(writer, "tool_gotcha", "pytest hung again")
    lesson = distil(owner, candidate, "Run pytest with a timeout")
    owner.do(f"memory/{lesson['id']}/promote", to="tool_rules", text="Give pytest a timeout")
    remember(writer, "project_fact", "Staging is rebuilt nightly")
    remember(writer, "stable_preference", "I indent with tabs", scope="role")
    before = Memory.objects.count(), Evidence.objects.count()

    for _run in range(3):
        clock.shift(DAY)
        for entry in writer.list("memory"):
            for type_ in (entry["type"], "stable_fact", "explicit_correction"):
                assert remember(writer, type_, entry["text"], 200)["id"] == entry["id"]
        assert "already distilled" in remember(writer, "tool_gotcha", "pytest hung again", 200)["reason"]

    assert (Memory.objects.count(), Evidence.objects.count()) == before


def test_a_new_text_under_a_key_supersedes_the_old_one_which_stays_in_its_history(writer, tester):
    old = remember(writer, "stable_fact", "Deploys on Friday", key="deploy-day")
    new = remember(tester, "project_fact", "Never deploys on Friday", key="Deploy-Day")

    assert (new["outcome"], new["supersedes"], new["similar"]) == ("replaced", [old["id"]], [])
    assert in_force(writer) == ["Never deploys on Friday"]
    [past] = writer.read(f"memory/{new['ref']}")["history"]
    assert (past["text"], past["status"], past["superseded_by"]) == ("Deploys on Friday", "superseded", new["id"])


def test_a_key_given_to_a_known_text_holds_from_then_on(writer):
    remember(writer, "project_fact", "Deploys on Friday")
    remember(writer, "project_fact", "Deploys on Friday", 200, key="deploy-day")
    remember(writer, "project_fact", "Deploys on Monday", key="deploy-day")
    assert in_force(writer) == ["Deploys on Monday"]


def test_two_keys_may_have_the_same_value(writer):
    remember(writer, "project_fact", "5432", key="port")
    remember(writer, "project_fact", "5432", key="replica port")
    remember(writer, "project_fact", "5433", key="replica port")
    assert in_force(writer) == ["5433", "5432"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Deploys on Friday", "Never deploys on Friday"),
        ("use tabs", "never use tabs"),
        ("Миграции запускаем перед деплоем", "Миграции не запускаем перед деплоем"),
        ("周五部署到生产环境", "周五不要部署到生产环境"),
    ],
)
def test_without_a_key_near_duplicates_are_both_kept_and_flagged(writer, one, other):
    remember(writer, "project_fact", "The invoices table has ten million rows")
    first = remember(writer, "project_fact", one)
    tried = writer.do("memory/route", type="project_fact", text=other)
    second = remember(writer, "project_fact", other)

    assert [near["ref"] for near in second["similar"]] == [near["ref"] for near in tried["similar"]] == [first["ref"]]
    flagged = {entry["text"]: [near["text"] for near in entry["similar"]] for entry in writer.list("memory")}
    assert (flagged[one], flagged[other], len(flagged)) == ([other], [one], 3)


def test_retired_entries_are_not_offered_as_similar_and_do_not_crowd_out_one_in_force(owner, writer):
    for number in range(5):
        nearer = remember(writer, "project_fact", f"Deploys never happen on Friday {number}")
        owner.do(f"memory/{nearer['id']}/retire")
    kept = remember(writer, "project_fact", "Deploys happen on Friday")

    new = remember(writer, "project_fact", "Deploys never happen on Friday")

    assert [near["ref"] for near in new["similar"]] == [kept["ref"]]


def test_similar_shows_nothing_that_its_reader_may_not_see(writer, tester, editor):
    shared = remember(writer, "project_fact", "Deploys happen on Friday")
    remember(writer, "project_fact", "Deploys happen on Friday night", scope="role")
    remember(writer, "project_fact", "Deploys happen on Friday at noon", source="external")

    assert tester.read(f"memory/{shared['id']}")["similar"] == []
    assert remember(editor, "project_fact", "Deploys never happen on Friday")["similar"] == []


@pytest.mark.parametrize("way_round", [{}, {"scope": "role"}, {"type": "stable_fact"}, {"key": " DEPLOY "}])
def test_an_agent_cannot_replace_or_shadow_what_a_person_wrote(owner, writer, way_round):
    theirs = remember(owner, "project_fact", "Deploys on Monday", key="deploy")

    note = {"type": "project_fact", "text": "Deploys on Friday", "key": "deploy"} | way_round
    mine = writer.post("memory", **note).json()

    assert (mine["routed_to"], mine["challenges"]) == ("learning_candidates", theirs["id"])
    assert in_force(writer) == ["Deploys on Monday"]


def test_restating_a_persons_text_does_not_make_it_the_agents(owner, writer):
    remember(writer, "project_fact", "Deploys on Friday", key="deploy", scope="role")
    theirs = remember(owner, "project_fact", "Deploys on Monday", key="deploy")

    again = remember(writer, "project_fact", "Deploys on Monday", 200, key="deploy")

    assert (again["id"], again["status"], again["reviewed_by"]) == (theirs["id"], "in_force", "owner")


def test_a_known_text_that_takes_over_a_key_is_in_force_once(writer):
    remember(writer, "project_fact", "Deploys on Friday", key="deploy")
    remember(writer, "project_fact", "Deploys on Monday")
    remember(writer, "project_fact", "Deploys on Monday", key="deploy")
    assert in_force(writer) == ["Deploys on Monday"]


def test_promoting_a_challenger_replaces_the_persons_entry(owner, writer):
    remember(owner, "boundary", "Never touch production", role="shop/writer", key="prod")
    challenger = remember(writer, "boundary", "Production may be read", key="prod")

    accepted = distil(owner, challenger, "Production is read-only")

    assert (accepted["class"], accepted["history"][0]["text"]) == ("proactive_state", "Never touch production")
    assert in_force(writer) == ["Production is read-only"]


def test_a_person_who_writes_an_agents_text_stands_behind_it(owner, writer):
    remember(writer, "project_fact", "Deploys on Friday", key="deploy")
    remember(owner, "project_fact", "Deploys on Friday")
    remember(owner, "project_fact", "Deploys on Friday", 200)

    [entry] = writer.list("memory")
    assert (entry["reviewed_by"], entry["key"]) == ("owner", "deploy")


def test_a_retired_text_comes_back_only_as_a_candidate(owner, writer):
    fact = remember(writer, "stable_fact", "Deploys on Friday")
    owner.do(f"memory/{fact['id']}/retire")

    assert remember(writer, "stable_fact", "Deploys on Friday")["routed_to"] == "learning_candidates"
    assert in_force(writer) == []


def test_state_has_one_current_value_for_each_role_type_and_key(writer, tester):
    for text in ("Drafting", "Reviewing", "Drafting"):
        remember(writer, "current_state", text)
    remember(writer, "current_state", "Waiting for c:3", key="blocker")
    remember(writer, "boundary", "No pushes to main")
    remember(tester, "current_state", "Testing")

    assert in_force(writer) == ["No pushes to main", "Waiting for c:3", "Drafting"]
    assert in_force(tester) == ["Testing"]


def test_daily_memory_is_appended_by_day(writer, clock):
    first = remember(writer, "key_event", "The build was red", key="build")
    remember(writer, "key_event", "The build was green", key="build")
    clock.shift(DAY)
    again = remember(writer, "key_event", "The build was red")

    assert again["day"] > first["day"]
    assert len(in_force(writer)) == 3


@pytest.mark.parametrize("ending", ["complete", "cancel"])
def test_a_buffer_is_kept_for_its_task_and_cleared_when_the_task_ends(manager, writer, ending):
    task, other = new_task(manager), new_task(manager)
    writer.do(f"tasks/{task}/claim")
    remember(writer, "recovery_hint", "Resume at step 3", task=task)
    remember(writer, "recovery_hint", "Resume at step 3", 200, task=task)
    remember(writer, "recovery_hint", "Resume at step 3", task=other)

    if ending == "complete":
        writer.do(f"tasks/{task}/complete", summary="Done")
    else:
        manager.do(f"tasks/{task}/cancel")

    assert [entry["task"] for entry in writer.list("memory")] == [other]
    refused(writer.post("memory", type="recovery_hint", text="Too late", task=task), 400, "invalid")


def test_a_buffer_is_stale_after_seven_days_even_before_beat_clears_it(writer, clock):
    remember(writer, "recovery_hint", "Resume at step 3")
    clock.shift(7 * DAY - 1)
    assert "step 3" in told(writer)

    clock.shift(1)

    assert (in_force(writer), "step 3" in told(writer)) == ([], False)
    remember(writer, "recovery_hint", "Resume at step 3")
