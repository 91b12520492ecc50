"""What runs tell people outside the portal."""

from django.utils.translation import gettext_lazy as _

from messaging.services.notifications import EventKind, notify
from runs.models import Run

EVENTS = {
    "run.started": EventKind(label=_("A run starts"), wording=_("{who} started a run in {project}")),
    "run.finished": EventKind(label=_("A run finishes"), wording=_("{who} finished a run in {project}")),
    "run.waiting": EventKind(label=_("A run ends and waits"), wording=_("{who} is waiting in {project}")),
    "run.failed": EventKind(label=_("A run fails"), wording=_("{who} failed a run in {project}")),
    "run.stopped": EventKind(label=_("A run is stopped"), wording=_("{who} was stopped in {project}")),
    "run.lost": EventKind(label=_("A run is lost"), wording=_("{who} lost its runner in {project}")),
    "role.paused": EventKind(
        label=_("The portal pauses a role whose runs get nowhere"),
        wording=_("{who} was paused in {project}: its runs get nowhere"),
        needs_person=True,
    ),
    "budget.reached": EventKind(
        label=_("Work waits because a budget is used up"),
        wording=_("{who} has work waiting in {project}, but today's budget is used up"),
        needs_person=True,
    ),
}


def about_run(event: str, run: Run) -> None:
    """The error is left out: it is the program's text, which only the project's people may read."""
    notify(
        event=event,
        project_ids=[run.project_id],
        who=run.role,
        about=run.ref,
        title=run.ref,
        path=f"/admin/runs/run/{run.pk}/",
        data={"run": run.pk, "role": run.role.address, "task": run.task_id, "status": run.status},
    )
