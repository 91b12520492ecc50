"""Two processes share one role and act in any order, while time passes. A plain model says what must happen."""

from dataclasses import dataclass

import pytest
from django.db import transaction
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from messaging.jobs import recover_stale_letters

pytestmark = pytest.mark.slow


@dataclass
class Expected:
    status: str = "unread"
    attempt: int = 0
    expiries: int = 0


def test_a_letter_has_one_holder_and_is_never_lost(manager, writer, owner, clock):
    class Letters(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.savepoint = transaction.savepoint()
            self.letters, self.claims, self.notices = {}, [], 0

        def teardown(self):
            transaction.savepoint_rollback(self.savepoint)

        @initialize()
        def send(self):
            for _ in range(2):
                self.letters[manager.send(to="writer")["id"]] = Expected()

        def with_status(self, status):
            return [(pk, letter) for pk, letter in self.letters.items() if letter.status == status]

        @rule()
        def claim(self):
            oldest = self.with_status("unread")[:1]
            assert [letter["id"] for letter in writer.claim(limit=1, lease_seconds=60)] == [pk for pk, _ in oldest]
            for pk, letter in oldest:
                letter.status, letter.attempt = "in_progress", letter.attempt + 1
                self.claims.append((pk, letter.attempt))

        @rule(times=st.integers(1, 3))
        def claim_and_die(self, times):
            for _ in range(times):
                self.claim()
                clock.shift(61)
                recover_stale_letters()
                for _pk, letter in self.with_status("in_progress"):
                    letter.expiries += 1
                    letter.status = "dead" if letter.expiries == 5 else "unread"
                    self.notices += letter.status == "dead"

        @rule()
        def restart(self):
            held = self.with_status("in_progress")
            assert writer.do("inbox/recover", older_than_seconds=0)["recovered"] == len(held)
            for _pk, letter in held:
                letter.status = "unread"

        @precondition(lambda self: self.claims)
        @rule(data=st.data(), action=st.sampled_from(["done", "release", "extend"]))
        def act_on_any_claim_ever_made(self, data, action):
            pk, attempt = data.draw(st.sampled_from(self.claims))
            letter = self.letters[pk]
            works_on = {"done": None, "release": ("in_progress", "unread"), "extend": ("in_progress",)}[action]
            allowed = attempt == letter.attempt and (works_on is None or letter.status in works_on)
            lease = {"lease_seconds": 60} if action == "extend" else {}
            answer = writer.post(f"letters/{pk}/{action}", attempt=attempt, **lease)
            assert answer.status_code == (200 if allowed else 409)
            if allowed:
                letter.status = {"done": "done", "release": "unread", "extend": "in_progress"}[action]

        @precondition(lambda self: self.with_status("dead"))
        @rule()
        def requeue(self):
            pk, letter = self.with_status("dead")[0]
            owner.do(f"letters/{pk}/requeue")
            letter.status, letter.expiries = "unread", 0
            self.notices += 1

        @invariant()
        def the_portal_agrees(self):
            seen = {letter["id"]: (letter["status"], letter["attempt"]) for letter in writer.list("letters")}
            assert seen == {pk: (letter.status, letter.attempt) for pk, letter in self.letters.items()}
            assert manager.read("me")["unread"] == self.notices

    run_state_machine_as_test(Letters, settings=settings(max_examples=15, stateful_step_count=20))
