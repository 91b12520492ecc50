"""The circuit breaker's count: how many letters between agents have led to this one."""

import hashlib
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from messaging.models import Letter
from portal.models import Role
from portal.text.spelling import fold

_MEMORY = timedelta(hours=1)


class Link(NamedTuple):
    letter: int
    chain: int
    hops: int
    thread: int


def count_hops(sender: Role, recipient: Role, letter: Letter, answered: Letter | None) -> None:
    """Place an unsent letter in its chain."""
    fresh_work = sender.is_lead and letter.type == "task_assign" and not _repeats(sender, recipient, letter)
    link = None if fresh_work else _followed(sender, answered)
    if link and link.hops and link.chain > sender.counts_after:
        letter.follows, letter.chain_root, letter.hops = link.letter, link.chain, link.hops + 1
    else:
        letter.hops = 1


def note_taken(role: Role, letter: Letter) -> None:
    """Whatever this role writes next is taken to follow from this letter."""
    Role.objects.filter(pk=role.pk).update(last_taken=[timezone.now().timestamp(), *_link(letter)])


def restart_count(role: Role) -> None:
    """The role has turned to real work, or a person has looked: no chain so far counts, even if it replies to one."""
    newest = Subquery(Letter.objects.order_by("-pk").values("pk")[:1])
    Role.objects.filter(pk=role.pk).update(counts_after=Coalesce(newest, 0))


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


def _repeats(sender: Role, recipient: Role, letter: Letter) -> bool:
    # A reply's subject gains "Re:" by itself, which must not make it new.
    words = fold(f"{letter.subject.removeprefix('Re: ')} {letter.body}").split()
    letter.assignment = hashlib.sha256(f"{sender.pk} {recipient.pk} {' '.join(words)}".encode()).hexdigest()
    return Letter.objects.filter(assignment=letter.assignment, created_at__gt=timezone.now() - _MEMORY).exists()
