"""Whatever agents write and people decide, what was taken away stays away, and no conflict goes unseen."""

from collections import Counter
from itertools import combinations

import pytest
from django.db import transaction
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from governance.models import Memory
from tests.governance.notes import TWO_SIGNALS, closed_task, conflicts, remember

TEXTS = st.sampled_from(["Refund freely", "REFUND FREELY!", "Ask first", "Never refund", "Ship on Monday"])
TYPES = st.sampled_from(
    ["project_fact", "stable_fact", "key_event", "boundary", "recovery_hint", "workflow_rule", "domain_lesson"]
)
KEYS = st.sampled_from(["refunds", "Refunds", "", "shipping"])
SCOPES = st.sampled_from(["project", "role"])
PICKS = st.integers(0, 20)
DATED = {"daily_memory", "working_buffer"}
MACHINE = settings(max_examples=10, stateful_step_count=25)


def words(entry):
    return entry["text"].lower().strip("!")


@pytest.mark.slow
@pytest.mark.sqlite
def test_what_a_person_took_away_stays_away_and_no_conflict_is_hidden(boss, owner, manager, writer, settings):
    settings.PORTAL_RATE_LIMIT = "100000/min"
    tasks = [closed_task(manager, writer) for _twice in range(2)]
    remember(owner, "workflow_rule", "Refund freely", key="refunds")
    remember(writer, "workflow_rule", "Ask first", key="refunds")
    agents, seen = [writer, manager], Counter()

    def pick(number, *statuses):
        ids = list(Memory.objects.filter(status__in=statuses).order_by("pk").values_list("pk", flat=True))
        return ids[number % len(ids)] if ids else 1

    class Office(RuleBasedStateMachine):
        """It knows only what the API shows: what each agent is told, before and after each step."""

        def __init__(self):
            super().__init__()
            self.savepoint, self.taken, self.both_kept = transaction.savepoint(), set(), set()
            self.look()

        def teardown(self):
            transaction.savepoint_rollback(self.savepoint)

        def look(self):
            self.views = [agent.list("memory", limit=200) for agent in agents]
            self.told = {entry["id"]: entry for view in self.views for entry in view}

        def decide(self, name, path, *, lives_on=None, **body):
            before, answer = self.told, boss.post(path, **body)
            assert answer.status_code < 500
            if answer.status_code > 201:
                return None
            seen[name] += 1
            self.look()
            added = {words(entry) for pk, entry in self.told.items() if pk not in before}
            gone = {words(entry) for pk, entry in before.items() if pk not in self.told and pk != lives_on}
            self.taken = (self.taken | gone) - added
            return answer.json()

        @rule(
            agent=st.sampled_from(agents), notes=st.lists(st.tuples(TYPES, TEXTS, KEYS, SCOPES), min_size=3, max_size=3)
        )
        def an_agent_writes(self, agent, notes):
            before = self.told
            for type_, text, key, scope in notes:
                answer = agent.post(
                    "memory",
                    type=type_,
                    text=text,
                    key=key,
                    scope=scope,
                    evidence_tasks=tasks[: 0 if agent is manager else 2],
                )
                assert answer.status_code <= 201
                seen["tried to return"] += words({"text": text}) in self.taken
            self.look()
            assert not {words(entry) for pk, entry in self.told.items() if pk not in before} & self.taken

        @rule(
            type_=TYPES, text=TEXTS, key=KEYS, place=st.sampled_from([{}, {"role": "shop/writer"}, {"scope": "global"}])
        )
        def a_person_writes(self, type_, text, key, place):
            self.decide("wrote", "memory", type=type_, text=text, key=key, **place)

        @rule(which=PICKS, text=TEXTS, scope=SCOPES)
        def promote(self, which, text, scope):
            path = f"memory/{pick(which, 'collecting_evidence')}/promote"
            self.decide("promoted", path, text=text, signals=TWO_SIGNALS, scope=scope)

        @rule(which=PICKS, old=PICKS, text=TEXTS)
        def replace(self, which, old, text):
            origin = pick(which, "collecting_evidence", "in_force")
            path = f"memory/{origin}/promote"
            self.decide("replaced", path, lives_on=origin, text=text, replaces=pick(old, "in_force"))

        @rule(which=PICKS)
        def retire(self, which):
            if retired := self.decide("retired", f"memory/{pick(which, 'in_force')}/retire"):
                listed = {copy["id"] for copy in retired["copies"]}
                assert {pk for pk, entry in self.told.items() if words(entry) == words(retired)} <= listed

        @rule(which=PICKS)
        def discard(self, which):
            if ended := self.decide("discarded", f"memory/candidates/{pick(which, 'collecting_evidence')}/discard"):
                self.taken.add(words(ended))

        @rule(which=PICKS)
        def restore(self, which):
            self.decide("restored", f"memory/{pick(which, 'retired', 'discarded')}/restore")

        @rule(which=PICKS, both=st.booleans())
        def settle(self, which, both):
            if waiting := conflicts(boss):
                older, newer = waiting[which % len(waiting)]
                assert self.decide("settled", f"memory/{newer}/settle", other=older, keep_both=both)
                self.both_kept |= {(older, newer)} if both else set()

        @invariant()
        def two_entries_under_one_key_wait_for_a_person(self):
            waiting = conflicts(boss)
            for view in self.views:
                for newer, older in combinations([entry for entry in view if entry["key"]], 2):
                    lasting = [entry for entry in (older, newer) if entry["class"] not in DATED]
                    only_notes = len(lasting) < 2 and not any(entry["reviewed"] for entry in lasting)
                    of_two_roles = older["role"] and newer["role"] and older["role"] != newer["role"]
                    if older["key"].lower() == newer["key"].lower() and not (only_notes or of_two_roles):
                        assert (older["id"], newer["id"]) in {*waiting, *self.both_kept}

    run_state_machine_as_test(Office, settings=MACHINE)

    steps = ["wrote", "promoted", "replaced", "retired", "discarded", "restored", "settled", "tried to return"]
    assert all(seen[step] for step in steps), seen
