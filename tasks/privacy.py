"""What crosses from a task to an outsider: its number, its project and its status, and nothing that anyone wrote.

`seen_whole_by` says who is no outsider. Cards, letters, remarks and refusals ask here before they carry words or names.
"""

from collections.abc import Collection
from typing import Any

from django.db.models import Exists, OuterRef, Q

from portal.actors import SYSTEM, Actor
from portal.models import Project, Role, Topology
from portal.selectors.book import responsible_for
from portal.services.contact import may_reach
from tasks.models import Task

CARD = ("id", "ref", "number", "slug", "project", "status")


def seen_whole_by(actor: Actor) -> Q:
    role = actor.role
    if role is None:
        return responsible_for(actor, "project", "origin")
    if role.is_member:
        # It keeps sight of what it took before its project became a hub team.
        return Q(assignee=role) | Q(assignee=None, worker=role)
    notified = Task.notify.through.objects.filter(task=OuterRef("pk"), role=role)
    return Q(project=role.project_id) | Q(commissioner=role) | Q(reviewer=role) | Q(Exists(notified))


def is_shut_out(party: Role | Project, task: Task) -> bool:
    """`seen_whole_by` with no query, for one that the task names. Of those, only a hub's member can be an outsider."""
    return isinstance(party, Role) and party.is_member and party.pk != (task.assignee_id or task.worker_id)


def card_of(task: Task) -> dict[str, Any]:
    values = (task.pk, task.ref, task.pk, blank_slug(task), task.project.address, task.status)
    return dict(zip(CARD, values, strict=True))


def blank_slug(task: Task) -> str:
    """A real slug repeats the title's words."""
    return f"task-{task.pk}"


def may_be_quoted_on(source: Task, task_ids: Collection[int]) -> set[int]:
    """Those of these tasks on which words about `source` may be repeated, since all their readers see it whole."""
    parties = {source.commissioner_id, source.reviewer_id, *source.notify.values_list("pk", flat=True)}
    may_see = (Q(project=source.project_id) | Q(pk__in=parties - {None})) & ~member_at("")
    insiders = Role.objects.filter(may_see | Q(pk=source.assignee_id or source.worker_id)).values("pk")
    notified_outsiders = Task.notify.through.objects.filter(task=OuterRef("pk")).exclude(role__in=insiders)
    alike = Task.objects.filter(
        *(Q(**{party: None}) | Q(**{f"{party}__in": insiders}) for party in ("commissioner", "reviewer", "assignee")),
        Q(assignee__isnull=False) | Q(worker=None) | Q(worker__in=insiders),
        Q(origin=None) | Q(origin=source.origin_id),
        ~Exists(notified_outsiders),
        project=source.project_id,
        pk__in=task_ids,
    )
    return set(alike.values_list("pk", flat=True))


def as_known_on(actor: Actor, task_ids: Collection[int]) -> dict[int, Actor]:
    """In whose name a move spreads to each of these tasks. Where the actor has no part, it is the portal's."""
    if actor == SYSTEM or not task_ids:
        return dict.fromkeys(task_ids, SYSTEM)
    its_own = set(Task.objects.filter(seen_whole_by(actor), pk__in=task_ids).values_list("pk", flat=True))
    return {pk: actor if pk in its_own else SYSTEM for pk in task_ids}


def may_hear(listener: Role | Project, speaker: Actor) -> bool:
    """Through a task, nobody gets the name or the words of a role that could not have written to them."""
    return isinstance(listener, Project) or speaker.role is None or may_reach(speaker.role, listener)


def audible_to(actor: Actor) -> Q:
    """`may_hear`, for the reports, remarks and notes on a task."""
    role = actor.role
    if role is None:
        return Q()
    if role.is_member:
        return Q(author=None) | Q(author=role) | Q(author__project=role.project_id, author__is_lead=True)
    return Q(author=None) | ~member_at("author") | (Q(author__project=role.project_id) if role.is_lead else Q())


def member_at(field: str) -> Q:
    """The role in this field, or with no field the role itself, is a member of a hub team."""
    path = f"{field}__" if field else ""
    return Q(**{f"{path}project__topology": Topology.HUB, f"{path}is_lead": False})
