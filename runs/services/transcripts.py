"""Storing a transcript: masked, capped, and deleted when it is old."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256
from itertools import pairwise
from typing import TypedDict

from django.db.models import QuerySet
from django.utils import timezone

from portal import limits
from portal.actors import Actor
from portal.db.prepared import Select, Slot
from portal.db.transactions import take_advisory_lock, write_transaction
from portal.db.turns import in_a_turn
from portal.errors import Invalid
from portal.models import Project
from portal.text.printed import cut
from runs import masking
from runs.errors import RunEnded
from runs.models import TranscriptEntry
from runs.selectors.runs import get_runners_run

# A runner whose machine slept still has the end of a lost run to send.
_ACCEPTED_FOR = timedelta(days=1)
# What a row costs beside its text, so that the cap bounds the number of entries too.
_ROW_BYTES = 200
_CALL_CHARS = 16
_START_BYTES = limits.TRANSCRIPT_BYTES // 2
# The first entry of the end may begin before this, by as much as an entry can hold.
_END_BYTES = _START_BYTES - _ROW_BYTES - 4 * (limits.ENTRY_CHARS + limits.LINE_CHARS + _CALL_CHARS)


class Sent(TypedDict):
    number: int
    kind: str
    text: str
    title: str
    call: str


@dataclass(frozen=True)
class Batch:
    run_id: int
    entries: list[TranscriptEntry]
    # The stored entry before them, if it turned out to end with the first half of a secret.
    corrected: TranscriptEntry | None = None


@Select
def _latest() -> QuerySet[TranscriptEntry]:
    return TranscriptEntry.objects.filter(run_id=Slot("run")).order_by("-number")[:1]


def masked_batch(*, actor: Actor, run_id: int, entries: Sequence[Sent]) -> Batch:
    """Call it before the write lock is taken: masking is the slow part."""
    run = get_runners_run(actor, run_id)
    if run.ended_at and run.ended_at < timezone.now() - _ACCEPTED_FOR:
        raise RunEnded(f"{run.ref} ended more than a day ago, so its transcript is closed.", status=run.status)
    if any(one["number"] >= following["number"] for one, following in pairwise(entries)):
        raise Invalid.field("entries", "Each `number` must be higher than the one before it.")
    if sum(min(len(one["text"]), limits.ENTRY_CHARS) + len(one["title"]) for one in entries) > limits.BATCH_CHARS:
        raise Invalid.field("entries", f"A batch holds at most {limits.BATCH_CHARS:,} characters. Send it in parts.")
    latest = next(iter(_latest(run=run.pk)), None)
    new = [_entry(run.pk, one) for one in entries if latest is None or one["number"] > latest.number]
    stored = latest and latest.text
    masking.mask_entries(new, after=latest)
    return Batch(run.pk, new, latest if latest and latest.text != stored else None)


def _entry(run_id: int, sent: Sent) -> TranscriptEntry:
    text, title = cut(sent["text"], limits.ENTRY_CHARS), cut(sent["title"], limits.LINE_CHARS)
    # An id only has to match its twin, so a digest will do, and that holds no secret.
    call = sent["call"] and sha256(sent["call"].encode()).hexdigest()[:_CALL_CHARS]
    return TranscriptEntry(run_id=run_id, number=sent["number"], kind=sent["kind"], text=text, title=title, call=call)


@write_transaction
def store_batch(batch: Batch) -> int:
    """Gives the highest number that is stored. Over the cap, the middle of the transcript goes."""
    take_advisory_lock(f"transcript:{batch.run_id}")
    number, size = next(((one.number, one.bytes_so_far) for one in _latest(run=batch.run_id)), (0, 0))
    new = [entry for entry in batch.entries if entry.number > number]
    if not new:
        return number
    if batch.corrected:
        TranscriptEntry.objects.filter(pk=batch.corrected.pk).update(text=batch.corrected.text)
    for entry in new:
        entry.bytes_so_far = size = size + _ROW_BYTES + len(f"{entry.title}{entry.text}{entry.call}".encode())
    TranscriptEntry.objects.bulk_create(new)
    if size > limits.TRANSCRIPT_BYTES:
        middle = (_START_BYTES + 1, size - _END_BYTES)
        TranscriptEntry.objects.filter(run=batch.run_id, bytes_so_far__range=middle).delete()
    return new[-1].number


def forget_old_transcripts() -> None:
    _forget(TranscriptEntry.objects.all(), timezone.now() - timedelta(days=limits.TRANSCRIPT_DAYS))


def forget_transcripts_before(project: Project, cutoff: datetime) -> None:
    """For a project that keeps things for a shorter time."""
    _forget(TranscriptEntry.objects.filter(run__project=project), cutoff)


def _forget(entries: QuerySet[TranscriptEntry], cutoff: datetime) -> None:
    """A transcript goes whole, in a transaction of its own."""
    old = entries.filter(created_at__lt=cutoff, run__ended_at__lt=cutoff)
    for run_id in list(old.values_list("run", flat=True).distinct()):
        in_a_turn(TranscriptEntry.objects.filter(run=run_id).delete)
