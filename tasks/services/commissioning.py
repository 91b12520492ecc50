"""Creating a task."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

from django.utils.text import slugify
from django.utils.translation import gettext as _

from messaging.services.citations import citable, cite
from messaging.services.files import attach, files_to_attach
from portal.actors import Actor
from portal.db import wakeups
from portal.db.transactions import write_transaction
from portal.errors import Invalid, Refusal
from portal.models import Project, Role, Topology
from portal.selectors.addresses import resolve_project
from portal.text.checks import require_body, require_line, require_slug
from portal.text.spelling import fold
from tasks import moves
from tasks.models import Review, Task, TaskStatus
from tasks.models.tasks import board_topic
from tasks.paths import clean_paths
from tasks.services.dependencies import require_awaitable, require_few_dependencies, set_dependencies
from tasks.services.lifecycle import alert
from tasks.services.links import link_boards
from tasks.services.locks import lock_boards
from tasks.services.parties import require_hub_rules, resolve_assignee, resolve_notify
from tasks.services.permissions import require_not_member
from tasks.services.reviewers import require_fit_reviewer, resolve_reviewer
from tasks.services.steps import make_move
from tasks.services.subtasks import lock_parent
from tasks.services.task_paths import note_wanted
from tasks.times import moment_of

_DERIVED_SLUG_CHARS = 40


@write_transaction
def create_task(
    *,
    actor: Actor,
    title: str,
    description: str = "",
    project: str | None = None,
    assignee: str | None = None,
    slug: str = "",
    priority: int = 2,
    depends_on: Sequence[int] = (),
    deadline: date | None = None,
    done_when: str = "",
    notify: Sequence[str] = (),
    review: str | None = None,
    escalation: bool = False,
    attachments: Sequence[int] = (),
    cites: Sequence[int] = (),
    parent: int | None = None,
    reviewer: str | None = None,
    not_before: date | None = None,
    paths: Sequence[str] = (),
) -> Task:
    require_not_member(actor)
    require_few_dependencies(depends_on)
    lock_boards_for(actor, [{"project": project, "assignee": assignee}], parent, depends_on)
    above = lock_parent(actor, parent) if parent else None
    home, taker = _destination(actor, project, assignee, above)
    deadline = moment_of("deadline", deadline, home)
    usual_review = Review.COMMISSIONER if home.topology == Topology.HUB else Review.NONE
    task = Task(
        project=home,
        assignee=taker,
        commissioner=actor.role,
        person=actor.user,
        origin=actor.role.project if actor.role and actor.role.project_id != home.pk else None,
        title=title,
        slug=slug or slug_from(title),
        description=description,
        done_when=done_when,
        paths=clean_paths(paths),
        priority=priority,
        deadline=deadline,
        overdue_notice_at=deadline,
        review=review or (Review.PEER if reviewer else usual_review),
        reviewer=resolve_reviewer(actor, reviewer, home) if reviewer else None,
        parent=above,
        plan_unapproved=above is not None and above.holds_back_its_steps,
        escalation=escalation,
        status=TaskStatus.PROPOSED if escalation else TaskStatus.OPEN,
    )
    task.escalated_by_origin = escalation and task.origin_id is not None
    task.postpone(moment_of("not_before", not_before, home))
    require_valid_text(task)
    notified, task.notify_people = resolve_notify(actor, notify, task)
    require_hub_rules(task, notified)
    require_fit_reviewer(task)
    files = files_to_attach(actor, attachments)
    citations = citable(actor, cites)
    require_awaitable(actor, depends_on)

    if above:
        link_boards(home.pk, [above.project_id])
    task.save(force_insert=True)
    attach(task, files)
    cite(task, citations)
    if notified:
        task.notify.add(*notified)
    if paths:
        note_wanted(task)
    if depends_on:
        set_dependencies(task, depends_on)
        task.save(update_fields=["waiting_on"])
    if escalation:
        make_move(actor, task, moves.PROPOSE)
        alert(actor, task, "proposed")
    else:
        make_move(actor, task, moves.CREATE, words=task.title)
    if task.is_ready:
        wakeups.publish(board_topic(home.pk))
    if above and above.holder and above.project.max_active_tasks is not None:
        wakeups.publish(board_topic(above.project_id))  # It no longer takes a place.
    return task


def lock_boards_for(actor: Actor, forms: Iterable[Mapping[str, Any]], parent: int | None, needs: Iterable[int]) -> None:
    """All that these new tasks touch, in one go. A wrong address is refused later, when it is read under the lock."""
    homes = set()
    for project, assignee in {(form.get("project"), form.get("assignee")) for form in forms}:
        if project or assignee or not parent:
            with suppress(Refusal):
                homes.add(_destination(actor, project, assignee, None)[0].pk)
    lock_boards(*homes, tasks=[*needs, *filter(None, [parent])])


def slug_from(title: str) -> str:
    slug = slugify(title, allow_unicode=True)
    if len(slug) > _DERIVED_SLUG_CHARS:
        slug = slug[: _DERIVED_SLUG_CHARS + 1].rsplit("-", 1)[0][:_DERIVED_SLUG_CHARS]
    return slug or "task"


def require_valid_text(task: Task) -> None:
    require_line("title", task.title)
    require_slug("slug", task.slug)
    require_body("description", task.description, blank=True)
    require_body("done_when", task.done_when, blank=True)


def _destination(
    actor: Actor, project: str | None, assignee: str | None, parent: Task | None
) -> tuple[Project, Role | None]:
    home = resolve_project(actor, project) if project else None
    if parent and not home and (not assignee or parent.project.roles.filter(key=fold(assignee).strip()).exists()):
        home = resolve_project(actor, parent.project.address)
    if assignee:
        role = resolve_assignee(actor, assignee, home)
        return role.project, role
    if home:
        return home, None
    if actor.role:
        return actor.role.project, None
    raise Invalid.field("project", _("Name the project, or the role that is to do it."))
