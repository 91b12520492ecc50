"""How anything that cites decisions takes and shows them."""

from collections.abc import Sequence
from typing import Any

from rest_framework import serializers

from messaging.selectors.citations import load_citations
from portal import limits
from portal.api.serializers import Output, Ref, Text, TextOrNull
from portal.refs import Kind


def cites_field() -> serializers.ListField:
    help_text = "Approved confirmations that this rests on."
    return serializers.ListField(
        child=Ref(Kind.CONFIRMATION), max_length=limits.CITATIONS, required=False, help_text=help_text
    )


class CitationSerializer(Output):
    id = serializers.IntegerField()
    ref = Text()
    project = Text()
    subject = Text()
    status = Text(help_text="`approved`, or `revoked` if a person has since taken it back.")
    decided_by = Text()
    decided_at = serializers.DateTimeField()
    option = TextOrNull()
    feedback = Text()
    revoked_at = serializers.DateTimeField(allow_null=True, help_text="When a person took the approval back.")
    revoked_by = Text(allow_null=True)
    revoked_reason = TextOrNull()
    revised_as = serializers.IntegerField(allow_null=True, help_text="A later draft, which this approval is not about.")


class WithCitations(Output):
    cites = CitationSerializer(many=True, source="citations")

    def prepare(self, objects: Sequence[Any]) -> None:
        super().prepare(objects)
        load_citations(objects)
