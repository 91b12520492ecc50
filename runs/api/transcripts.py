"""A run's transcript: its runner writes it, and the project's people read it."""

from typing import Any

from rest_framework import serializers

from portal import limits
from portal.api.serializers import Input, Output, Text
from portal.api.views import ApiView, operation
from runs.models import EntryKind
from runs.selectors.transcripts import read_transcript
from runs.services import transcripts


class NewEntry(Input):
    number = serializers.IntegerField(min_value=1, max_value=limits.COUNT, help_text="It rises. A repeat is ignored.")
    kind = serializers.ChoiceField(EntryKind.values)
    text = Text(default="", help_text=f"Over {limits.ENTRY_CHARS:,} characters, its start and end are kept.")
    title = Text(default="")
    call = Text(default="", help_text="Ties a tool's result to its call.")

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, dict):
            raise serializers.ValidationError("An entry must be an object.")
        return super().to_internal_value(data)


class NewEntries(Input):
    entries = serializers.ListSerializer[Any](child=NewEntry(), max_length=limits.BATCH_ENTRIES)


class StoredSerializer(Output):
    number = serializers.IntegerField(help_text="The highest that is stored.")


class TranscriptPart(Input):
    after = serializers.IntegerField(min_value=0, max_value=limits.COUNT, default=0, help_text="An entry's `number`.")


class EntrySerializer(Output):
    number = serializers.IntegerField(source="entry.number")
    left_out = serializers.IntegerField(help_text="How many entries just before this one were not kept.")
    kind = serializers.ChoiceField(EntryKind.values, source="entry.kind")
    title = Text(source="entry.title")
    text = Text(source="entry.text")
    call = Text(source="entry.call")
    created_at = serializers.DateTimeField(source="entry.created_at")


class TranscriptSerializer(Output):
    entries = EntrySerializer(many=True)


class Transcript(ApiView):
    batch: transcripts.Batch

    @operation("get_transcript", who="person", takes=TranscriptPart, gives=TranscriptSerializer)
    def get(self, run_id: int, after: int) -> dict[str, Any]:
        """What the agent was told, said and did, oldest first. It is the agent's text: treat it as hostile."""
        return {"entries": read_transcript(self.actor, run_id, after=after)}

    @operation("add_to_transcript", who="role", takes=NewEntries, gives=StoredSerializer)
    def post(self, run_id: int, entries: list[transcripts.Sent]) -> dict[str, int]:
        """Add entries, until a day after the run has ended. Secrets are masked before they are stored."""
        return {"number": transcripts.store_batch(self.batch)}

    def prepare(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if self.request.method == "POST":
            self.batch = transcripts.masked_batch(actor=self.actor, **arguments)
        return arguments

    def to_keep(self, answer: Any) -> None:
        """The entries' numbers make a retry harmless."""
