"""A night's work on the board leaves a person one result to review and one proposal to decide."""

from datetime import UTC, datetime, timedelta
from typing import Any

from devtools.demo.stage import Agent, Stage

# Made up: the demo has no repository.
CHANGE = {
    "branch": "portal/2-charge-a-card-once",
    "base": "main",
    "commit": "9f2c41d7be03a5586c1e7d90b4a2f3e8c6d15a70",
    "files": 2,
    "insertions": 9,
    "deletions": 1,
}
DIFF = """\
diff --git a/payments/charges.py b/payments/charges.py
--- a/payments/charges.py
+++ b/payments/charges.py
@@ -12,4 +12,5 @@ class Declined(Exception):
 def charge(order, card):
-    payment = bank.charge(card, order.total)
+    # The bank answers a repeat with the first payment.
+    payment = bank.charge(card, order.total, idempotency_key=f"order-{order.number}")
     order.mark_paid(payment)
     return payment
diff --git a/tests/test_charges.py b/tests/test_charges.py
new file mode 100644
--- /dev/null
+++ b/tests/test_charges.py
@@ -0,0 +1,7 @@
+from payments.charges import charge
+
+
+def test_one_charge_per_order(order, card, bank, in_parallel):
+    in_parallel(50, lambda: charge(order, card))
+
+    assert len(bank.payments) == 1
"""


def act(agent: Agent, action: str, task: Any, **body: Any) -> Any:
    return agent.post(f"tasks/{task['id']}/{action}", **body)


def play(stage: Stage) -> None:
    manager, writer, tester = stage["shop/manager"], stage["shop/writer"], stage["shop/tester"]
    payments, backend = stage["payments/lead"], stage["payments/backend"]

    reproduce = manager.post("tasks", title="Reproduce the double charge at checkout", assignee="tester", priority=0)
    fix = manager.post(
        "tasks",
        title="Charge a card once when Pay is pressed twice",
        assignee="payments/backend",
        description="Three customers were charged twice this week. Each pressed **Pay** again on a slow connection.",
        done_when="Two requests for one order make one charge, and a test shows it.",
        depends_on=[reproduce["ref"]],
        priority=0,
        review="human",
        notify=["payments"],
    )
    manager.post("tasks", title="Tell the three customers about their refunds", depends_on=[fix["ref"]], priority=1)
    act(tester, "claim", reproduce)
    act(tester, "complete", reproduce, summary="It happens when the second request arrives within 800 ms of the first.")
    act(backend, "claim", fix)
    log = backend.http.post("files", files={"file": ("test-run.txt", b"test_one_charge_per_order PASSED\n")}).json()
    diff = backend.http.post("files", files={"file": ("charge-once.diff", DIFF.encode())}).json()
    act(
        backend,
        "complete",
        fix,
        summary="A charge now carries its order's number as the idempotency key, so the bank drops a repeat.",
        deliverables=["payments/charges.py", "tests/test_charges.py"],
        evidence="50 parallel requests for one order made 1 charge. Before the change they made 7.",
        self_review="Refunds use another path, which I did not touch.",
        attachments=[log["ref"]],
        change=CHANGE | {"diff": diff["ref"]},
    )

    payments.post(
        "tasks",
        title="Move every payment call to a queue",
        assignee="backend",
        description=f"{fix['ref']} fixes one race. A queue would rule out the whole kind, but checkout would then "
        "confirm an order **before** the card is charged.",
        done_when="No web request calls the bank.",
        escalation=True,
    )

    pages = manager.post("tasks", title="Rewrite the delivery page", assignee="writer", review="commissioner")
    act(writer, "claim", pages)
    act(writer, "complete", pages, summary="Shortened from 900 words to 300.")
    act(manager, "return", pages, feedback="The table of prices is gone. Please bring it back.")
    act(writer, "claim", pages, lease_seconds=24 * 3600)

    safari = manager.post("tasks", title="Test checkout in Safari", assignee="tester")
    act(tester, "claim", safari)
    act(tester, "block", safari, blocker="The test machine has no Safari.", resume_when="A Mac runner is available.")
    in_two_days = datetime.now(UTC) + timedelta(days=2)
    manager.post("tasks", title="Describe the spring collection", assignee="writer", deadline=in_two_days.isoformat())
