"""Changes and landing, as the steps of a test. The test plays the runner."""

from tests.tasks.board import act, attempt_to, create, hand_in, read

BASE, COMMIT, OTHER, LANDED = ("b" * 40, "c" * 40, "d" * 40, "e" * 40)
DIFF = b"""\
diff --git a/login.py b/login.py
index 1111111..2222222 100644
--- a/login.py
+++ b/login.py
@@ -1,2 +1,2 @@
 def log_in():
-    return False
+    return True
"""


def a_change(caller, diff=DIFF, **fields):
    counts = {"files": 1, "insertions": 1, "deletions": 1} if diff else {"files": 0}
    named = {"branch": "portal/1-fix-login", "base": "main", "base_commit": BASE, "commit": COMMIT}
    return {**named, **counts, "diff": caller.upload(diff, "change.diff")["ref"] if diff else None, **fields}


def start_run(caller, **flags):
    return caller.do("runs/start", runner="one", program="codex", **{"worktrees": True, "merge": True, **flags})


def handed_in(commissioner, worker, *, diff=DIFF, review="human", **fields):
    """By a role whose runner lands changes."""
    start_run(worker, look=True)
    task = create(commissioner, assignee=worker.address, review=review, **fields)
    return hand_in(worker, task, change=a_change(worker, diff))


def cleared_to_land(commissioner, worker, **fields):
    return handed_in(commissioner, worker, review="none", **fields)


def pending(commissioner, worker, review="human", **flags):
    """Completed in a worktree run, with no change."""
    task = create(commissioner, assignee=worker.address, review=review)
    run = start_run(worker, **flags)["run"]
    act(worker, "complete", task, summary="Done")
    worker.do(f"runs/{run['id']}/end", outcome="clean")
    return read(worker, task)


def land(caller, task, outcome="landed", **body):
    landed = {"landed_commit": LANDED} if outcome == "landed" else {}
    body = {"attempt": task["attempt"], "commit": COMMIT, "outcome": outcome, **landed, **body}
    return attempt_to(caller, "land", task, **body)
