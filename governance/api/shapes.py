"""How memory reads in the API."""

from collections.abc import Sequence
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from governance import policy
from governance.models import STAGES, Memory, MemoryClass, Scope, Signal, Source, Status
from governance.selectors.memory import load_lookalikes, lookalikes
from governance.services.routing import Outcome, Verdict
from portal import limits
from portal.api.serializers import Output, Text, TextOrNull
from portal.models import ActorKind


class Choice(serializers.ChoiceField):
    """Its refusal lists the choices and does not repeat what was sent, which could be a secret."""

    def __init__(self, choices: Sequence[str], **kwargs: Any) -> None:
        names = [str(one) for one in choices]
        super().__init__(names, error_messages={"invalid_choice": f"Use one of: {', '.join(names)}."}, **kwargs)


@extend_schema_field({"type": "string", "maxLength": limits.MEMORY_CHARS})
class MemoryText(Text):
    pass


def signals_field(allowed: Sequence[str]) -> serializers.ListField:
    return serializers.ListField(child=Choice(allowed), max_length=len(Signal), required=False)


class Lookalike(Output):
    id = serializers.IntegerField()
    ref = Text()
    class_ = serializers.ChoiceField(MemoryClass.values, source="memory_class")
    text = Text()


class Provenance(Output):
    text = Text()
    author = Text(source="author_name", help_text="A role's address, a person's username, or `system`.")
    author_kind = serializers.ChoiceField(ActorKind.values)
    task = serializers.IntegerField(source="task_id", allow_null=True)
    source_ = serializers.ChoiceField(Source.values)
    day = serializers.DateField(help_text="In UTC.")
    created_at = serializers.DateTimeField()


class EvidenceSerializer(Provenance):
    signals = serializers.ListField(child=Text())
    cites = serializers.ListField(child=serializers.IntegerField())
    revoked_cites = serializers.ListField(child=serializers.IntegerField(), help_text="Those revoked since.")
    entry = serializers.IntegerField(source="entry_id", allow_null=True, help_text="The daily entry that it came from.")


class PlainMemory(Provenance):
    """The fields from `summary` on are a candidate's, and an entry has none of them."""

    id = serializers.IntegerField(allow_null=True, help_text="Null for what a dry run would add.")
    ref = Text(allow_null=True)
    class_ = serializers.ChoiceField(MemoryClass.values, source="memory_class")
    type = serializers.ChoiceField(list(policy.ROUTES), help_text="The standard type that it began as.")
    status = serializers.ChoiceField(Status.values)
    scope = serializers.ChoiceField(Scope.values)
    project = Text(allow_null=True)
    role = Text(allow_null=True)
    key = TextOrNull()
    skill = TextOrNull()
    why_it_matters = Text()
    evidence_tasks = serializers.ListField(child=serializers.IntegerField())
    reviewed = serializers.SerializerMethodField(help_text="Whether a person wrote or promoted it.")
    reviewed_by = Text(source="reviewer", allow_null=True)
    promotion_signals = serializers.ListField(child=Text(), source="signals")
    promoted_to = serializers.IntegerField(source="promoted_to_id", allow_null=True)
    superseded_by = serializers.IntegerField(source="superseded_by_id", allow_null=True)
    ended_at = serializers.DateTimeField(allow_null=True)
    ended_by = Text(allow_null=True)
    erased_at = serializers.DateTimeField(allow_null=True)

    summary = Text(source="text", required=False)
    lifecycle_stage = serializers.ChoiceField([stage.value for stage in STAGES], source="status", required=False)
    evidence_count = serializers.IntegerField(required=False)
    next_review = serializers.DateTimeField(required=False, allow_null=True)
    bound_for = TextOrNull(required=False)
    wants_global = serializers.BooleanField(required=False)
    challenges = serializers.IntegerField(source="challenges_id", required=False, allow_null=True)

    def get_reviewed(self, memory: Memory) -> bool:
        return memory.reviewer_id is not None

    def to_representation(self, instance: Memory) -> dict[str, Any]:
        shown = super().to_representation(instance)
        if not instance.is_candidate:
            shown = {name: value for name, value in shown.items() if name not in _CANDIDATE_FIELDS}
        return shown if instance.pk else shown | {"ref": None}


_CANDIDATE_FIELDS = {
    *("summary", "lifecycle_stage", "evidence_count", "next_review", "bound_for", "wants_global", "challenges")
}


class MemorySerializer(PlainMemory):
    similar = serializers.SerializerMethodField()

    def prepare(self, objects: Sequence[Memory]) -> None:
        # An entry that was just written already has its lookalikes loaded.
        load_lookalikes([one for one in objects if one.pk and not hasattr(one, "older_alike")])

    @extend_schema_field(Lookalike(many=True))
    def get_similar(self, memory: Memory) -> list[dict[str, Any]]:
        return Lookalike.shared().many_of(lookalikes(memory))


class TakenAwaySerializer(MemorySerializer):
    copies = Lookalike(many=True, help_text="The entries through which agents are still told it.")


class TracedSerializer(PlainMemory):
    evidence = EvidenceSerializer(many=True)


class MemoryDetailSerializer(MemorySerializer):
    evidence = EvidenceSerializer(many=True, help_text="A candidate's.")
    history = PlainMemory(many=True, help_text="The values that it replaced, the latest first.")
    sources = TracedSerializer(
        many=True, source="trail", help_text="All that it was distilled from, the nearest first."
    )


class VerdictSerializer(MemorySerializer):
    routed_to = serializers.ChoiceField(MemoryClass.values, source="memory_class")
    outcome = serializers.ChoiceField([one.value for one in Outcome], required=False)
    reason = Text(required=False)
    supersedes = serializers.ListField(child=serializers.IntegerField(), source="replacing", required=False)

    def many_of(self, objects: Sequence[Verdict]) -> list[dict[str, Any]]:
        shown = super().many_of([verdict.memory for verdict in objects])
        return [
            row | {"outcome": one.outcome.value, "reason": one.reason, "supersedes": [old.pk for old in one.replacing]}
            for row, one in zip(shown, objects, strict=True)
        ]
