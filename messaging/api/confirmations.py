from collections.abc import Sequence
from datetime import datetime
from typing import Any, NotRequired, TypedDict, Unpack

import django_filters
from django.db.models import QuerySet
from django.utils import timezone
from rest_framework import serializers

from messaging import board
from messaging.api.attachments import WithFiles, attachments_field
from messaging.models import Confirmation, ConfirmationStatus
from messaging.models.confirmations import Needs, Urgency
from messaging.selectors.confirmations import confirmations_visible_to, get_confirmation
from messaging.services import confirmations, revoking
from portal import limits
from portal.api.lists import Filters, FlagFilter, ProjectFilter, RefFilter, WordsFilter
from portal.api.serializers import Body, Input, Line, Ref, Text, TextOrNull, Wait, expires_in
from portal.api.views import ApiView, operation
from portal.refs import Kind


class ConfirmationSerializer(WithFiles):
    id = serializers.IntegerField()
    ref = Text()
    from_ = Text(source="from_address")
    project = Text()
    type = Text()
    subject = Text()
    body = Text()
    options = serializers.ListField(child=Text())
    needs = serializers.ChoiceField(Needs.values)
    urgency = serializers.ChoiceField(Urgency.values)
    status = serializers.ChoiceField(ConfirmationStatus.values)
    option = TextOrNull()
    feedback = Text()
    decided_by = Text(allow_null=True)
    decided_at = serializers.DateTimeField(allow_null=True)
    revoked_at = serializers.DateTimeField(allow_null=True, help_text="When a person took the approval back.")
    revoked_by = Text(allow_null=True)
    revoked_reason = TextOrNull()
    digest = Text(help_text="SHA-256 over the subject, body, options and attachments.")
    task = serializers.IntegerField(source="task_id", allow_null=True)
    opens_task = serializers.BooleanField(help_text="Approving this also approves its proposed task: read that too.")
    supersedes = serializers.IntegerField(source="supersedes_id", allow_null=True)
    imported = serializers.BooleanField(help_text="An imported approval cannot be cited.")
    relayed = serializers.BooleanField(help_text="A runner asked it for a program. Only such a one allows a call.")
    warning = serializers.SerializerMethodField(help_text="Set when the status is not a person's decision.")
    expires_at = serializers.DateTimeField()
    created_at = serializers.DateTimeField()

    def prepare(self, objects: Sequence[Any]) -> None:
        super().prepare(objects)
        opening = set().union(*board.opens_a_task(objects))
        for confirmation in objects:
            confirmation.opens_task = confirmation.pk in opening

    def get_warning(self, confirmation: Confirmation) -> str | None:
        if not confirmation.has_imported_decision:
            return None
        return (
            "No person decided this here: the status and feedback come from a file that agents could write to. "
            "It is not an approval and cannot be cited. Ask again."
        )


class NewConfirmation(Input):
    subject = Line()
    body = Body(help_text="Markdown.")
    type = Text(required=False, help_text="A free slug, `needs_confirm` by default.")
    options = serializers.ListField(child=Line(), max_length=limits.OPTIONS, required=False)
    task = Ref(Kind.TASK, required=False)
    attachments = attachments_field()
    expires_in = expires_in()
    supersedes = Ref(Kind.CONFIRMATION, required=False)
    needs = serializers.ChoiceField(Needs.values, required=False, help_text="`answer` asks an open question.")
    urgency = serializers.ChoiceField(Urgency.values, required=False, help_text="`high` puts it before the others.")


class QuestionForm(TypedDict):
    subject: str
    body: str
    type: NotRequired[str]
    options: NotRequired[list[str]]
    task: NotRequired[int]
    attachments: NotRequired[list[int]]
    expires_in: NotRequired[int]
    supersedes: NotRequired[int]
    needs: NotRequired[str]
    urgency: NotRequired[str]


class Decision(Input):
    decision = serializers.ChoiceField(["approve", "reject", "answer"])
    feedback = Text(required=False, help_text="With `answer`, the answer.")
    option = Line(required=False, help_text="Needed to approve a request that offers options.")
    always = serializers.BooleanField(required=False, help_text="Allow a relayed command for its role from now on.")


class Revocation(Input):
    reason = Text(help_text="Everyone who was given the approval reads this.")


class DecisionMadeElsewhere(Input):
    project = Text()
    subject = Line(help_text="What you decided.")
    body = Text(required=False, help_text="Its conditions and reasons.")


class WaitQuery(Input):
    wait = Wait()


class ConfirmationFilters(Filters):
    status = django_filters.ChoiceFilter(choices=ConfirmationStatus.choices)
    type = django_filters.CharFilter()
    project = ProjectFilter()
    task = RefFilter(kind=Kind.TASK, field_name="task_id")
    since = django_filters.IsoDateTimeFilter(field_name="created_at", lookup_expr="gte", help_text="ISO 8601.")
    q = WordsFilter("subject", "body")
    urgent = FlagFilter(method="as_urgent", help_text='For people: those that come first in "Needs you".')

    def as_urgent(self, queryset: QuerySet[Confirmation], _name: str, urgent: bool) -> QuerySet[Confirmation]:
        from messaging.admin.queue import urgent_among  # The worker runs without the admin.

        self.actor.require_person()
        first = urgent_among(queryset).values("pk")
        return queryset.filter(pk__in=first) if urgent else queryset.exclude(pk__in=first)


class ConfirmationList(ApiView):
    @operation("list_confirmations", who="any", gives=ConfirmationSerializer, filters=ConfirmationFilters)
    def get(self) -> QuerySet[Confirmation]:
        """Your project's confirmations."""
        return confirmations_visible_to(self.actor)

    @operation("ask", who="role", takes=NewConfirmation, gives=ConfirmationSerializer, status=201)
    def post(self, **form: Unpack[QuestionForm]) -> Confirmation:
        """Ask a question that only a person can answer."""
        return confirmations.ask(actor=self.actor, **form)

    def is_overtaken(self, answer: Any) -> bool:
        """An expired request stays pending until the next sweep marks it."""
        return datetime.fromisoformat(answer["expires_at"]) <= timezone.now()


class ConfirmationDetail(ApiView):
    @operation("get_confirmation", who="any", takes=WaitQuery, gives=ConfirmationSerializer)
    def get(self, confirmation_id: int, wait: float) -> Confirmation:
        """One confirmation. With `wait`, answer as soon as it is no longer pending."""
        confirmation = get_confirmation(self.actor, confirmation_id)
        if confirmation.is_pending:
            self.wait_for(confirmation.topic, seconds=wait)
        return confirmation


class DecideConfirmation(ApiView):
    @operation("decide", who="person", takes=Decision, gives=ConfirmationSerializer)
    def post(
        self,
        confirmation_id: int,
        decision: confirmations.Decision,
        feedback: str = "",
        option: str = "",
        always: bool = False,
    ) -> Confirmation:
        """Approve, reject, or answer an open question. The first decision stands."""
        return confirmations.decide(
            actor=self.actor,
            confirmation_id=confirmation_id,
            decision=decision,
            feedback=feedback,
            option=option,
            always=always,
        )


class RevokeConfirmation(ApiView):
    @operation("revoke_confirmation", who="person", takes=Revocation, gives=ConfirmationSerializer)
    def post(self, confirmation_id: int, reason: str) -> Confirmation:
        """Take back an approval or a recorded decision, and tell those who were given it."""
        return revoking.revoke(actor=self.actor, confirmation_id=confirmation_id, reason=reason)


class WithdrawConfirmation(ApiView):
    @operation("withdraw", who="role", gives=ConfirmationSerializer)
    def post(self, confirmation_id: int) -> Confirmation:
        """Take your question back."""
        return confirmations.withdraw(actor=self.actor, confirmation_id=confirmation_id)


class RecordDecision(ApiView):
    @operation("record_decision", who="person", takes=DecisionMadeElsewhere, gives=ConfirmationSerializer, status=201)
    def post(self, project: str, subject: str, body: str = "") -> Confirmation:
        """Record what you decided elsewhere, as an approved confirmation that agents can cite."""
        return confirmations.record_decision(actor=self.actor, project=project, subject=subject, body=body)
