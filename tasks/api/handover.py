"""How what travels with a task is shown."""

from rest_framework import serializers

from messaging.models import Authority
from portal.api.serializers import Output, Text


class NoteSerializer(Output):
    id = serializers.IntegerField()
    from_ = Text(source="from_address")
    authority = serializers.ChoiceField(Authority.values, help_text="`human` only if a person wrote it.")
    person = Text(allow_null=True)
    text = Text()
    created_at = serializers.DateTimeField()


class HintSerializer(Output):
    from_ = Text(source="author")
    text = Text()
    created_at = serializers.DateTimeField()
