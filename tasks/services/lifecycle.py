"""Tells roles and people what happened to a task, inside the transaction of the move."""

import json
from collections.abc import Iterable, Iterator

from django.db.models import QuerySet

from messaging.services.delivery import send_system_letter
from messaging.services.notifications import notify
from portal.actors import Actor
from portal.db.prepared import Select, Slot
from portal.models import Project, Role
from portal.text.shortening import shortened
from tasks import privacy
from tasks.events import LIFECYCLE, Party
from tasks.models import Task
from tasks.selectors.tasks import reviewing_role

_QUOTE_CHARS = 500

# A project stands for the people responsible for it.
Listener = Role | Project


def announce(
    actor: Actor,
    task: Task,
    *events: str,
    fact: str = "",
    words: str = "",
    speaker: Actor | None = None,
    already_told: Iterable[Listener] = (),
) -> None:
    """Nobody hears of their own action, and each listener gets one letter: for the first event that concerns it.

    `fact` is the portal's own sentence. `words` are the speaker's, who is the actor unless named.
    """
    told: set[Listener | None] = {actor.role, *already_told, *([people_of(task)] if actor.user else [])}
    for event in events:
        for party in LIFECYCLE[event].parties:
            for listener in _listeners(party, actor, task):
                if listener not in told and _may_be_told(listener, task, event):
                    told.add(listener)
                    slug = privacy.blank_slug(task) if privacy.is_shut_out(listener, task) else task.slug
                    headline = LIFECYCLE[event].letter.format(who=_name(actor, listener), task=f"{task.ref} ({slug})")
                    send_system_letter(
                        to=listener,
                        subject=f"[event: {event}] {task.ref} {slug}",
                        body=f"{headline} {fact}".strip() + _quote(speaker or actor, words, listener),
                        task_id=task.pk,
                        to_lead=_is_told_as_lead(listener, party, task),
                    )
        alert(actor, task, event)


def alert(actor: Actor, task: Task, event: str) -> None:
    """Queue the event for the channels of the task's project and its commissioner's. A proposal is its approvers'."""
    assignee = task.assignee.address if task.assignee else None
    notify(
        event=f"task.{event}",
        project_ids=[task.approving_project.pk] if event == "proposed" else [task.project_id, task.origin_id],
        who=actor,
        about=task.ref,
        title=task.title,
        path=f"/admin/tasks/task/{task.pk}/",
        data={"task": task.pk, "slug": task.slug, "status": task.status, "assignee": assignee},
    )


def people_of(task: Task) -> Project:
    return task.commissioner.project if task.commissioner else task.project


def _listeners(party: Party, actor: Actor, task: Task) -> Iterator[Listener]:
    match party:
        case Party.TAKER:
            yield task.assignee or task.project.lead
        case Party.WORKER if task.worker:
            yield task.worker
        case Party.HOLDER if task.holder:
            yield task.holder
        case Party.COMMISSIONER:
            # People stand in for a commissioner that has been archived, so that a blocked task is not forgotten.
            yield task.commissioner if task.commissioner and task.commissioner.is_active else people_of(task)
        case Party.REVIEWER if reviewer := reviewing_role(task):
            yield reviewer
        case Party.NOTIFIED:
            yield from _notified(task=task.pk)
            if task.notify_people:
                yield people_of(task)
        case Party.HUB if actor.role and actor.role.is_member:
            yield task.project.lead


@Select
def _notified() -> QuerySet[Role]:
    links = Task.notify.through.objects.filter(task=Slot("task"))
    return Role.objects.filter(pk__in=links.values("role")).select_related("project")


def _is_told_as_lead(listener: Listener, party: Party, task: Task) -> bool:
    """Such a letter follows a change of lead. One about the role's own work does not."""
    if isinstance(listener, Project) or party == Party.NOTIFIED or listener == (task.assignee or task.worker):
        return False
    return listener.is_hub or party == Party.TAKER


def _may_be_told(listener: Listener, task: Task, event: str) -> bool:
    if isinstance(listener, Project):
        return True
    # A member hears only of its own tasks, and of the edit that takes one from it.
    return listener.is_active and (event == "changed" or not privacy.is_shut_out(listener, task))


def _name(actor: Actor, listener: Listener) -> str:
    if actor.user:
        return f"{actor.name} (a person)"
    return "The portal" if actor.role is None else actor.address if privacy.may_hear(listener, actor) else "An agent"


def _quote(speaker: Actor, words: str, listener: Listener) -> str:
    """On one line and in quotes, so that nobody's words borrow the authority of the portal's letter."""
    if not words.strip() or not privacy.may_hear(listener, speaker):
        return ""
    # Django's own ellipsis follows the language of the person who clicked.
    excerpt = shortened(" ".join(words.split()), _QUOTE_CHARS)
    return f"\n{_name(speaker, listener)} wrote: {json.dumps(excerpt, ensure_ascii=False)}"
