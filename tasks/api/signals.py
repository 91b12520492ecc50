from collections.abc import Iterable
from typing import Any

from rest_framework import serializers

from messaging.models import Letter
from portal import limits
from portal.api.serializers import Input, Output, Text, TextOrNull
from portal.api.views import ApiView, operation
from portal.refs import Kind
from portal.text.checks import require_text
from tasks.api.reservations import SeenReservationSerializer
from tasks.models import Task
from tasks.selectors import signals
from tasks.selectors.reservations import as_seen_by, held_against

_BODY_CHARS = 3000


class SignalsQuery(Input):
    claims = serializers.BooleanField(default=False, help_text="Also give `open_claims`.")
    editing = Text(default="", help_text="Paths from the repository's root, one a line. Also give `reserved`.")


class LostTaskSerializer(Output):
    ref = Text()
    attempt = serializers.IntegerField()
    cause = Text(help_text="The verb of the audit trail, such as `cancelled`, `expired` or `changed`.")
    words = TextOrNull(help_text="The reason, if a person cancelled it and gave one.")


class PersonsLetterSerializer(Output):
    ref = Text()
    subject = TextOrNull(help_text="Null in a reply, whose subject may be an agent's words.")
    body = Text(help_text=f"The first {_BODY_CHARS:,} characters.")
    cut = serializers.BooleanField()


class OpenClaimSerializer(Output):
    kind = serializers.ChoiceField(["task", "letter"])
    ref = Text()
    attempt = serializers.IntegerField()


class SignalsSerializer(Output):
    paused = serializers.BooleanField()
    pause_detail = TextOrNull(help_text="What is paused, with the person's words.")
    lost_tasks = LostTaskSerializer(many=True, help_text="Cancelled or taken back in the last 24 hours.")
    letters_from_people = PersonsLetterSerializer(many=True, help_text="The newest that are unread, oldest first.")
    open_claims = OpenClaimSerializer(many=True, required=False, help_text="Neither finished nor asked about.")
    reserved = SeenReservationSerializer(many=True, required=False, help_text="What others hold of `editing`.")


class Signals(ApiView):
    @operation("my_signals", takes=SignalsQuery, gives=SignalsSerializer, who="role")
    def get(self, claims: bool, editing: str) -> dict[str, Any]:
        """What a working agent must hear at once. The hooks ask for it. It claims nothing."""
        role = self.actor.require_role()
        pause = role.pause
        answer: dict[str, Any] = {
            "paused": pause is not None,
            "pause_detail": pause and pause.detail,
            "lost_tasks": [vars(lost) | {"ref": Kind.TASK.ref(lost.task_id)} for lost in signals.lost_claims(role)],
            "letters_from_people": [_in_their_words(letter) for letter in signals.unread_from_people(role)][::-1],
        }
        if editing:
            require_text("editing", editing, limit=limits.EDITING_CHARS, blank=True)
            against = held_against(role, filter(None, editing.split("\n")))[: signals.MOST]
            answer["reserved"] = [as_seen_by(role, one) for one in against]
        if claims:
            held: dict[str, Iterable[Task | Letter]] = {
                "task": signals.tasks_left_open(role),
                "letter": signals.letters_left_open(role),
            }
            answer["open_claims"] = [
                {"kind": kind, "ref": one.ref, "attempt": one.attempt} for kind, some in held.items() for one in some
            ]
        return answer


def _in_their_words(letter: Letter) -> dict[str, Any]:
    decided, words = letter.confirmation, letter.body
    if decided:  # Its letter also quotes the agent's question.
        words = f"I revoked {decided.ref}: {decided.revoked_reason}" if decided.revoked_at else decided.feedback
    is_its_own = not letter.in_reply_to and not words.startswith(letter.subject)
    return {
        "ref": letter.ref,
        "subject": letter.subject if is_its_own else None,
        "body": words[:_BODY_CHARS],
        "cut": len(words) > _BODY_CHARS,
    }
