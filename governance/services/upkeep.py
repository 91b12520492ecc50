"""Consolidation and the clearing of buffers. It proposes and tidies: it makes no rule and ends no candidate."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from django.db.models import Count, Exists, OuterRef, QuerySet
from django.utils import timezone

from governance import notices, policy
from governance.models import Consolidation, Evidence, Memory, MemoryClass, Status
from governance.places import Place
from governance.recall import index as recall_index
from governance.selectors.hints import has_buffer
from governance.selectors.memory import due, stale_before, with_provenance
from governance.services import evidence, store
from governance.services.routing import Proposal, judge
from governance.services.writing import open_candidate
from portal.actors import SYSTEM, Actor
from portal.db import search
from portal.db.follow_ups import follow_up
from portal.db.transactions import take_advisory_lock, write_transaction
from portal.db.turns import in_a_turn, in_batches, update_each
from portal.services import audit
from tasks.models import Task

log = logging.getLogger(__name__)
_DAYS_CITED = 10


@dataclass(frozen=True, slots=True)
class Consolidated:
    proposed: list[Memory]
    cleared: int
    overdue: list[Memory]


def consolidate_once_a_day() -> None:
    """Beat calls this at every sweep, so a machine that was off at midnight catches up when it starts."""
    today = timezone.now().date()
    if not Consolidation.objects.filter(day=today).exists():
        done = consolidate()
        write_transaction(Consolidation.objects.get_or_create)(day=today)
        log.info("Proposed %s, cleared %s, found %s overdue", len(done.proposed), done.cleared, len(done.overdue))


def consolidate() -> Consolidated:
    proposed = [in_a_turn(partial(_propose, namespace, digest)) for namespace, digest in _recurring()]
    return Consolidated([one for one in proposed if one], clear_stale_buffers(), _list_overdue())


def clear_buffer_of(*, actor: Actor, task: Task) -> None:
    if has_buffer(task=task.pk):
        _clear_buffers(actor, list(_buffers().filter(task=task).values_list("pk", flat=True)))


@follow_up("clear buffers", weight=lambda pk: 0.5)
def _clear_buffers(actor: Actor, pks: Sequence[int]) -> None:
    _clear(actor, _buffers().filter(pk__in=pks).select_for_update(no_key=True))


@in_batches
def clear_stale_buffers(size: int) -> int:
    stale = _buffers().filter(created_at__lte=stale_before())
    return _clear(SYSTEM, stale.select_for_update(no_key=True, skip_locked=True)[:size])


def _buffers() -> QuerySet[Memory]:
    return Memory.objects.filter(memory_class=MemoryClass.BUFFER, status=Status.IN_FORCE)


def _clear(actor: Actor, buffers: QuerySet[Memory]) -> int:
    found = list(buffers)
    if found:
        Memory.objects.filter(pk__in=[one.pk for one in found]).update(status=Status.CLEARED, ended_at=timezone.now())
        recall_index.refresh([one.pk for one in found])
        audit.record_each(actor=actor, verb="cleared", subjects=found)
    return len(found)


def _daily() -> QuerySet[Memory]:
    return Memory.objects.filter(memory_class=MemoryClass.DAILY, status=Status.IN_FORCE, never_long_term=False)


def _recurring() -> list[tuple[str, str]]:
    """A text is kept once a day in a namespace, so its rows count its days."""
    ever_proposed = Memory.objects.filter(
        digest=OuterRef("digest"), namespace=OuterRef("namespace"), memory_class=MemoryClass.CANDIDATES
    )
    groups = _daily().filter(project__archived=False).values("namespace", "digest")
    counted = groups.annotate(days=Count("*"), promoted=Count("promoted_to"))
    recurring = counted.filter(days__gte=policy.DAYS_TO_CONSOLIDATE, promoted=0)
    return [(one["namespace"], one["digest"]) for one in recurring.exclude(Exists(ever_proposed))]


def _propose(namespace: str, digest: str) -> Memory | None:
    days = list(with_provenance(_daily().filter(namespace=namespace, digest=digest)).order_by("-pk")[:_DAYS_CITED])[
        ::-1
    ]
    if len(days) < policy.DAYS_TO_CONSOLIDATE:
        return None
    place = Place.of(days[0])
    take_advisory_lock(place.lock_name)
    candidate = store.draft(
        actor=SYSTEM, place=place, memory_class=MemoryClass.CANDIDATES, text=days[-1].text, type="stable_fact"
    )
    if not judge(Proposal(SYSTEM, place, candidate, "")).is_new:
        return None
    candidate.bound_for = MemoryClass.LONG_TERM
    open_candidate(actor=SYSTEM, candidate=candidate)
    copied = ["author_id", "person_id", "task_id", "text", "digest", "created_at"]
    seen = [Evidence(candidate=candidate, entry=day, **{name: getattr(day, name) for name in copied}) for day in days]
    search.index(Evidence.objects.bulk_create(seen))
    evidence.weigh(actor=SYSTEM, candidate=candidate, evidence=seen)
    return candidate


def _list_overdue() -> list[Memory]:
    """Each is listed once, until a person keeps it and it falls due again."""
    unlisted = Memory.objects.filter(due(), memory_class=MemoryClass.CANDIDATES, overdue_listed=False)
    projects = set(unlisted.filter(project__archived=False).values_list("project", flat=True))
    return [one for project in projects for one in _list_for_project(unlisted.filter(project=project))]


@write_transaction
def _list_for_project(unlisted: QuerySet[Memory]) -> list[Memory]:
    overdue = list(unlisted.select_for_update(no_key=True).order_by("next_review"))
    if overdue:
        update_each(Memory.objects.all(), [one.pk for one in overdue], overdue_listed=True)
        audit.record_any_number(
            SYSTEM, [audit.Named(one.ref, one.project_id) for one in overdue], verb="review overdue"
        )
        notices.tell_overdue(overdue)
    return overdue
