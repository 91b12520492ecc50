from typing import Any

from django.db.models import QuerySet, prefetch_related_objects

from portal.api.pauses import Claimed
from portal.api.views import ApiView, operation, without_wait
from tasks.api import inputs
from tasks.api.filters import TaskFilters
from tasks.api.outputs import ClaimedTaskSerializer, TaskSerializer
from tasks.models import Task
from tasks.models.tasks import board_topic
from tasks.selectors.history import details_for
from tasks.selectors.tasks import get_task, tasks_visible_to, with_parties
from tasks.services import claims, commissioning, decisions, editing, reports


class TaskView(ApiView):
    def shown(self, task: Task) -> Task:
        if not task.is_card:
            prefetch_related_objects([task], *details_for(self.actor))
        return task


class TaskList(TaskView):
    @operation("list_tasks", gives=TaskSerializer, filters=TaskFilters)
    def get(self) -> QuerySet[Task]:
        """The board. A filter on anything that a card does not show leaves cards out."""
        return with_parties(tasks_visible_to(self.actor)).prefetch_related(*details_for(self.actor))

    @operation("create_task", takes=inputs.NewTask, gives=TaskSerializer, status=201)
    def post(self, **data: Any) -> Task:
        """Commission work, in your own project or in another."""
        return self.shown(commissioning.create_task(actor=self.actor, **data))


class TaskDetail(TaskView):
    @operation("get_task", gives=TaskSerializer)
    def get(self, task_id: int) -> Task:
        """One task with its reports."""
        return self.shown(get_task(self.actor, task_id))

    @operation("edit_task", takes=inputs.TaskChanges, gives=TaskSerializer)
    def patch(self, **data: Any) -> Task:
        """Edit an unfinished task, as its commissioner, its project's lead or a person."""
        return self.shown(editing.edit_task(actor=self.actor, **data))


class ClaimNextTask(TaskView):
    @operation("claim_next_task", who="role", takes=inputs.NextTaskClaim, gives=ClaimedTaskSerializer)
    def post(self, wait: float, **data: Any) -> Claimed:
        """Take the next ready task, by priority and then age. With `wait`, answer as soon as there is one."""
        role = self.actor.require_role()
        task = None if self.wait_state.gone else claims.claim_next(actor=self.actor, **data)
        if task is None:
            self.wait_for(board_topic(role.project_id), seconds=wait)
        return Claimed([self.shown(task)] if task else [], role.pause)

    def fingerprint(self, data: dict[str, Any]) -> Any:
        return without_wait(data)

    def to_keep(self, answer: Any) -> Any:
        return answer if answer["results"] else None


class ClaimTask(TaskView):
    @operation("claim_task", who="role", takes=inputs.TaskClaim, gives=TaskSerializer)
    def post(self, **data: Any) -> Task:
        """Take this task."""
        return self.shown(claims.claim_task(actor=self.actor, **data))


class ExtendTask(TaskView):
    @operation("extend_task", takes=inputs.TaskExtension, gives=TaskSerializer)
    def post(self, **data: Any) -> Task:
        """Start your lease afresh, as long as before unless you say otherwise."""
        return self.shown(claims.extend_task(actor=self.actor, **data))


class ReleaseTask(TaskView):
    @operation("release_task", takes=inputs.AsTaskHolder, gives=TaskSerializer)
    def post(self, **data: Any) -> Task:
        """Give the task back. This is not an expiry."""
        return self.shown(claims.release_task(actor=self.actor, **data))


class CompleteTask(TaskView):
    @operation("complete_task", takes=inputs.Completion, gives=TaskSerializer)
    def post(self, **data: Any) -> Task:
        """Hand in the result of a task that you hold."""
        return self.shown(reports.complete_task(actor=self.actor, **data))


class BlockTask(TaskView):
    @operation("block_task", takes=inputs.Blocker, gives=TaskSerializer)
    def post(self, **data: Any) -> Task:
        """Say why a task that you hold cannot go on, and free its lease."""
        return self.shown(reports.block_task(actor=self.actor, **data))


class ApproveTask(TaskView):
    @operation("approve_task", who="person", takes=inputs.Approval, gives=TaskSerializer)
    def post(self, **data: Any) -> Task:
        """Open a proposed task."""
        return self.shown(decisions.approve_task(actor=self.actor, **data))


class RejectTask(TaskView):
    @operation("reject_task", who="person", takes=inputs.Rejection, gives=TaskSerializer)
    def post(self, **data: Any) -> Task:
        """Cancel a proposed task."""
        return self.shown(decisions.reject_task(actor=self.actor, **data))


class AcceptTask(TaskView):
    @operation("accept_task", takes=inputs.Acceptance, gives=TaskSerializer)
    def post(self, **data: Any) -> Task:
        """Close a submitted task, as its reviewer or a person."""
        return self.shown(decisions.accept_task(actor=self.actor, **data))


class ReturnTask(TaskView):
    @operation("return_task", takes=inputs.Return, gives=TaskSerializer)
    def post(self, **data: Any) -> Task:
        """Reopen a submitted task for the role that handed it in."""
        return self.shown(decisions.return_task(actor=self.actor, **data))


class UnblockTask(TaskView):
    @operation("unblock_task", takes=inputs.Unblocking, gives=TaskSerializer)
    def post(self, **data: Any) -> Task:
        """Reopen a blocked task, dropping its cancelled dependencies."""
        return self.shown(decisions.unblock_task(actor=self.actor, **data))


class CancelTask(TaskView):
    @operation("cancel_task", takes=inputs.Cancellation, gives=TaskSerializer)
    def post(self, **data: Any) -> Task:
        """End an unfinished task. Those that wait on it are blocked."""
        return self.shown(decisions.cancel_task(actor=self.actor, **data))
