"""The circuit breaker's count: how many letters between agents have led to this one."""

import hashlib
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from messaging.models import Letter
from portal.db.transactions import take_advisory_lock
from portal.models import Project, Role
from portal.text.spelling import fold

_MEMORY = timedelta(hours=1)


class Link(NamedTuple):
    letter: int
    chain: int
    hops: int
    thread: int


def count_hops(sender: Role, recipient: Role, letter: Letter, answered: Letter | None) -> None:
    """Place an unsent letter in its chain."""
    _follow(sender, letter, None if _is_fresh_work(sender, [recipient], letter) else _followed(sender, answered))


def count_copies(sender: Role, recipients: Sequence[Role | Project], letter: Letter, answered: Letter | None) -> None:
    """Place an unsent letter to several in its chain. The first of a chain is one hop, and each later copy is another.

    Answers to everyone multiply, so each is counted on top of all the others, and not only of the one that it follows.
    """
    link = None if _is_fresh_work(sender, recipients, letter) else _followed(sender, answered)
    _follow(sender, letter, link)
    if link is None:
        return
    take_advisory_lock(f"copies:{sender.project_id}")
    if furthest := _counted_with(sender, link).order_by("-hops", "-pk").defer("body").first():
        letter.follows, letter.chain_root = link.letter, furthest.chain
        # What is held has reached nobody, so it adds nothing for the next.
        reached = sender.project.max_hops if furthest.withheld and sender.project.max_hops else furthest.hops
        letter.hops = max(letter.hops - 1, min(reached, furthest.hops)) + len(recipients)


def note_taken(role: Role, letter: Letter) -> None:
    """Whatever this role writes next is taken to follow from this letter."""
    Role.objects.filter(pk=role.pk).update(last_taken=[timezone.now().timestamp(), *_link(letter)])


def restart_count(role: Role) -> None:
    """The role has turned to real work, or a person has looked: no chain so far counts, even if it replies to one."""
    newest = Subquery(Letter.objects.order_by("-pk").values("pk")[:1])
    Role.objects.filter(pk=role.pk).update(counts_after=Coalesce(newest, 0))


def _follow(sender: Role, letter: Letter, link: Link | None) -> None:
    if link and link.hops and link.chain > sender.counts_after:
        letter.follows, letter.chain_root, letter.hops = link.letter, link.chain, link.hops + 1
    else:
        letter.hops = 1


def _counted_with(sender: Role, link: Link) -> QuerySet[Letter]:
    """The earlier letters to several that one more is counted on top of."""
    related = Q(first_copy__gte=link.chain, chain_root=link.chain) if link.hops else Q(pk__in=[])
    if Letter.objects.filter(pk=link.letter, first_copy__isnull=False).exists():
        # Ten agents that answer one person's letter would otherwise start ten chains.
        team = Q(project=sender.project_id) | Q(sender_project=sender.project_id)
        related |= team & Q(created_at__gt=timezone.now() - _MEMORY, pk__gt=0 if link.hops else link.letter)
    return Letter.objects.filter(related, first_copy__isnull=False, hops__gt=0, chain_root__gt=sender.counts_after)


def _followed(sender: Role, answered: Letter | None) -> Link | None:
    taken = _last_taken(sender)
    # Agents that always answer the first letter of their thread would otherwise never get past two hops.
    if answered is None or (taken and taken.thread == answered.thread and taken.letter > answered.pk):
        return taken
    return _link(answered)


def _link(letter: Letter) -> Link:
    return Link(letter.pk, letter.chain, letter.hops, letter.thread)


def _last_taken(role: Role) -> Link | None:
    if role.last_taken and role.last_taken[0] > (timezone.now() - _MEMORY).timestamp():
        return Link(*role.last_taken[1:])
    return None


def _is_fresh_work(sender: Role, recipients: Sequence[Role | Project], letter: Letter) -> bool:
    if not sender.is_lead or letter.type != "task_assign":
        return False
    to = ",".join(sorted(str(one.pk) for one in recipients if isinstance(one, Role)))
    # A reply's subject gains "Re:" by itself, which must not make it new.
    words = fold(f"{letter.subject.removeprefix('Re: ')} {letter.body}").split()
    letter.assignment = hashlib.sha256(f"{sender.pk} {to} {' '.join(words)}".encode()).hexdigest()
    return not Letter.objects.filter(assignment=letter.assignment, created_at__gt=timezone.now() - _MEMORY).exists()
