"""Reading a transcript. It may hold anything that the agent saw, so it is for the project's people alone."""

from dataclasses import dataclass

from portal.actors import Actor
from runs.models import TranscriptEntry
from runs.selectors.runs import get_run


@dataclass(frozen=True)
class Kept:
    entry: TranscriptEntry
    # How many entries just before this one the runner or the cap left out.
    left_out: int


def read_transcript(actor: Actor, run_id: int, *, after: int = 0) -> list[Kept]:
    actor.require_person()
    entries = list(TranscriptEntry.objects.filter(run=get_run(actor, run_id), number__gt=after).order_by("number"))
    before = [after, *(entry.number for entry in entries)]
    return [Kept(entry, entry.number - number - 1) for entry, number in zip(entries, before, strict=False)]
