"""Roles and a person act on the board in any order, with or without the right, while time passes.

What must hold is worked out here from the API's answers alone, before and after each step.
"""

import re
from collections import Counter
from datetime import datetime, timedelta
from graphlib import TopologicalSorter
from itertools import count
from random import Random

import pytest
from django.core.cache import cache
from django.db import transaction
from django.utils import timezone
from hypothesis import Phase, settings
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from messaging.models import Letter
from tasks.jobs import announce_overdue_tasks, offer_postponed_tasks, recover_stale_tasks
from tasks.moves import transitions
from tests.cast import ok

LEAD, WRITER, TESTER, PERSON, PORTAL = "shop/manager", "shop/writer", "shop/tester", "human", "system"
ROLES = [LEAD, WRITER, TESTER]
REVIEWS = ["none", "commissioner", "peer", "human"]
MOST_HELD = 2
BODIES = {"complete": {"summary": "Done"}, "block": {"blocker": "Stuck"}, "return": {"feedback": "Again"}}
# What moves each status on. Drawing mostly from these reaches the deep states.
APT = {
    "proposed": ["approve", "approve", "reject"],
    "open": ["claim"],
    "in_progress": ["complete", "complete", "block", "release"],
    "submitted": ["accept", "return"],
    "blocked": ["unblock", "unblock", "cancel"],
}
ACTIONS = [
    "claim",
    "extend",
    "release",
    "complete",
    "block",
    "accept",
    "return",
    "unblock",
    "cancel",
    "approve",
    "reject",
]


def has_steps_left(task):
    return any(step["status"] in APT for step in task["subtasks"])


def urgency(task):
    can_move = task["ready"] or task["status"] in ("proposed", "blocked")
    return can_move + 2 * (task["status"] == "submitted" or (bool(task["holder"]) and not has_steps_left(task)))


def owed(old, new):
    """The letters that this change of one task calls for, as (event, recipient)."""
    move = (old and old["status"], new["status"])
    taker, commissioner, worker = new["assignee"] or LEAD, new["commissioner"], new["last_holder"]
    if move[0] != move[1] and new["status"] in ("closed", "blocked", "cancelled"):
        return {(new["status"], one) for one in (commissioner, worker, *new["notify"])}
    match move:
        case (None, "open"):
            return {("created", taker)}
        case ("open" | "in_progress", "submitted"):
            return {("submitted", new["reviewer"])}
        case ("submitted", "open"):
            return {("returned", worker)}
        case ("blocked", "open" | "proposed"):
            return {("unblocked", worker)}
        case ("proposed", "open"):
            return {("ready" if new["ready"] else "created", taker)}
        case ("open", "open") if new["ready"] and not old["ready"]:
            return {("ready", taker)}
    return set()


@pytest.mark.slow
def test_the_board_keeps_its_promises_in_any_order_of_events(manager, writer, tester, owner, clock):
    callers = {LEAD: manager, WRITER: writer, TESTER: tester, PERSON: owner}
    ok(owner.patch("projects/shop", max_active_tasks=MOST_HELD))
    moves_seen, seeds, cases_seen = set(), count(), set()

    class Board(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            cache.clear()
            self.savepoint = transaction.savepoint()
            self.tasks, self.claims, self.last_letter, self.overdue = {}, [], 0, Counter()

        def teardown(self):
            transaction.savepoint_rollback(self.savepoint)

        @initialize()
        def start(self):
            # Hypothesis picks the steps. It tends to reuse a drawn seed, so each run's details get the next one.
            self.dice = Random(turn := next(seeds))
            self.take_a_rare_path(turn)
            while len(self.tasks) < 5:
                self.create()
            self.act(WRITER, "claim", self.any_task()["id"], 0)
            self.plan()
            for _ in range(2):
                self.move_work_along()

        def any_task(self):
            unfinished = [task for task in self.tasks.values() if task["status"] in APT]
            return self.dice.choice(unfinished * 4 + list(self.tasks.values()))

        def some_ids(self):
            return self.dice.sample(list(self.tasks), min(len(self.tasks), self.dice.choice([0, 0, 1, 2])))

        def some_review(self):
            review = self.dice.choice(REVIEWS)
            return {"review": review} | ({"reviewer": self.dice.choice(ROLES)} if review == "peer" else {})

        def some_start(self):
            return self.dice.choice([None, None, None, (timezone.now() + timedelta(seconds=100)).isoformat()])

        def above(self, task):
            return [parent := self.tasks[task["parent"]], *self.above(parent)] if task["parent"] else []

        def places_taken(self):
            return sum(bool(task["holder"]) and not has_steps_left(task) for task in self.tasks.values())

        @rule()
        def plan(self):
            if self.tasks:
                first = {"key": "a", "title": "Fix", "depends_on": self.some_ids(), "not_before": self.some_start()}
                second = {"title": "Fix", "depends_on": self.dice.choice([[], ["a"]]), **self.some_review()}
                held = [task for task in self.tasks.values() if task["holder"]]
                plan = {
                    "parent": self.dice.choice([*held, self.any_task()])["id"],
                    "tasks": [first, second][: self.dice.choice([1, 2])],
                }
                self.call(self.dice.choice([LEAD, *callers]), "POST", "tasks/plan", plan)

        @rule()
        def create(self):
            pick = self.dice.choice
            fields = {
                "assignee": pick([None, WRITER, TESTER]),
                **self.some_review(),
                "not_before": self.some_start(),
                "escalation": pick([False, False, False, True]),
                "notify": pick([[], [TESTER], [LEAD, WRITER]]),
                "deadline": pick([None, None, "2020-01-01T00:00:00Z"]),
            }
            self.call(pick(ROLES), "POST", "tasks", {"title": "Fix", "depends_on": self.some_ids(), **fields})

        @rule()
        def edit(self):
            pick = self.dice.choice
            change = pick(
                [
                    {"depends_on": [self.any_task()["id"]]},
                    {"depends_on": self.some_ids()},
                    {"assignee": pick([None, *ROLES])},
                    self.some_review(),
                    {"not_before": self.some_start()},
                    {"escalation": pick([True, False])},
                    {"title": pick(["Fix", "Fix more"])},
                ]
            )
            self.call(pick([LEAD, LEAD, *callers]), "PATCH", f"tasks/{self.any_task()['id']}", change)

        @rule()
        def claim_the_next(self):
            who = self.dice.choice(ROLES)
            mine = [task for task in self.tasks.values() if task["ready"] and task["assignee"] in (None, who)]
            mine = [task for task in mine if task["reviewer"] != who]
            room = self.places_taken() < MOST_HELD
            answer = self.call(who, "POST", "tasks/claim", {"lease_seconds": 60})
            assert [task["id"] for task in answer["results"]] == sorted(task["id"] for task in mine)[: int(room)]

        @rule()
        def move_work_along(self):
            for _ in range(5):
                # Of a few, the one that is furthest on: most of a plan's tasks cannot move yet.
                task = max((self.any_task() for _ in range(3)), key=urgency)
                action = self.dice.choice(APT.get(task["status"], ACTIONS))
                doer = task["holder"] or task["assignee"] or self.dice.choice(ROLES)
                judge = self.dice.choice([task["reviewer"] or task["commissioner"], PERSON])
                self.act(
                    doer if task["status"] in ("open", "in_progress") else judge, action, task["id"], task["attempt"]
                )

        def add(self, **fields):
            return self.call(LEAD, "POST", "tasks", {"title": "Fix", "assignee": WRITER, **fields})["id"]

        def take_a_rare_path(self, turn):
            """Chance seldom finds these among a plan's many waiting tasks, so each run begins with one."""
            pk = self.add(**({"reviewer": TESTER} if turn % 2 else {}))
            step = self.add(parent=pk)
            self.act(WRITER, "claim", pk, 0)
            self.act(LEAD, "cancel", step, 0)
            if turn % 5 < 3:
                self.let_leases_run_out()
                self.act(WRITER, "block" if turn % 5 == 2 else "complete", pk, 1)
                self.act(TESTER, "accept" if turn < 5 else "return", pk, 1)
            elif turn % 5 == 3:
                self.call(LEAD, "PATCH", f"tasks/{pk}", {"escalation": True})
                self.act(PERSON, "approve" if turn < 5 else "reject", pk, 1)
            else:
                self.act(LEAD, "cancel", pk, 1)

        @rule()
        def try_anything(self):
            task = self.any_task()
            self.act(self.dice.choice(list(callers)), self.dice.choice(ACTIONS), task["id"], task["attempt"])

        @rule()
        def act_on_any_claim_ever_made(self):
            if self.claims:
                who, pk, attempt = self.dice.choice(self.claims[-4:])
                latest = self.tasks[pk]["attempt"]
                answer = self.act(who, self.dice.choice(["complete", "block", "extend", "release"]), pk, attempt)
                assert attempt == latest or answer["code"] == "stale_claim"

        @rule()
        def let_leases_run_out(self):
            held = [task for task in self.tasks.values() if task["holder"] and not has_steps_left(task)]
            waiting = [task for task in self.tasks.values() if task["holder"] and has_steps_left(task)]
            clock.shift(61)
            offer_postponed_tasks()
            recover_stale_tasks()
            letters = self.check(PORTAL)
            assert all(self.tasks[task["id"]]["holder"] == task["holder"] for task in waiting)
            for task in held:
                now = self.tasks[task["id"]]
                event = "blocked" if now["parked"] else "expired"
                assert now["holder"] is None
                assert {(task["id"], event, task[party]) for party in ("holder", "commissioner")} <= set(letters)

        @rule()
        def look_at_deadlines(self):
            announce_overdue_tasks()
            self.overdue.update(self.check(PORTAL))
            for task in self.tasks.values():
                assert not task["overdue"] or self.overdue[task["id"], "overdue", task["commissioner"]] == 1

        def act(self, who, action, pk, attempt):
            body = dict(BODIES.get(action, {}))
            if action in ("complete", "block", "extend", "release"):
                body["attempt"] = attempt
            body |= {"claim": {"lease_seconds": 60}, "approve": {"revision": self.tasks[pk]["revision"]}}.get(
                action, {}
            )
            return self.call(who, "POST", f"tasks/{pk}/{action}", body)

        def call(self, who, method, path, body):
            before = self.tasks
            response = callers[who].request(method, path, body)
            assert response.status_code < 500
            letters = self.check(who, edited=method == "PATCH")
            if response.status_code >= 400:
                assert (self.tasks, letters) == (before, [])
            return response.json()

        def check(self, who, edited=False):
            before, self.tasks = self.tasks, {task["id"]: task for task in owner.list("tasks", limit=200)}
            new = list(Letter.objects.filter(pk__gt=self.last_letter).select_related("recipient__project"))
            self.last_letter = max((letter.pk for letter in new), default=self.last_letter)
            letters = [(one.task_id, re.match(r"\[event: (\w+)", one.subject)[1], one.to_address) for one in new]

            assert len({(pk, to) for pk, _, to in letters}) == len(letters), "someone was told twice"
            if any(task["holder"] and not before[pk]["holder"] for pk, task in self.tasks.items()):
                assert self.places_taken() <= MOST_HELD
            waits = {
                pk: task["depends_on"] + [one["id"] for one in task["subtasks"]] for pk, task in self.tasks.items()
            }
            TopologicalSorter(waits).prepare()
            for pk, task in self.tasks.items():
                self.check_state(task)
                if pk in before:
                    self.check_change(who, before[pk], task)
                told = {to: event for about, event, to in letters if about == pk}
                for event, to in owed(before.get(pk), task):
                    # An edit tells the last holder `changed`, and that is its one letter.
                    assert to in (None, who, PERSON) or told.get(to) in (event, edited and "changed"), (event, to, told)
                if task["holder"] and pk in before and has_steps_left(before[pk]) and not has_steps_left(task):
                    assert told[task["holder"]] == "steps_ended"
                    cases_seen.add("steps_ended")
                assert who not in told or told[who] in ("ready", "blocked", "steps_ended"), "told of its own action"
                assert not told or task != before.get(pk) or set(told.values()) == {"overdue"}, "told of nothing"
            return letters

        def check_state(self, task):
            needs = {self.tasks[pk]["status"] for pk in task["depends_on"]}
            approved = not any(one["escalation"] and not one["approved_by"] for one in self.above(task))
            due = not task["not_before"] or datetime.fromisoformat(task["not_before"]) <= timezone.now()
            assert task["ready"] == (task["status"] == "open" and needs <= {"closed"} and approved and due)
            assert len(self.above(task)) < 5
            assert not (task["status"] in ("submitted", "closed", "cancelled") and has_steps_left(task))
            assert task["reviewer"] is None or task["reviewer"] != task["last_holder"]
            assert "cancelled" not in needs or task["status"] in ("blocked", "cancelled")
            if task["status"] in ("in_progress", "submitted", "closed"):
                assert needs <= {"closed"}
            if task["escalation"] and not task["approved_by"]:
                assert task["status"] in ("proposed", "blocked", "cancelled")

        def check_change(self, who, old, new):
            move = (old["status"], new["status"])
            if move[0] != move[1]:
                assert move in transitions()
                moves_seen.add(move)
            assert new["reports"][: len(old["reports"])] == old["reports"]
            if new["attempt"] != old["attempt"]:
                assert (old["ready"], new["holder"], new["attempt"]) == (True, who, old["attempt"] + 1)
                self.claims.append((who, new["id"], new["attempt"]))
            if len(new["reports"]) > len(old["reports"]):
                assert who == old["last_holder"]
            if who != PERSON:
                assert new["approved_by"] == old["approved_by"]
                assert new["escalation"] >= old["escalation"]
                assert REVIEWS.index(new["review"]) >= REVIEWS.index(old["review"])
                assert not old["approved_by"] or new["title"] == old["title"]
                assert not old["parked"] or new["status"] in ("blocked", "cancelled")
                if move[0] != "closed" == move[1] and new["review"] != "none":
                    judge = {"commissioner": new["commissioner"], "peer": new["reviewer"]}
                    assert who == judge[new["review"]]
                    cases_seen.add(new["review"])
                    assert who != new["last_holder"]

    options = settings(max_examples=10, stateful_step_count=15, phases=[Phase.generate])
    run_state_machine_as_test(Board, settings=options)
    assert len(moves_seen) >= 14, "too few kinds of move were tried for this test to mean much"
    assert cases_seen >= {"steps_ended", "peer"}
