"""What a candidate has going for it, and when that makes it ready for review."""

from collections.abc import Sequence

from django.utils import timezone
from django.utils.translation import gettext as _

from governance import notices, policy
from governance.errors import NotMemory
from governance.exclusions import require_keepable
from governance.likeness import digest_of
from governance.models import Evidence, Memory, Signal, Status
from governance.places import Place
from governance.selectors.memory import get_memory
from governance.selectors.taken_away import was_erased
from messaging.errors import WrongStatus
from messaging.models import Confirmation
from messaging.services.citations import citable
from portal.actors import Actor
from portal.db.transactions import take_advisory_lock, write_transaction
from portal.errors import Invalid, PersonRequired
from portal.refs import Kind
from portal.services import audit
from tasks.models import Task
from tasks.selectors.tasks import whole_tasks


@write_transaction
def add_evidence(
    *,
    actor: Actor,
    memory_id: int,
    text: str,
    task: int | None = None,
    signals: Sequence[str] = (),
    cites: Sequence[int] = (),
) -> Memory:
    candidate = lock_memory(actor, memory_id, candidate=True)
    require_keepable("text", text)
    require_open(candidate)
    if actor.role and was_erased(text, candidate):
        raise NotMemory("A person erased this text, so it is not kept again. Do not repeat it.", field="text")
    require_signals(signals, policy.CANDIDATE_SIGNALS)
    cited = [confirmation.pk for confirmation in citable(actor, cites)]
    if actor.role and Signal.RECURS in signals:
        raise Invalid.field("signals", "The portal works out `recurs` from the tasks and days of the evidence.")
    if actor.role and Signal.DECLARED_LASTING in signals and not cited:
        raise PersonRequired("Only a person declares that something holds from now on. Put their approval in `cites`.")
    seen = Evidence(text=text, digest=digest_of(text), task=task_for(actor, task), signals=list(signals), cites=cited)
    record(actor=actor, candidate=candidate, seen=seen)
    return candidate


def mark_revoked(*, actor: Actor, confirmation: Confirmation) -> None:
    """An agent's `declared_lasting` goes with the last approval that it rested on."""
    for pk, cites in Evidence.objects.exclude(cites=[]).order_by("pk").values_list("pk", "cites"):
        if confirmation.pk not in cites:
            continue
        for memory in Memory.objects.filter(evidence=pk):
            take_advisory_lock(Place.of(memory).lock_name)
        for seen in Evidence.objects.filter(pk=pk).select_related("candidate"):
            seen.revoked_cites.append(confirmation.pk)
            if seen.author_id and set(seen.cites) <= set(seen.revoked_cites):
                seen.signals = [signal for signal in seen.signals if signal != Signal.DECLARED_LASTING]
            seen.save(update_fields=["revoked_cites", "signals"])
            if seen.candidate.is_open:
                weigh(actor=actor, candidate=seen.candidate, evidence=list(seen.candidate.evidence.defer("text")))


def lock_memory(actor: Actor, memory_id: int, *, candidate: bool = False) -> Memory:
    """The turn comes before the row, in the order that a write takes them."""
    take_advisory_lock(Place.of(get_memory(actor, memory_id, candidate=candidate)).lock_name)
    return get_memory(actor, memory_id, lock=True)


def task_for(actor: Actor, task_id: int | None, *, field: str = "task") -> Task | None:
    if task_id is None:
        return None
    task = whole_tasks(actor).filter(pk=task_id).first()
    if task is None:
        raise Invalid.field(field, _("There is no task %(ref)s that you can see.") % {"ref": Kind.TASK.ref(task_id)})
    return task


def require_open(candidate: Memory) -> None:
    if not candidate.is_open:
        raise already_ended(candidate)


def already_ended(memory: Memory) -> WrongStatus:
    if memory.ended_by:
        detail = _("%(ref)s was already %(status)s by %(who)s, so nothing was changed.")
    else:
        detail = _("%(ref)s is already %(status)s, so nothing was changed.")
    said = {"ref": memory.ref, "status": memory.get_status_display(), "who": memory.ended_by}
    return WrongStatus(detail % said, status=memory.status)


def require_signals(signals: Sequence[str], allowed: Sequence[Signal]) -> None:
    if not set(signals) <= set(allowed):
        raise Invalid.field("signals", _("The signals here are: %(signals)s.") % {"signals": ", ".join(allowed)})


def seen_in(note: Memory, cites: Sequence[int]) -> Evidence:
    return Evidence(text=note.text, digest=note.digest, task=note.task, source=note.source, cites=list(cites))


def record(*, actor: Actor, candidate: Memory, seen: Evidence) -> None:
    """The same words from the same author, task and day are one piece of evidence, however often they are sent."""
    seen.candidate, seen.author, seen.person = candidate, actor.role, actor.user
    earlier = list(candidate.evidence.defer("text")) if candidate.evidence_count else []
    same = [one for one in earlier if _occasion(one) == _occasion(seen)]
    if same and set(seen.signals) <= set(same[0].signals) and set(seen.cites) <= set(same[0].cites):
        return
    if same:
        same[0].signals = sorted({*same[0].signals, *seen.signals})
        same[0].cites = sorted({*same[0].cites, *seen.cites})
        same[0].save(update_fields=["signals", "cites"])
    else:
        seen.signals = sorted(set(seen.signals))
        seen.save()
    if earlier:
        audit.record(actor=actor, verb="added evidence", subject=candidate)
    weigh(actor=actor, candidate=candidate, evidence=earlier if same else [*earlier, seen])


def weigh(*, actor: Actor, candidate: Memory, evidence: Sequence[Evidence]) -> None:
    signals = {signal for one in evidence for signal in one.signals}
    if _recurs(evidence):
        signals.add(Signal.RECURS)
    beyond_an_agents_word = signals - set(policy.AGENT_SIGNALS) or any(
        one.person_id and one.signals for one in evidence
    )
    candidate.signals = [signal.value for signal in policy.CANDIDATE_SIGNALS if signal in signals]
    candidate.evidence_count = len(evidence)
    if candidate.status == Status.COLLECTING and len(signals) >= policy.SIGNALS_NEEDED and beyond_an_agents_word:
        candidate.status, candidate.waiting_since = Status.READY, timezone.now()
        audit.record(actor=actor, verb="became ready", subject=candidate)
        notices.tell_ready(actor=actor, candidate=candidate)
    candidate.save(update_fields=["signals", "evidence_count", "status", "waiting_since"])


def _occasion(one: Evidence) -> tuple[object, ...]:
    return one.author_id, one.person_id, one.task_id, one.day, one.digest


def _recurs(evidence: Sequence[Evidence]) -> bool:
    if len({one.task_id for one in evidence if one.task_id}) > 1:
        return True
    times = [one.created_at for one in evidence]
    return min(times).date() != max(times).date() and max(times) - min(times) >= policy.SEPARATE_OCCASIONS
