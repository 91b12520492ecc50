"""The change that comes with a result, and where handed-in work goes once it is whole."""

import re
from dataclasses import asdict, replace

from django.db.models import Q
from django.utils import timezone

from messaging.services.files import attach, files_to_attach
from portal.actors import SYSTEM, Actor
from portal.db import wakeups
from portal.db.transactions import write_transaction
from portal.errors import Invalid
from tasks import moves
from tasks.errors import ChangeReported, wrong_status
from tasks.hooks import expected_of
from tasks.models import Report, Review, Task
from tasks.models.changes import Change, Landing
from tasks.models.tasks import landing_topic
from tasks.selectors.reservations import ancestors_of
from tasks.selectors.tasks import reviewing_role
from tasks.services.endings import close
from tasks.services.lifecycle import alert, announce
from tasks.services.permissions import lock_for, own_completion
from tasks.services.steps import make_move, wake_reviewer

# What `git check-ref-format --branch` refuses. A runner gives these names to git.
_NO_BRANCH = re.compile(r"^$|^@$|^[-/.]|[/.]$|\.\.|//|/\.|@\{|\.lock(/|$)|[\x00-\x20\x7f~^:?*\[\\]")


@write_transaction
def report_change(*, actor: Actor, task_id: int, attempt: int, change: Change) -> Task:
    """The runner adds the change to a report that came without it."""
    task = lock_for(moves.REPORT_CHANGE, actor, task_id)
    report = own_completion(actor, task, attempt)
    if known := report.change:
        if known.commit != change.commit:
            raise ChangeReported(f"Attempt {attempt} of {task.ref} handed in {known.commit}, which is never replaced.")
        return task
    if not task.change_pending or attempt != task.attempt:
        raise wrong_status(task, "It waits for no change.")
    keep_change(actor, report, change)
    task.change_pending, task.landing_waits_for = False, ""
    task.save(update_fields=["change_pending", "landing_waits_for"])
    make_move(actor, task, moves.REPORT_CHANGE, commit=change.commit)
    if task.review == Review.NONE and not must_land(task, report):
        close(actor, task, moves.COMPLETE_WITH_CHANGE, words=report.headline)
    else:
        pass_on(actor, task, report)
    return task


def keep_change(actor: Actor, report: Report, change: Change) -> None:
    for name in ("branch", "base"):
        if _NO_BRANCH.search(getattr(change, name)):
            raise Invalid.field("change", f"Its `{name}` is not a name that git allows for a branch.")
    if change.diff:
        (diff,) = files_to_attach(actor, [change.diff], field="change")
        attach(report, [diff])
        change = replace(change, diff_sha256=diff.sha256)
    report.change_fields = asdict(change)
    report.save(update_fields=["change_fields"])


def must_land(task: Task, report: Report) -> bool:
    """Also if its runner was given `--merge` only after the work was handed in."""
    if report.change is None or report.change.is_empty:
        return False
    return report.is_to_land or any(one.landing for one in expected_of(task))


def leave_to_a_person_if_owed(task: Task, report: Report) -> bool:
    """A step lands before its parent is handed in, so whoever is to review the parent would never see this change."""
    if not (task.parent_id and task.commissioner_id and task.review != Review.HUMAN and must_land(task, report)):
        return False
    by_a_person = Q(review=Review.HUMAN) | Q(review=Review.COMMISSIONER, commissioner=None)
    if not Task.objects.filter(by_a_person, pk__in=ancestors_of(task)).exists():
        return False
    task.review, task.reviewer = Review.HUMAN, None
    task.save(update_fields=["review", "reviewer"])
    return True


def pass_on(actor: Actor, task: Task, report: Report) -> None:
    """Submitted work goes to its reviewer, or with no review straight to landing."""
    leave_to_a_person_if_owed(task, report)
    if task.review == Review.NONE:
        start_landing(task, report)
        return
    announce(actor, task, moves.SUBMIT.event, words=report.headline)
    wake_reviewer(task)
    if reviewing_role(task) is None:
        alert(actor, task, "needs_review")


def start_landing(task: Task, report: Report) -> None:
    task.landing, task.moved_at, report.landing = True, timezone.now(), Landing.CLEARED
    task.save(update_fields=["landing", "moved_at"])
    report.save(update_fields=["landing"])
    make_move(SYSTEM, task, moves.START_LANDING)
    wakeups.publish(landing_topic(report.author_id))
