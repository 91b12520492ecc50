"""`POST /tasks/{n}/…`: for each action in the table of moves, what it takes and the service that it calls."""

from collections.abc import Callable, Sequence

from rest_framework import serializers

from portal import limits
from portal.api.permissions import Who
from portal.api.serializers import Input, Text, lease_seconds
from portal.api.views import Handler, operation
from tasks import moves
from tasks.api import inputs
from tasks.api.changes import NewChange, commit_id
from tasks.api.outputs import TaskSerializer
from tasks.api.views import TaskView
from tasks.models import ReportKind, Task
from tasks.models.changes import Change
from tasks.services import changes, claims, decisions, landing, reports

# The other kinds of `by` depend on the task, so the service checks them.
_CALLERS: dict[moves.By, Who] = {
    moves.By.ROLE: "role",
    moves.By.RUNNER: "role",
    moves.By.PERSON: "person",
    moves.By.APPROVER: "person",
}


class TaskAction(TaskView):
    move: moves.Move


def action(move: moves.Move, *, takes: type[Input]) -> Callable[[Handler], Handler]:
    return operation(f"{move.action}_task", who=_CALLERS.get(move.by, "any"), takes=takes, gives=TaskSerializer)


def view_of(move: moves.Move) -> type[TaskAction]:
    for view in TaskAction.__subclasses__():
        if view.move is move:
            return view
    raise LookupError(f"The action {move.action} has no view in tasks/api/actions.py")


class ClaimTask(TaskAction):
    move = moves.CLAIM

    @action(move, takes=inputs.TaskClaim)
    def post(self, task_id: int, lease_seconds: int = claims.LEASE_SECONDS, finish_notices: bool = False) -> Task:
        """Take this task."""
        task = claims.claim_task(
            actor=self.actor, task_id=task_id, lease_seconds=lease_seconds, finish_notices=finish_notices
        )
        return self.with_details(task)


class TaskExtension(inputs.AsTaskHolder):
    lease_seconds = lease_seconds()


class ExtendTask(TaskAction):
    move = moves.EXTEND

    @action(move, takes=TaskExtension)
    def post(self, task_id: int, attempt: int | None = None, lease_seconds: int | None = None) -> Task:
        """Start your lease afresh, as long as before unless you say otherwise."""
        task = claims.extend_task(actor=self.actor, task_id=task_id, attempt=attempt, lease_seconds=lease_seconds)
        return self.with_details(task)


class ReleaseTask(TaskAction):
    move = moves.RELEASE

    @action(move, takes=inputs.AsTaskHolder)
    def post(self, task_id: int, attempt: int | None = None) -> Task:
        """Give the task back. This is not an expiry."""
        task = claims.release_task(actor=self.actor, task_id=task_id, attempt=attempt)
        return self.with_details(task)


class Completion(inputs.NewReport):
    kind = ReportKind.COMPLETION
    change = NewChange(required=False, help_text="The commit that holds the work.")


class CompleteTask(TaskAction):
    move = moves.COMPLETE

    @action(move, takes=Completion)
    def post(
        self,
        task_id: int,
        content: reports.Content,
        attempt: int | None = None,
        attachments: Sequence[int] = (),
        change: Change | None = None,
    ) -> Task:
        """Hand in the result of a task that you hold."""
        task = reports.complete_task(
            actor=self.actor, task_id=task_id, content=content, attempt=attempt, attachments=attachments, change=change
        )
        return self.with_details(task)


class Blocker(inputs.NewReport):
    kind = ReportKind.BLOCKED


class BlockTask(TaskAction):
    move = moves.BLOCK

    @action(move, takes=Blocker)
    def post(
        self, task_id: int, content: reports.Content, attempt: int | None = None, attachments: Sequence[int] = ()
    ) -> Task:
        """Say why a task that you hold cannot go on, and free its lease."""
        task = reports.block_task(
            actor=self.actor, task_id=task_id, content=content, attempt=attempt, attachments=attachments
        )
        return self.with_details(task)


class Rejection(Input):
    feedback = Text(required=False)


class RejectTask(TaskAction):
    move = moves.REJECT

    @action(move, takes=Rejection)
    def post(self, task_id: int, feedback: str = "") -> Task:
        """Cancel a proposed task."""
        task = decisions.reject_task(actor=self.actor, task_id=task_id, feedback=feedback)
        return self.with_details(task)


class Approval(Rejection):
    revision = inputs.revision()


class ApproveTask(TaskAction):
    move = moves.APPROVE

    @action(move, takes=Approval)
    def post(self, task_id: int, feedback: str = "", revision: int | None = None) -> Task:
        """Open a proposed task."""
        task = decisions.approve_task(actor=self.actor, task_id=task_id, feedback=feedback, revision=revision)
        return self.with_details(task)


class Return(Input):
    feedback = Text(help_text="What is missing or wrong.")
    finish_notices = inputs.finish_notices()
    attempt = serializers.IntegerField(
        min_value=0, max_value=limits.COUNT, required=False, help_text="The `attempt` of the report that you read."
    )


class ReturnTask(TaskAction):
    move = moves.RETURN

    @action(move, takes=Return)
    def post(self, task_id: int, feedback: str, attempt: int | None = None, finish_notices: bool = False) -> Task:
        """Reopen a submitted task for the role that handed it in."""
        task = decisions.return_task(
            actor=self.actor, task_id=task_id, feedback=feedback, attempt=attempt, finish_notices=finish_notices
        )
        return self.with_details(task)


class Acceptance(Return):
    feedback = Text(required=False)
    revision = inputs.revision()


class AcceptTask(TaskAction):
    move = moves.ACCEPT

    @action(move, takes=Acceptance)
    def post(
        self,
        task_id: int,
        feedback: str = "",
        attempt: int | None = None,
        revision: int | None = None,
        finish_notices: bool = False,
    ) -> Task:
        """Close a submitted task, as its reviewer or a person. One whose change is to land closes when it has."""
        task = decisions.accept_task(
            actor=self.actor,
            task_id=task_id,
            feedback=feedback,
            attempt=attempt,
            revision=revision,
            finish_notices=finish_notices,
        )
        return self.with_details(task)


class Closing(Input):
    reason = Text(required=False)
    attempt = serializers.IntegerField(
        min_value=0, max_value=limits.COUNT, required=False, help_text="The `attempt` of the report that you read."
    )


class CloseTask(TaskAction):
    move = moves.CLOSE

    @action(move, takes=Closing)
    def post(self, task_id: int, reason: str = "", attempt: int | None = None) -> Task:
        """Close a submitted task without landing its change. Its dependents become ready."""
        task = decisions.close_task(actor=self.actor, task_id=task_id, reason=reason, attempt=attempt)
        return self.with_details(task)


class AsRunner(Input):
    attempt = serializers.IntegerField(min_value=0, max_value=limits.COUNT, help_text="That of the report.")


class LateChange(AsRunner):
    change = NewChange()


class ReportChange(TaskAction):
    move = moves.REPORT_CHANGE

    @action(move, takes=LateChange)
    def post(self, task_id: int, attempt: int, change: Change) -> Task:
        """As its runner, add the change to a task that has `change_pending`."""
        task = changes.report_change(actor=self.actor, task_id=task_id, attempt=attempt, change=change)
        return self.with_details(task)


class LandingResult(AsRunner):
    commit = commit_id(required=False, help_text="The reviewed one. `waiting` needs none while the change is pending.")
    outcome = serializers.ChoiceField(landing.OUTCOMES)
    landed_commit = commit_id(required=False, allow_blank=True, help_text="With `landed`: where the base is now.")
    output = Text(required=False, help_text=f"Past {limits.LANDING_OUTPUT_CHARS:,} characters, its middle is dropped.")


class LandTask(TaskAction):
    move = moves.LAND

    @action(move, takes=LandingResult)
    def post(
        self, task_id: int, attempt: int, outcome: str, commit: str = "", landed_commit: str = "", output: str = ""
    ) -> Task:
        """As its runner, say how the landing of a task's change went."""
        task = landing.land_task(
            actor=self.actor,
            task_id=task_id,
            attempt=attempt,
            commit=commit,
            outcome=outcome,
            landed_commit=landed_commit,
            output=output,
        )
        return self.with_details(task)


class Unblocking(Input):
    note = Text(required=False)


class UnblockTask(TaskAction):
    move = moves.UNBLOCK

    @action(move, takes=Unblocking)
    def post(self, task_id: int, note: str = "") -> Task:
        """Reopen a blocked task, dropping its cancelled dependencies."""
        task = decisions.unblock_task(actor=self.actor, task_id=task_id, note=note)
        return self.with_details(task)


class Cancellation(Input):
    reason = Text(required=False)


class CancelTask(TaskAction):
    move = moves.CANCEL

    @action(move, takes=Cancellation)
    def post(self, task_id: int, reason: str = "") -> Task:
        """End an unfinished task. Those that wait on it are blocked."""
        task = decisions.cancel_task(actor=self.actor, task_id=task_id, reason=reason)
        return self.with_details(task)
