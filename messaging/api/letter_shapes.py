"""What the letter routes take and give."""

from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict

from rest_framework import serializers

from messaging.api.attachments import WithFiles, attachments_field
from messaging.api.citations import WithCitations, cites_field
from messaging.models import Authority, ConfirmationStatus, Letter, LetterStatus
from messaging.selectors.copies import load_copies
from messaging.selectors.letters import live_task_statuses, load_decisions
from portal import limits
from portal.actors import Actor
from portal.api.pauses import ClaimSerializer
from portal.api.serializers import Body, Input, Line, Output, Ref, Text, TextOrNull, Wait, attempt, lease_seconds
from portal.errors import Invalid
from portal.refs import Kind


class OutcomeSerializer(Output):
    id = serializers.IntegerField()
    ref = Text()
    status = serializers.ChoiceField(ConfirmationStatus.values)
    option = TextOrNull()
    feedback = Text()


class LetterSerializer(WithFiles, WithCitations):
    id = serializers.IntegerField()
    ref = Text()
    from_ = Text(source="from_address")
    to = Text(source="to_address")
    copies = serializers.SerializerMethodField(help_text="The other recipients' letters. A recipient is shown none.")
    authority = serializers.ChoiceField(Authority.values, help_text="Stamped by the server. Text cannot change it.")
    person = Text(allow_null=True, help_text="Who wrote it, when `from` is `human`.")
    type = Text()
    subject = Text()
    body = Text()
    status = serializers.ChoiceField(LetterStatus.values)
    held_reason = serializers.SerializerMethodField()
    hops = serializers.IntegerField(help_text="How many letters between agents led to this one.")
    attempt = serializers.IntegerField()
    claimed_at = serializers.DateTimeField(allow_null=True)
    lease_expires_at = serializers.DateTimeField(allow_null=True)
    thread = serializers.IntegerField(help_text="The id of the thread's first letter.")
    in_reply_to = serializers.IntegerField(allow_null=True)
    task = serializers.IntegerField(source="task_id", allow_null=True)
    task_status = Text(allow_null=True, help_text="The task's status now, not when the letter was written.")
    confirmation = OutcomeSerializer(allow_null=True, help_text="The outcome that a decision letter announces.")
    created_at = serializers.DateTimeField()

    def prepare(self, objects: Sequence[Any]) -> None:
        super().prepare(objects)
        load_decisions(objects)
        statuses = live_task_statuses(objects)
        for letter in objects:
            letter.task_status = statuses.get(letter.task_id)

    def prepare_for(self, actor: Actor, objects: Sequence[Any]) -> None:
        load_copies(actor, objects)

    def get_copies(self, letter: Letter) -> list[str]:
        return [copy.ref for copy in letter.copies if copy != letter]

    def get_held_reason(self, letter: Letter) -> str | None:
        if letter.status != LetterStatus.HELD:
            return None
        return (
            f"Not delivered: {letter.hops} letters have passed between agents with no person involved, which is more "
            "than your project's max_hops. A person will release or drop it. Do not send it again."
        )


class ClaimedLettersSerializer(ClaimSerializer):
    results = LetterSerializer(many=True)
    more = serializers.BooleanField(required=False, help_text="Only with `max_bytes`, if unread letters remain.")


class RecoveredSerializer(Output):
    recovered = serializers.IntegerField()


class NewLetter(Input):
    to = Text(
        required=False, help_text="`shop/writer`, `shop`, `writer`, `shop/*` or `human`. A reply can leave it out."
    )
    cc = serializers.ListField(
        child=Text(), max_length=limits.RECIPIENTS, required=False, help_text="More addresses. Each gets its own copy."
    )
    body = Body()
    subject = Line(required=False)
    type = Text(required=False, help_text="A free slug, `note` by default.")
    in_reply_to = Ref(Kind.LETTER, required=False)
    settle = serializers.BooleanField(required=False, help_text="Mark the answered letter done in the same step.")
    attempt = attempt()
    task = Ref(Kind.TASK, required=False)
    attachments = attachments_field()
    cites = cites_field()
    from_ = Text(source="signed_as", required=False, help_text="Only a check: it must be this token's address.")

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if "authority" in data:
            raise Invalid.field("authority", "The server stamps this from the token. Leave it out.")
        return super().to_internal_value(data)


class LetterForm(TypedDict):
    body: str
    to: NotRequired[str]
    cc: NotRequired[list[str]]
    subject: NotRequired[str]
    type: NotRequired[str]
    in_reply_to: NotRequired[int]
    settle: NotRequired[bool]
    attempt: NotRequired[int]
    task: NotRequired[int]
    attachments: NotRequired[list[int]]
    cites: NotRequired[list[int]]
    signed_as: NotRequired[str]


class Claim(Input):
    limit = serializers.IntegerField(min_value=1, max_value=limits.LETTERS_PER_CLAIM, required=False)
    wait = Wait()
    lease_seconds = lease_seconds()
    type = Text(required=False, allow_blank=False, help_text="Take only letters of this type.")
    only = serializers.ListField(
        child=Ref(Kind.LETTER), max_length=limits.LETTERS_PER_CLAIM, required=False, help_text="Take only these."
    )
    max_bytes = serializers.IntegerField(
        min_value=1, max_value=limits.COUNT, required=False, help_text="Take about this much JSON, or else one letter."
    )


class ClaimForm(TypedDict, total=False):
    limit: int
    lease_seconds: int
    type: str
    only: list[int]
    max_bytes: int


class AsHolder(Input):
    attempt = attempt()


class Extension(AsHolder):
    lease_seconds = lease_seconds()


class Recovery(Input):
    older_than_seconds = serializers.IntegerField(min_value=0, max_value=limits.LIFETIME_SECONDS, required=False)
