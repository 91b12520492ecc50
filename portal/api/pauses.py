"""How an answer tells a role that it is paused."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rest_framework import serializers

from portal.api.serializers import Output, Text, TextOrNull
from portal.models import Pause


def pause_fields(pause: Pause | None) -> dict[str, Any]:
    return {"paused": pause is not None, "pause_reason": (pause and pause.reason) or None}


@dataclass(frozen=True, slots=True)
class Claimed:
    results: Sequence[Any]
    pause: Pause | None
    more: bool = False


class ClaimSerializer(Output):
    """Renders a `Claimed`. A subclass declares `results`."""

    paused = serializers.BooleanField(required=False, help_text="Only under a pause, like the next two.")
    pause_reason = TextOrNull(required=False, help_text="The person's words.")
    detail = Text(required=False, help_text="Why nothing was claimed.")

    def to_representation(self, instance: Claimed) -> dict[str, Any]:
        results: Any = self.fields["results"]
        answer = {"results": results.child.many_of(instance.results)} | ({"more": True} if instance.more else {})
        if pause := instance.pause:
            answer |= pause_fields(pause) | {"detail": pause.detail}
        return answer
