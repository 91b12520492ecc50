"""Decides what becomes of a note. Nothing here writes, so the dry run and the write cannot disagree."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from django.db.models import QuerySet, prefetch_related_objects
from django.utils.translation import gettext as _

from governance import policy
from governance.errors import NotMemory
from governance.exclusions import require_keepable, require_label, require_remark
from governance.models import STAGES, Memory, MemoryClass, Scope, Source, Status
from governance.places import Place
from governance.selectors.memory import not_stale, with_provenance
from governance.selectors.skills import name_key
from governance.selectors.taken_away import taken_away_from
from governance.services import skills, store
from governance.services.evidence import task_for
from governance.services.placing import place_for
from portal.actors import Actor
from portal.errors import Invalid, PersonRequired
from portal.text.checks import nearest
from tasks.models import Task, TaskStatus


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    """What someone asks the portal to keep."""

    type: str
    text: str
    scope: str = ""
    key: str = ""
    skill: str = ""
    task: int | None = None
    why_it_matters: str = ""
    source: str = Source.INTERNAL
    evidence_tasks: Sequence[int] = ()
    project: str = ""
    role: str = ""


class Outcome(StrEnum):
    CREATED = "created"
    REPLACED = "replaced"
    MERGED = "merged"
    REPEATED = "repeated"


@dataclass(frozen=True, slots=True)
class Verdict:
    """`memory` is the row that already holds the text, or an unsaved one."""

    outcome: Outcome
    memory: Memory
    reason: str
    replacing: list[Memory] = field(default_factory=list)

    @property
    def is_new(self) -> bool:
        return self.outcome in (Outcome.CREATED, Outcome.REPLACED)


@dataclass(frozen=True, slots=True)
class Proposal:
    """A note that passed every check, as the row that its type alone would make it."""

    actor: Actor
    place: Place
    memory: Memory
    reason: str


def check(actor: Actor, note: Note) -> Proposal:
    for name in ("type", "key", "skill"):
        require_label(name, getattr(note, name), blank=name != "type")
    require_keepable("text", note.text)
    require_remark("why_it_matters", note.why_it_matters)
    skill = skills.type_in_skill(actor, note.skill, note.type, note.project or note.role) if note.skill else None
    type_ = skill.standard if skill else _standard_type(actor, note.type)
    route = policy.ROUTES[type_]
    personal = route.to in policy.PERSONAL
    scope = Scope(note.scope or (Scope.ROLE if personal or (actor.user and note.role) else Scope.PROJECT))
    place = place_for(actor, scope, project=note.project, role=note.role)
    task = task_for(actor, note.task)
    behind = [task_for(actor, pk, field="evidence_tasks") for pk in dict.fromkeys(note.evidence_tasks)]

    memory_class, reason = _class_for(actor, note, route, scope, behind)
    _require_fits(memory_class, place, task)
    memory = store.draft(
        actor=actor,
        place=place,
        memory_class=memory_class,
        text=note.text,
        type=type_,
        key=note.key.strip(),
        task=task,
        why_it_matters=note.why_it_matters,
        source=note.source,
        evidence_tasks=[one.pk for one in behind if one],
        wants_global=scope != place.scope,
        **(skill.provenance if skill else {}),
    )
    return Proposal(actor, place, memory, reason)


class Kept:
    """The rows that some proposals could merge with or challenge. Any number of them costs the same few queries."""

    def __init__(self, proposals: Sequence[Proposal]) -> None:
        same = Memory.objects.filter(
            digest__in={one.memory.digest for one in proposals},
            namespace__in={namespace for one in proposals for namespace in one.place.in_view},
            status__in=[Status.IN_FORCE, *STAGES],
            memory_class__in=[*policy.LASTING, MemoryClass.CANDIDATES],
        )
        rows = list(with_provenance(same))
        prefetch_related_objects([row for row in rows if row.status == Status.PROMOTED], "promoted_to")
        self._by_digest: dict[str, list[Memory]] = defaultdict(list)
        for row in rows:
            self.add(row)
        self._by_slot = {row.slot: row for row in _holders([slot for one in proposals for slot in _slots(one)])}

    def add(self, memory: Memory) -> None:
        """A new candidate, which a later proposal may repeat."""
        self._by_digest[memory.digest].append(memory)

    def twins(self, proposal: Proposal) -> list[Memory]:
        return [row for row in self._by_digest[proposal.memory.digest] if row.namespace in proposal.place.in_view]

    def holders(self, proposal: Proposal) -> list[Memory]:
        return [self._by_slot[slot] for slot in _slots(proposal) if slot in self._by_slot]


def judge(proposal: Proposal, kept: Kept | None = None) -> Verdict:
    """Sets the proposal against what is already kept."""
    verdict = _judge_by_class(proposal, kept)
    if proposal.actor.user or not verdict.is_new or not (past := taken_away_from(proposal.memory)):
        return verdict
    if past.erased_at:
        return Verdict(Outcome.MERGED, past, "A person erased this text, so it is not kept again. Do not repeat it.")
    said = f"A person {_TAKEN_AS.get(past.status, 'withdrew')} this, so it is a candidate until one accepts it."
    if proposal.memory.is_candidate:
        return replace(verdict, reason=f"{verdict.reason} {said}" if proposal.memory.challenges else said)
    return _merge(_as_candidate(proposal, said))


def judge_for_person(proposal: Proposal, replaces: Memory | None = None) -> Verdict:
    """A person's text takes the place of the entry they name or whatever holds its key, and of an agent's same text."""
    memory = proposal.memory
    replacing = [replaces] if replaces else _holders([memory.slot])
    if memory.memory_class != MemoryClass.STATE:
        same = _same_text(memory, [memory.namespace]).filter(status=Status.IN_FORCE, memory_class=memory.memory_class)
        replacing += [twin for twin in same if twin not in replacing and not (twin.slot and memory.slot)]
    if len(replacing) == 1 and _is_restated(replacing[0], memory):
        return Verdict(Outcome.MERGED, replacing[0], _ALREADY_KEPT)
    if not memory.key and (keyed := next((old for old in replacing if old.key), None)):
        memory.key, memory.topic, memory.slot = keyed.key, keyed.topic, keyed.slot
    return _new(proposal, replacing)


_ALREADY_KEPT = "This is already kept, so nothing was added."
_TAKEN_AS: dict[str, str] = {Status.SUPERSEDED: "replaced", Status.RETIRED: "retired", Status.DISCARDED: "discarded"}


def _judge_by_class(proposal: Proposal, kept: Kept | None) -> Verdict:
    memory = proposal.memory
    if memory.memory_class in policy.DATED:
        return _append(proposal)
    if proposal.actor.user and not memory.is_candidate:
        return judge_for_person(proposal)
    if memory.memory_class == MemoryClass.STATE:
        return _replace_state(proposal)
    return _merge(proposal, kept)


def _standard_type(actor: Actor, written: str) -> str:
    name = name_key(written).replace("behavior", "behaviour")
    if name in policy.ROUTES:
        return name
    if name in policy.NEVER_KEPT:
        raise NotMemory(policy.NEVER_KEPT[name], field="type")
    if name in MemoryClass.values:
        usual = policy.TYPE_OF_CLASS[MemoryClass(name)]
        if actor.user:
            return usual
        if name in policy.RULES:
            raise PersonRequired(f"Only a person makes a rule. Propose it with the type `{usual}`.")
        advice = f"That is a class, and the portal chooses the class. Give a type, such as `{usual}`."
        raise Invalid.fields({"type": [advice]}, suggestions=[usual])
    known = ", ".join(policy.ROUTES)
    raise Invalid.fields({"type": [f"Use one of: {known}."]}, suggestions=nearest(name, policy.ROUTES))


def _class_for(
    actor: Actor, note: Note, route: policy.Route, scope: Scope, behind: Sequence[Task | None]
) -> tuple[MemoryClass, str]:
    if note.source == Source.EXTERNAL:
        return MemoryClass.CANDIDATES, "It came from outside, so it is a candidate until a person reviews it."
    if actor.role is None:
        return route.bound_for or route.to, "A person wrote it."
    if scope == Scope.GLOBAL:
        return MemoryClass.CANDIDATES, "Only a person makes memory global, so it is a candidate in your project."
    if route.to == MemoryClass.LESSONS:
        closed = [task for task in behind if task and task.status == TaskStatus.CLOSED]
        earned = [task for task in closed if task.worker_id == actor.role.pk != task.commissioner_id]
        if len(earned) < policy.TASKS_BEHIND_A_LESSON:
            return MemoryClass.CANDIDATES, (
                "A lesson needs two closed tasks in `evidence_tasks` that you did and someone else commissioned. "
                f"This has {len(earned)}, so it is a candidate."
            )
    return route.to, route.reason


def _require_fits(memory_class: MemoryClass, place: Place, task: Task | None) -> None:
    if place.scope == Scope.GLOBAL and memory_class == MemoryClass.PROJECT_FACTS:
        raise Invalid.field("scope", _("A project fact is never global."))
    if place.scope == Scope.GLOBAL and memory_class not in policy.LASTING:
        raise Invalid.field("scope", _("Only rules, lessons and long-term memory can be global."))
    if memory_class in policy.PERSONAL and not place.role:
        raise Invalid.field("role", _("Name the role that this is for, such as shop/writer."))
    if memory_class == MemoryClass.BUFFER and task and task.is_finished:
        raise Invalid.field("task", f"{task.ref} has ended and its buffer is cleared. Store a `key_event` instead.")


def _append(proposal: Proposal) -> Verdict:
    memory = proposal.memory
    same = _same_text(memory, proposal.place.in_view).filter(status=Status.IN_FORCE, memory_class=memory.memory_class)
    if memory.memory_class == MemoryClass.DAILY:
        same = same.filter(created_at__gte=memory.created_at.replace(hour=0, minute=0, second=0, microsecond=0))
    else:
        same = same.filter(not_stale(), task=memory.task, role=memory.role)
    return Verdict(Outcome.MERGED, twins[0], _ALREADY_KEPT) if (twins := same[:1]) else _new(proposal, [])


def _replace_state(proposal: Proposal) -> Verdict:
    for current in _holders([proposal.memory.slot]):
        if current.digest == proposal.memory.digest:
            return Verdict(Outcome.MERGED, current, _ALREADY_KEPT)
        return _merge(_challenge(proposal, current)) if current.reviewer_id else _new(proposal, [current])
    return _new(proposal, [])


def _merge(proposal: Proposal, kept: Kept | None = None) -> Verdict:
    memory, place, kept = proposal.memory, proposal.place, kept or Kept([proposal])
    twins, holders = kept.twins(proposal), kept.holders(proposal)
    rivals = [holder for holder in holders if holder.digest != memory.digest]
    # What an agent wrote for its own role gives way to what it writes for the project, but not the other way.
    replaceable = [rival for rival in rivals if place.scope == Scope.PROJECT or rival.namespace == place.namespace]

    for twin in twins:
        if twin.is_in_force and _covers(twin, memory) and (twin in holders or not replaceable):
            return Verdict(Outcome.MERGED, twin, _ALREADY_KEPT)
    for twin in twins:
        if twin.status == Status.DISCARDED:
            return Verdict(Outcome.MERGED, twin, "A person discarded this, so it is not kept again.")
        if twin.status == Status.PROMOTED and (result := _in_force_from(twin)):
            return Verdict(Outcome.MERGED, twin, f"A person has already distilled this into {result.ref}.")

    if vouched := next((rival for rival in rivals if rival.reviewer_id), None):
        proposal = _challenge(proposal, vouched)
    for twin in twins:
        # Leaving out `source` the second time does not make outside text first-hand.
        if twin.is_open and (proposal.memory.is_candidate or twin.source == Source.EXTERNAL):
            return Verdict(
                Outcome.REPEATED, twin, "This is already a candidate. Another task or day counts as evidence."
            )
    if proposal.memory.is_candidate:
        return _new(proposal, [])
    # The same text, kept without a key, would otherwise stay in force beside the keyed one.
    loose = [
        twin
        for twin in twins
        if twin.is_in_force and twin.namespace == place.namespace and not (twin.key or twin.reviewer_id)
    ]
    return _new(proposal, [*replaceable, *loose])


def _covers(twin: Memory, memory: Memory) -> bool:
    """Whether the same text, already in force, leaves nothing to add."""
    if memory.wants_global and twin.scope != Scope.GLOBAL:
        return False
    return not (twin.key and memory.key) or name_key(twin.key) == name_key(memory.key)


def _is_restated(old: Memory, new: Memory) -> bool:
    same = (old.digest, old.memory_class, old.namespace) == (new.digest, new.memory_class, new.namespace)
    return same and old.reviewer_id is not None and new.slot in (None, old.slot)


def _in_force_from(memory: Memory) -> Memory | None:
    while memory.status == Status.PROMOTED and memory.promoted_to:
        memory = memory.promoted_to
    return memory if memory.is_in_force else None


def _challenge(proposal: Proposal, vouched: Memory) -> Proposal:
    reason = f"A person stands behind {vouched.ref}, which has this key, so your text is a candidate to replace it."
    challenge = _as_candidate(proposal, reason)
    challenge.memory.challenges = vouched
    return challenge


def _as_candidate(proposal: Proposal, reason: str) -> Proposal:
    proposal.memory.memory_class, proposal.memory.slot = MemoryClass.CANDIDATES, None
    return replace(proposal, reason=reason)


def _new(proposal: Proposal, replacing: Sequence[Memory]) -> Verdict:
    if proposal.memory.is_candidate:
        proposal.memory.status = Status.COLLECTING
        proposal.memory.bound_for = policy.ROUTES[proposal.memory.type].bound_for or ""
    outcome = Outcome.REPLACED if replacing else Outcome.CREATED
    return Verdict(outcome, proposal.memory, proposal.reason, list(replacing))


def _same_text(memory: Memory, namespaces: Sequence[str]) -> QuerySet[Memory]:
    return with_provenance(Memory.objects.filter(digest=memory.digest, namespace__in=namespaces))


def _slots(proposal: Proposal) -> list[str]:
    """Those that its key has in any lasting class, wherever its writer reads."""
    memory, place = proposal.memory, proposal.place
    if memory.challenges or not memory.key:
        return []
    slots = {store.slot_of(memory, kind, place, namespace) for namespace in place.in_view for kind in policy.LASTING}
    return sorted(filter(None, slots))


def _holders(slots: Sequence[str | None]) -> list[Memory]:
    return list(with_provenance(Memory.objects.filter(slot__in={slot for slot in slots if slot})))
