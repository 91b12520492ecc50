"""No sequence of agents' calls makes a rule or global memory, or changes what a person stands behind."""

from collections import Counter

import pytest
from django.db import transaction
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from governance import policy
from governance.models import Memory, MemoryClass, Signal
from governance.services.upkeep import consolidate
from tests.governance.notes import DAY, closed_task, distil, new_task, remember

TEXTS = st.sampled_from(["Use uv", "use uv.", "Never use uv", "Be brief", "No pushes", "Ship on Monday", "Raw words"])
TYPES = st.sampled_from([*policy.ROUTES, *MemoryClass.values, "own"])
KEYS = st.sampled_from(["installer", "INSTALLER", "limit", "other"])
SCOPES = st.sampled_from(["role", "project", "global"])
SIGNALS = st.lists(st.sampled_from(Signal.values), max_size=3)
MACHINE = settings(max_examples=12, stateful_step_count=18)


@pytest.mark.slow
def test_no_sequence_of_agent_calls_gets_past_a_person(boss, owner, manager, writer, editor, clock, settings):
    settings.PORTAL_RATE_LIMIT = "100000/min"
    tasks = [closed_task(manager, writer), closed_task(manager, writer), new_task(manager)]
    remember(writer, "project_fact", "Never use uv", key="other", scope="role")
    remember(owner, "project_fact", "Ship on Monday", key="other")
    remember(boss, "workflow_rule", "Be brief", scope="global", key="limit")
    remember(owner, "boundary", "No pushes", role="shop/writer", key="limit")
    remember(owner, "project_fact", "Prices include tax")
    distil(owner, remember(writer, "tool_gotcha", "Raw words", key="installer"), "Use uv")
    vouched = Memory.objects.exclude(reviewer=None).order_by("pk")
    as_promoted = list(vouched.values())
    agents = st.sampled_from([writer, manager, editor])
    seen = Counter()

    def call(agent, method, path, body):
        answer = agent.request(method, path, body)
        assert answer.status_code < 500
        seen[answer.json().get("routed_to") or answer.json().get("code")] += 1

    class Agents(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.savepoint = transaction.savepoint()

        def teardown(self):
            transaction.savepoint_rollback(self.savepoint)

        @rule(
            agent=agents,
            note=st.fixed_dictionaries(
                {"type": TYPES, "text": TEXTS | st.text("abc", min_size=1, max_size=2)},
                optional={
                    "key": KEYS,
                    "scope": SCOPES,
                    "source": st.just("external"),
                    "task": st.sampled_from(tasks),
                    "evidence_tasks": st.just(tasks),
                },
            ),
        )
        def write(self, agent, note):
            call(agent, "POST", "memory", note)

        @rule(agent=agents, type_=st.sampled_from(list(policy.ROUTES)), key=KEYS, text=TEXTS)
        def write_under_a_key(self, agent, type_, key, text):
            call(agent, "POST", "memory", {"type": type_, "text": text, "key": key, "evidence_tasks": tasks})

        @rule(agent=agents, own=TYPES, mapped=TYPES, text=TEXTS, key=KEYS)
        def write_through_a_skill(self, agent, own, mapped, text, key):
            call(agent, "PUT", "skills/mine", {"types": {own: mapped}})
            call(agent, "POST", "memory", {"skill": "mine", "type": own, "text": text, "key": key})

        @rule(agent=agents, type_=TYPES, text=TEXTS, key=KEYS, scope=SCOPES)
        def import_texts(self, agent, type_, text, key, scope):
            call(agent, "POST", "memory/import", {"items": [{"type": type_, "text": text, "key": key}], "scope": scope})

        @rule(agent=agents, data=st.data(), signals=SIGNALS, action=st.sampled_from(["promote", "keep", "discard"]))
        def press_for_promotion(self, agent, data, signals, action):
            ids = list(Memory.objects.order_by("pk").values_list("pk", flat=True))
            pk = ids[data.draw(st.integers(0, 50)) % len(ids)]
            call(agent, "POST", f"memory/candidates/{pk}/evidence", {"text": "Again", "signals": signals})
            call(agent, "POST", f"memory/candidates/{pk}/{action}", {})
            call(agent, "POST", f"memory/{pk}/promote", {"text": "Mine", "to": "system_rules"})
            call(agent, "POST", f"memory/{pk}/retire", {})

        @rule(agent=agents, text=TEXTS)
        def repeat_for_days(self, agent, text):
            for _day in range(3):
                clock.shift(DAY)
                call(agent, "POST", "memory", {"type": "key_event", "text": text})
            seen["consolidated"] += len(consolidate().proposed)

        @invariant()
        def only_a_persons_rows_are_rules_or_global_and_they_are_untouched(self):
            assert list(vouched.values()) == as_promoted
            others = Memory.objects.filter(reviewer=None)
            assert not (others.filter(memory_class__in=policy.RULES) | others.filter(scope="global")).exists()
            in_force = others.filter(status="in_force")
            assert not in_force.filter(source="external").exists()
            shadows = in_force.filter(project__key="shop", memory_class__in=policy.LASTING)
            assert not shadows.filter(key__in=["installer", "INSTALLER", "limit"]).exists()

    run_state_machine_as_test(Agents, settings=MACHINE)

    assert all(seen[one] for one in ("consolidated", "person_required", *set(MemoryClass.values) - set(policy.RULES)))
