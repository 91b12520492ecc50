"""What the task routes give."""

from collections.abc import Sequence
from typing import Any

from rest_framework import serializers

from messaging.api.attachments import WithFiles
from messaging.api.citations import WithCitations
from messaging.selectors.citations import load_citations
from messaging.selectors.files import load_files
from portal.api.pauses import ClaimSerializer
from portal.api.serializers import Output, Text, TextOrNull
from portal.text import names
from tasks.api.changes import ReportedChangeSerializer
from tasks.api.handover import HintSerializer, NoteSerializer
from tasks.api.inputs import TextOrList
from tasks.models import ReportKind, Review, Task, TaskStatus
from tasks.models.history import REPORT_FIELDS
from tasks.privacy import CARD, card_of
from tasks.selectors.tasks import reviewers_of


class ReportSerializer(WithFiles):
    """It has those fields of its kind that its author filled in."""

    kind = serializers.ChoiceField(ReportKind.values)
    from_ = Text(source="author")
    attempt = serializers.IntegerField()
    change = ReportedChangeSerializer(allow_null=True)
    created_at = serializers.DateTimeField()

    def get_fields(self) -> dict[str, serializers.Field]:
        written = (name for fields in REPORT_FIELDS.values() for name in fields)
        return super().get_fields() | {name: TextOrList(source=f"content.{name}", required=False) for name in written}


class TaskInputSerializer(ReportSerializer):
    """The report that closed a dependency."""

    task = serializers.IntegerField(source="task_id")
    ref = Text(source="task.ref")
    title = Text(source="task.title")


class RemarkSerializer(Output):
    action = Text(
        help_text="`approved`, `rejected`, `accepted`, `returned`, `blocked`, `unblocked`, `cancelled`, "
        "`closed as is`, or `not landed` with a runner's output."
    )
    from_ = Text(source="from_address")
    person = Text(allow_null=True)
    attempt = serializers.IntegerField()
    text = Text()
    created_at = serializers.DateTimeField()


class WithCard(Output):
    id = serializers.IntegerField()
    ref = Text()
    number = serializers.IntegerField(source="pk")
    slug = Text(help_text="On a card it is `task-7`, with no word of the title.")
    project = Text()
    status = serializers.ChoiceField(TaskStatus.values)


class SubtaskSerializer(WithCard):
    title = Text(required=False, help_text="Absent if you see only its card.")

    def to_representation(self, instance: Task) -> dict[str, Any]:
        return card_of(instance) if instance.is_card else super().to_representation(instance)


class TaskSerializer(WithCard, WithFiles, WithCitations):
    """A role that has no part in the task gets only its card: `id`, `ref`, `number`, `slug`, `project`, `status`."""

    title = Text()
    description = Text()
    done_when = Text()
    revision = serializers.IntegerField(help_text="Raised whenever the wording, attachments or citations change.")
    priority = serializers.IntegerField()
    deadline = serializers.DateTimeField(allow_null=True)
    not_before = serializers.DateTimeField(allow_null=True)
    overdue = serializers.BooleanField(source="is_overdue")
    commissioner = Text(source="commissioner_address")
    person = Text(allow_null=True, help_text="Who commissioned it, when `commissioner` is `human`.")
    assignee = Text(allow_null=True)
    notify = serializers.ListField(child=Text(), source="notified_addresses")
    review = serializers.ChoiceField(Review.values)
    reviewer = Text(
        source="reviewed_by",
        allow_null=True,
        help_text="The peer named, or while submitted whoever is to review: an address, or `human`.",
    )
    escalation = serializers.BooleanField()
    approved_by = Text(allow_null=True)
    depends_on = serializers.ListField(child=serializers.IntegerField())
    paths = serializers.ListField(child=Text(), help_text="What a claim reserves.")
    parent_ = serializers.IntegerField(source="known_parent.pk", allow_null=True)
    subtasks = SubtaskSerializer(source="known_steps", many=True, help_text="Its steps that you may know of.")
    ready = serializers.BooleanField(source="is_ready")
    holder = Text(allow_null=True)
    last_holder = Text(source="worker", allow_null=True)
    attempt = serializers.IntegerField()
    lease_expires_at = serializers.DateTimeField(allow_null=True)
    parked = serializers.BooleanField()
    blocked_reason = TextOrNull(help_text="Why the portal blocked it. A holder's own reason is in its report.")
    change_pending = serializers.BooleanField(help_text="Submitted, and its runner has yet to report the change.")
    landing = serializers.BooleanField(help_text="Submitted and past its review. It closes when its change has landed.")
    landing_waits_for = TextOrNull(help_text="What holds its change up, in the runner's words or the portal's.")
    landed_commit = TextOrNull()
    reports = ReportSerializer(many=True)
    remarks = RemarkSerializer(many=True, help_text="The feedback, notes and reasons that came with decisions.")
    notes = NoteSerializer(source="handover.notes", many=True, help_text="Like the next three, not in lists.")
    notes_left_out = serializers.IntegerField(source="handover.notes_left_out")
    hints = HintSerializer(source="handover.hints", many=True, help_text="For its holder: what holders kept for it.")
    inputs = TaskInputSerializer(source="handover.inputs", many=True, help_text="Its dependencies' results.")
    created_at = serializers.DateTimeField()
    moved_at = serializers.DateTimeField(help_text="When its status last changed.")

    def get_fields(self) -> dict[str, serializers.Field]:
        fields = super().get_fields()
        for name in fields.keys() - CARD:
            fields[name].required = fields[name].read_only = False
        return {name: fields[name] for name in CARD} | fields

    def prepare(self, objects: Sequence[Any]) -> None:
        whole = [task for task in objects if not task.is_card]
        load_files(whole)
        load_citations(whole)
        load_files([report for task in whole for report in task.reports.all()])
        submitted = [task for task in whole if task.status == TaskStatus.SUBMITTED]
        reviewers = reviewers_of(submitted)
        for task in whole:
            if task.pk in reviewers:
                task.reviewed_by = reviewers[task.pk] or names.HUMAN
            else:
                # One that has since become a member of a hub team will not review, and others must not learn of it.
                task.reviewed_by = None if task.reviewer and task.reviewer.is_member else task.reviewer

    def to_representation(self, instance: Task) -> dict[str, Any]:
        return card_of(instance) if instance.is_card else super().to_representation(instance)


class ClaimedTaskSerializer(ClaimSerializer):
    results = TaskSerializer(many=True, help_text="One task, or none.")
