from collections.abc import Sequence
from datetime import date
from typing import Any, Required, TypedDict, Unpack

from django.db.models import QuerySet

from portal.api.pauses import Claimed
from portal.api.views import ApiView, operation, without_wait
from tasks.api import inputs
from tasks.api.filters import TaskFilters
from tasks.api.outputs import ClaimedTaskSerializer, TaskSerializer
from tasks.models import Task
from tasks.models.tasks import board_topic
from tasks.selectors.details import load_details, prefetches_for
from tasks.selectors.tasks import get_task, tasks_visible_to, with_parties
from tasks.services import claims, commissioning, editing


class NewTaskFields(TypedDict, total=False):
    title: Required[str]
    description: str
    project: str
    assignee: str | None
    slug: str
    priority: int
    depends_on: Sequence[int]
    deadline: date | None
    done_when: str
    notify: Sequence[str]
    review: str
    reviewer: str | None
    not_before: date | None
    parent: int
    escalation: bool
    attachments: Sequence[int]
    cites: Sequence[int]
    paths: Sequence[str]


class TaskView(ApiView):
    def with_details(self, task: Task) -> Task:
        if not task.is_card:
            load_details(self.actor, task)
        return task


class TaskList(TaskView):
    @operation("list_tasks", who="any", gives=TaskSerializer, filters=TaskFilters)
    def get(self) -> QuerySet[Task]:
        """The board. A filter on anything that a card does not show leaves cards out."""
        return with_parties(tasks_visible_to(self.actor)).prefetch_related(*prefetches_for(self.actor))

    @operation("create_task", who="any", takes=inputs.NewTask, gives=TaskSerializer, status=201)
    def post(self, **fields: Unpack[NewTaskFields]) -> Task:
        """Commission work, in your own project or in another."""
        return self.with_details(commissioning.create_task(actor=self.actor, **fields))


class TaskDetail(TaskView):
    @operation("get_task", who="any", gives=TaskSerializer)
    def get(self, task_id: int) -> Task:
        """One task with its reports, notes and inputs."""
        return self.with_details(get_task(self.actor, task_id))

    @operation("edit_task", who="any", takes=inputs.TaskChanges, gives=TaskSerializer)
    def patch(self, task_id: int, revision: int | None = None, **changes: Unpack[editing.Changes]) -> Task:
        """Edit an unfinished task, as its commissioner, its project's lead or a person."""
        return self.with_details(editing.edit_task(actor=self.actor, task_id=task_id, revision=revision, **changes))


class ClaimNextTask(TaskView):
    @operation("claim_next_task", who="role", takes=inputs.NextTaskClaim, gives=ClaimedTaskSerializer)
    def post(self, wait: float, lease_seconds: int = claims.LEASE_SECONDS, finish_notices: bool = False) -> Claimed:
        """Take the next ready task, by priority and then age. With `wait`, answer as soon as there is one."""
        role = self.actor.require_role()
        task = None
        if not self.wait_state.gone:
            task = claims.claim_next(actor=self.actor, lease_seconds=lease_seconds, finish_notices=finish_notices)
        if task is None:
            self.wait_for(board_topic(role.project_id), seconds=wait)
        return Claimed([self.with_details(task)] if task else [], role.pause)

    def fingerprint(self, data: dict[str, Any]) -> Any:
        return without_wait(data)

    def to_keep(self, answer: Any) -> Any:
        return answer if answer["results"] else None
