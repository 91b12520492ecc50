"""Editing an unfinished task."""

from collections.abc import Sequence
from datetime import date
from typing import Any, TypedDict, Unpack

from django.utils.translation import gettext as _

from messaging.services.citations import citable, cite
from messaging.services.files import attach, files_to_attach, letting_go
from portal.actors import Actor
from portal.db import wakeups
from portal.db.transactions import write_transaction
from portal.errors import PersonRequired
from portal.models import Role
from portal.services import audit
from portal.services.changes import apply_changes
from portal.services.contact import require_may_reach
from tasks import blocked_reasons, moves
from tasks.errors import wrong_status
from tasks.models import Review, Task, TaskStatus
from tasks.models.tasks import TEXT_FIELDS, board_topic
from tasks.paths import clean_paths
from tasks.selectors.tasks import reviewing_role
from tasks.services.blocking import true_reasons
from tasks.services.commissioning import require_valid_text, slug_from
from tasks.services.dependencies import mark_unseen, require_awaitable, require_few_dependencies, set_dependencies
from tasks.services.escalations import raise_escalation, require_may_approve
from tasks.services.lifecycle import announce
from tasks.services.locks import lock_boards
from tasks.services.parties import require_hub_rules, resolve_assignee, resolve_notify
from tasks.services.permissions import lock_for
from tasks.services.reviewers import pass_review_on, require_fit_reviewer, require_may_change_reviewer, resolve_reviewer
from tasks.services.staleness import require_revision_if_reworded, require_unchanged
from tasks.services.steps import mark_claim_lost, record_move, wake_reviewer
from tasks.services.subtasks import pass_approval_down
from tasks.services.task_paths import follow_edit
from tasks.times import moments_in

# What a person's approval is given for.
WORDING = {*TEXT_FIELDS, "attachments", "cites"}


class Changes(TypedDict, total=False):
    title: str
    slug: str
    description: str
    done_when: str
    priority: int
    deadline: date | None
    not_before: date | None
    review: str
    reviewer: str | None
    escalation: bool
    assignee: str | None
    notify: Sequence[str]
    depends_on: Sequence[int]
    attachments: Sequence[int]
    cites: Sequence[int]
    paths: Sequence[str]


@write_transaction
def edit_task(*, actor: Actor, task_id: int, revision: int | None = None, **changes: Unpack[Changes]) -> Task:
    if needs := changes.get("depends_on"):
        require_few_dependencies(needs)
        lock_boards(tasks=[task_id, *needs])
    task = lock_for(moves.EDIT, actor, task_id)
    if task.is_finished:
        raise wrong_status(task)
    if _lifts_escalation(actor, task, changes):
        require_revision_if_reworded(task, revision)
    require_unchanged(task, revision=revision)
    wanted = dict(changes) | _review_wanted(actor, task, changes)
    if actor.role:
        _require_keeps_oversight(actor.role, task, wanted)
        if taker := task.holder or task.assignee:
            require_may_reach(actor.role, taker)
    was_ready, was_proposed = task.is_ready, task.status == TaskStatus.PROPOSED
    old_reviewer = reviewing_role(task) if task.status == TaskStatus.SUBMITTED else None

    raised_anew = changes.get("escalation") and raise_escalation(actor, task)
    was_an_escalation = task.escalation
    changed = _apply(actor, task, wanted) | ({"escalation"} if raised_anew else set())
    if not changed:
        return task
    if task.waits_for_runner and changed & {"review", "reviewer"}:
        raise wrong_status(task, _("Its review cannot change while it waits for its runner. Return the work first."))
    if actor.user and was_an_escalation and (not task.escalation or (task.approved_by_id and changed & WORDING)):
        require_may_approve(actor, task)  # Either would do what only an approval does.
    if changed & WORDING:
        _save_new_wording(actor, task)
    if "deadline" in changed:
        task.overdue_notice_at = task.deadline
    if "not_before" in changed:
        task.postpone(task.not_before)
    if task.status == TaskStatus.BLOCKED and changed & {"assignee", "depends_on"}:
        task.blocked_reasons = true_reasons(task, if_none=blocked_reasons.PUT_RIGHT())
    if not task.escalation:
        task.approved_by = None
    fact = f"Changed: {', '.join(sorted(changed))}."
    if task.holder and not _worker_may_keep(task, changed):
        fact += " You no longer hold it."
    _save_with_status(actor, task, changed)
    if "paths" in changed:
        follow_edit(actor, task)

    offered = ["ready" if task.is_ready else "created"] if task.status == TaskStatus.OPEN else []
    newly_offered = "assignee" in changed or was_proposed or (task.is_ready and not was_ready)
    announce(actor, task, moves.EDIT.event, *(offered if newly_offered else []), fact=fact)
    if task.worker and task.worker.is_member and "assignee" in changed and task.assignee != task.worker:
        task.worker = None  # Members of a hub team must not learn of each other.
        task.save(update_fields=["worker"])
    if task.status == TaskStatus.SUBMITTED and reviewing_role(task) != old_reviewer:
        pass_review_on(actor, task)
    if "escalation" in changed:
        pass_approval_down(task)
    if task.is_ready:
        wakeups.publish(board_topic(task.project_id))
    wake_reviewer(task)
    return task


def _lifts_escalation(actor: Actor, task: Task, changes: Changes) -> bool:
    return actor.user is not None and task.needs_approval and changes.get("escalation") is False


def _review_wanted(actor: Actor, task: Task, changes: Changes) -> dict[str, Any]:
    """Naming a reviewer asks for a peer review, and asking for another review drops the reviewer."""
    review, address = changes.get("review"), changes.get("reviewer")
    if address:
        kept = task.reviewer if task.reviewer and task.reviewer.address == address else None
        return {"review": review or Review.PEER, "reviewer": kept or resolve_reviewer(actor, address, task.project)}
    return {"reviewer": None} if "reviewer" in changes or review not in (None, Review.PEER) else {}


def _require_keeps_oversight(role: Role, task: Task, changes: dict[str, Any]) -> None:
    if Review.values.index(changes.get("review", task.review)) < Review.values.index(task.review):
        raise PersonRequired(f"Only a person can weaken the review of {task.ref}. Ask for it with POST /confirmations.")
    if changes.get("reviewer") not in (None, task.reviewer):
        require_may_change_reviewer(role, task)
    if task.escalation and not changes.get("escalation", True):
        raise PersonRequired(f"Only a person can say that {task.ref} is no escalation. Wait for their decision.")


def _save_new_wording(actor: Actor, task: Task) -> None:
    if actor.role and task.approved_by_id:
        raise PersonRequired(
            f"A person approved {task.ref} as it is worded, and only a person can reword it. Propose a new task."
        )
    require_valid_text(task)
    task.revision += 1
    task.reworded_by_agent = actor.role is not None
    task.save(update_fields=TEXT_FIELDS)


def _apply(actor: Actor, task: Task, wanted: dict[str, Any]) -> set[str]:
    """Returns the names of the fields that really changed."""
    lists = ("notify", "depends_on", "attachments", "cites")
    notify, depends_on, attachments, cites = (wanted.pop(name, None) for name in lists)
    if "assignee" in wanted:
        wanted["assignee"] = resolve_assignee(actor, wanted["assignee"], task.project) if wanted["assignee"] else None
    if "paths" in wanted:
        wanted["paths"] = clean_paths(wanted["paths"])
    if wanted.get("slug") == "":
        wanted["slug"] = slug_from(wanted.get("title", task.title))
    changed = set(apply_changes(task, wanted | moments_in(wanted, task.project)))

    notified = set(task.notify.select_related("project"))
    if notify is not None and (asked := resolve_notify(actor, notify, task)) != (notified, task.notify_people):
        notified, task.notify_people = asked
        task.notify.set(notified)
        changed.add("notify")
    if changed & {"assignee", "notify"}:
        require_hub_rules(task, notified)
    if changed & {"assignee", "review", "reviewer"}:
        require_fit_reviewer(task, newly_named="reviewer" in changed)
    if depends_on is not None and set(depends_on) != (had := set(task.dependencies.values_list("needs", flat=True))):
        require_awaitable(actor, depends_on, had=had)
        set_dependencies(task, depends_on, had=had)
        mark_unseen(actor, task, set(depends_on) - had)
        changed.add("depends_on")
    if attachments is not None and set(attachments) != {file.pk for file in task.files}:
        files = files_to_attach(actor, attachments)
        with letting_go(task.attachments.all()):
            task.attachments.clear()
            attach(task, files)
        changed.add("attachments")
    if cites is not None and set(cites) != {cited.pk for cited in task.citations}:
        citations = citable(actor, cites)
        task.cites.clear()
        cite(task, citations)
        changed.add("cites")
    return changed


def _worker_may_keep(task: Task, changed: set[str]) -> bool:
    """Whether the role that last claimed the task could claim it as it now stands."""
    if task.worker is None or task.waiting_on or task.needs_approval or task.is_postponed:
        return False
    if task.assignee is None:
        # A member claims only what is assigned to it, but keeps what it took before its project became a hub team.
        return not (task.worker.is_member and "assignee" in changed)
    return task.assignee == task.worker


def _save_with_status(actor: Actor, task: Task, changed: set[str]) -> None:
    """An edit after which its holder could not have claimed the task takes it back."""
    status = TaskStatus(task.status)
    worker_keeps_it = _worker_may_keep(task, changed)
    if status == TaskStatus.SUBMITTED and not worker_keeps_it:
        raise wrong_status(task, _("Accept or return the work first."))
    if status in (TaskStatus.PROPOSED, TaskStatus.OPEN) or (status == TaskStatus.IN_PROGRESS and not worker_keeps_it):
        status = TaskStatus.PROPOSED if task.needs_approval else TaskStatus.OPEN
    task.lapsed = task.lapsed and worker_keeps_it
    if status == task.status:
        task.save_state()
        audit.record(actor=actor, verb=moves.EDIT.verb, subject=task, fields=sorted(changed))
    else:
        mark_claim_lost(task)
        record_move(actor, task, moves.EDIT, status, fields=sorted(changed), now=status)
