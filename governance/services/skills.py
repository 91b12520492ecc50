"""Skill contracts. Each of a skill's names stands for a standard type, so it gains no route that an agent lacks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict, Unpack

from django.utils import timezone

from governance import policy
from governance.exclusions import require_label, require_remark
from governance.models import MemoryClass, Skill
from governance.selectors.skills import name_key
from governance.services.placing import project_for
from portal import limits
from portal.actors import Actor
from portal.db.transactions import take_advisory_lock, write_transaction
from portal.errors import Invalid, NotFound
from portal.services import audit
from portal.text.checks import nearest


@dataclass(frozen=True, slots=True)
class SkillType:
    standard: str
    provenance: dict[str, Any]


class ContractFields(TypedDict):
    name: str
    types: Mapping[str, str]
    never_long_term: NotRequired[Sequence[str] | bool]
    write_rules: NotRequired[Sequence[str]]
    adapter: NotRequired[str]
    project: NotRequired[str]


def check_contract(
    *,
    actor: Actor,
    name: str,
    types: Mapping[str, str],
    never_long_term: Sequence[str] | bool = (),
    write_rules: Sequence[str] = (),
    adapter: str = "",
    project: str = "",
) -> Skill:
    """The contract as it would be kept, unsaved. A refusal lists every mapping that is wrong."""
    require_label("name", name, blank=False)
    if not 0 < len(types) <= limits.SKILL_TYPES:
        raise Invalid.field("types", f"Map between 1 and {limits.SKILL_TYPES} type names.")
    for label in [*types, *types.values()]:
        require_label("types", label, blank=False)
    barred = list(types if never_long_term is True else never_long_term or ())
    for field, texts in (("never_long_term", barred), ("write_rules", write_rules), ("adapter", [adapter])):
        require_remark(field, "\n".join(texts))

    resolved: dict[str, str] = {}
    problems = []
    for own, target in types.items():
        try:
            resolved[own] = _resolve(name_key(own), name_key(target), [*map(name_key, resolved)], barred)
        except ValueError as error:
            problems.append(f"“{own}” {error}")
    if problems:
        raise Invalid.fields({"types": problems})
    return Skill(
        project=project_for(actor, project),
        name=name.strip(),
        key=name_key(name),
        types=dict(types),
        resolved=resolved,
        never_long_term=barred,
        write_rules=list(write_rules),
        adapter=adapter,
        registered_by=actor.name,
        registered_at=timezone.now(),
    )


@write_transaction
def register(*, actor: Actor, **contract: Unpack[ContractFields]) -> tuple[Skill, bool]:
    """Also says whether the skill is new."""
    skill = check_contract(actor=actor, **contract)
    take_advisory_lock(f"skill:{skill.project_id}:{skill.key}")
    earlier = Skill.objects.filter(project=skill.project, key=skill.key).first()
    terms = ["types", "never_long_term", "write_rules", "adapter"]
    if earlier and all(getattr(earlier, term) == getattr(skill, term) for term in terms):
        return earlier, False
    if earlier:
        skill.pk, skill.name = earlier.pk, earlier.name
    skill.save()
    audit.record(actor=actor, verb="registered", subject=skill)
    return skill, earlier is None


def get_skill(actor: Actor, name: str, project: str = "") -> Skill:
    require_label("name", name)
    skills = Skill.objects.filter(project=project_for(actor, project)).select_related("project")
    if skill := skills.filter(key=name_key(name)).first():
        return skill
    near = nearest(name, skills.values_list("name", flat=True))
    raise NotFound("This project has no such skill. Register its contract with PUT /skills/{name}.", suggestions=near)


def type_in_skill(actor: Actor, name: str, written: str, address: str) -> SkillType:
    try:
        skill = get_skill(actor, name, address.partition("/")[0] if actor.user else "")
    except NotFound as missing:
        raise Invalid.fields({"skill": [missing.detail]}, **missing.extra) from None
    for own, standard in skill.resolved.items():
        if name_key(own) == name_key(written):
            barred = name_key(own) in map(name_key, skill.never_long_term)
            return SkillType(standard, {"skill": skill.name, "skill_type": name_key(own), "never_long_term": barred})
    advice = f"The contract of {skill.name} has only these types: {', '.join(skill.resolved)}."
    raise Invalid.fields({"type": [advice]}, suggestions=nearest(written, skill.resolved))


def _resolve(own: str, target: str, taken: Sequence[str], barred: Sequence[str]) -> str:
    if own in taken:
        raise ValueError("is mapped twice.")
    if own in policy.NEVER_KEPT or target in policy.NEVER_KEPT:
        raise ValueError("cannot be mapped: small talk and guesses are never kept.")
    if target in policy.RULES:
        usual = policy.TYPE_OF_CLASS[MemoryClass(target)]
        raise ValueError(f"cannot go to {target}: only a person makes a rule. Map it to `{usual}`, which proposes one.")
    if target not in policy.ROUTES and target not in MemoryClass.values:
        classes = [one for one in MemoryClass.values if one not in policy.RULES]
        near = nearest(target, [*classes, *policy.ROUTES], limit=1)
        advice = f"Did you mean `{near[0]}`?" if near else f"The classes are: {', '.join(classes)}."
        raise ValueError(f"is mapped to `{target}`, which is no class or standard type. {advice}")
    standard = target if target in policy.ROUTES else policy.TYPE_OF_CLASS[MemoryClass(target)]
    goes_to = policy.ROUTES[standard].to
    if own in policy.ROUTES and policy.ROUTES[own].to != goes_to:
        raise ValueError(f"is a standard type that goes to {policy.ROUTES[own].to}. A skill cannot send it elsewhere.")
    if goes_to == MemoryClass.LONG_TERM and own in map(name_key, barred):
        raise ValueError("is mapped to long-term memory, and also listed in `never_long_term`.")
    return own if own in policy.ROUTES else standard
