from typing import Any, NotRequired, TypedDict, Unpack

import django_filters
from django.db.models import QuerySet
from rest_framework import serializers

from governance import policy
from governance.api.shapes import (
    Choice,
    MemoryDetailSerializer,
    MemorySerializer,
    MemoryText,
    VerdictSerializer,
    signals_field,
)
from governance.models import Memory, MemoryClass, Scope, Signal, Source
from governance.places import Place
from governance.selectors.memory import first_in_namespaces, get_memory, in_force_for, with_its_past, with_provenance
from governance.services import importing, review, writing
from governance.services.routing import Proposal, Verdict
from portal import limits
from portal.api.lists import Filters, RefFilter, WordsFilter
from portal.api.serializers import Input, Line, Output, Ref, Text
from portal.api.views import ApiView, WithStatus, operation
from portal.errors import Refusal
from portal.refs import Kind
from portal.selectors.addresses import resolve_project, resolve_role


class Placement(Input):
    scope = Choice(Scope.values, required=False)
    project = Line(required=False, help_text="For a person with several projects.")
    role = Line(required=False, help_text="For a person who writes for one role.")


class NewMemory(Placement):
    type = Line(help_text="A standard type, or one of the skill's own. A person may also name a class.")
    text = MemoryText()
    key = Line(required=False, help_text="A new text with the same key supersedes the old one.")
    skill = Line(required=False)
    task = Ref(Kind.TASK, required=False)
    why_it_matters = MemoryText(required=False)
    source_ = Choice(Source.values, required=False, help_text="`external` for a web page, an import and the like.")
    evidence_tasks = serializers.ListField(child=Ref(Kind.TASK), max_length=limits.EVIDENCE_TASKS, required=False)


class ImportItem(Input):
    text = MemoryText()
    type = Line(required=False, help_text="`stable_fact` by default.")
    key = Line(required=False)
    why_it_matters = MemoryText(required=False)
    label_ = Line(required=False, help_text="What a refusal calls this item, such as `MEMORY.md, line 12`.")

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, dict):
            raise serializers.ValidationError('An item is an object, such as {"text": "…"}.')
        return super().to_internal_value(data)


class NewMemoryImport(Placement):
    items = serializers.ListField(child=ImportItem(), max_length=limits.MEMORY_IMPORT_ITEMS)
    dry_run = serializers.BooleanField(required=False)


class ImportedItem(Output):
    id = serializers.IntegerField(source="memory.pk", allow_null=True)
    ref = serializers.SerializerMethodField()
    routed_to = Text(source="memory.memory_class")
    created = serializers.BooleanField(source="is_new")
    reason = Text()

    def get_ref(self, verdict: Verdict) -> str | None:
        return verdict.memory.ref if verdict.memory.pk else None


class MemoryImportSerializer(Output):
    dry_run = serializers.BooleanField()
    created = serializers.IntegerField(help_text="New candidates.")
    known = serializers.IntegerField(help_text="Texts that were already kept, proposed or discarded.")
    results = ImportedItem(many=True, help_text="One for each item, in order.")


class Promotion(Input):
    text = MemoryText(help_text="What is to be kept, in your words.")
    to = Choice(MemoryClass.values, required=False, help_text="Needed for a lesson, which has two destinations.")
    signals = signals_field(Signal.values)
    scope = Choice(Scope.values, required=False, help_text="Unchanged by default. Only a superuser chooses `global`.")
    replaces = Ref(
        Kind.MEMORY, required=False, help_text="The entry whose class, scope and key it takes. No signals are needed."
    )


class PromotionForm(TypedDict):
    text: str
    to: NotRequired[str]
    signals: NotRequired[list[str]]
    scope: NotRequired[str]
    replaces: NotRequired[int]


class MemoryFilters(Filters):
    class_ = django_filters.ChoiceFilter("memory_class", choices=MemoryClass.choices)
    scope = django_filters.ChoiceFilter(choices=Scope.choices)
    type = django_filters.ChoiceFilter(choices=[(name, name) for name in policy.ROUTES])
    key = django_filters.CharFilter()
    task = RefFilter(kind=Kind.TASK)
    project = django_filters.CharFilter(method="for_project", help_text="What is in force for this whole project.")
    role = django_filters.CharFilter(method="for_role", help_text="What is in force for this role.")
    q = WordsFilter("text", "key")

    def filter_queryset(self, queryset: QuerySet[Memory]) -> QuerySet[Memory]:
        rows: QuerySet[Memory] = super().filter_queryset(queryset)
        if self.actor.role:
            page = self.form.cleaned_data["limit"] or limits.DEFAULT_PAGE
            first = first_in_namespaces(rows, Place.of_role(self.actor.role).in_view, ["-pk"], page + 1)
            # The ids get a query of their own, because PostgreSQL plans it badly together with the joins and order.
            rows = Memory.objects.filter(pk__in=list(first.values_list("pk", flat=True)[: page + 1]))
        return with_provenance(rows)

    def for_project(self, rows: QuerySet[Memory], name: str, address: str) -> QuerySet[Memory]:
        project = resolve_project(self.actor, address, archived_too=True)
        return rows.filter(namespace__in=Place(Scope.PROJECT, project).in_view)

    def for_role(self, rows: QuerySet[Memory], name: str, address: str) -> QuerySet[Memory]:
        return rows.filter(namespace__in=Place.of_role(resolve_role(self.actor, address, archived_too=True)).in_view)


class MemoryList(ApiView):
    @operation("recall", who="any", gives=MemorySerializer, filters=MemoryFilters)
    def get(self) -> QuerySet[Memory]:
        """The memory that is in force for you. It never includes candidates."""
        return in_force_for(self.actor)

    @operation("remember", who="any", takes=NewMemory, gives=VerdictSerializer, status=201, other_status=200)
    def post(self, **note: Unpack[writing.NoteFields]) -> WithStatus:
        """Say what you have learned. The portal decides where it belongs; what it already has is a 200."""
        verdict = writing.remember(actor=self.actor, **note)
        return WithStatus(201 if verdict.is_new else 200, verdict)


class RouteMemory(ApiView):
    @operation("route_memory", who="any", takes=NewMemory, gives=VerdictSerializer)
    def post(self, **note: Unpack[writing.NoteFields]) -> Verdict:
        """The verdict that `POST /memory` would give. Nothing is stored."""
        return writing.dry_run(actor=self.actor, **note)

    def only_reads(self, arguments: dict[str, Any]) -> bool:
        return True


class ImportMemory(ApiView):
    def prepare(self, arguments: dict[str, Any]) -> dict[str, Any]:
        self.asked = dict(arguments)
        dry_run = arguments.pop("dry_run", False)
        try:
            return {"dry_run": dry_run, "checked": importing.check_texts(actor=self.actor, **arguments)}
        except Refusal as refusal:  # The handler raises it, since a retry is owed its first answer instead.
            return {"dry_run": dry_run, "checked": refusal}

    def fingerprint(self, data: dict[str, Any]) -> Any:
        return self.asked

    def only_reads(self, arguments: dict[str, Any]) -> bool:
        return bool(arguments["dry_run"])

    @operation("import_memory", who="any", takes=NewMemoryImport, gives=MemoryImportSerializer)
    def post(self, checked: list[Proposal] | Refusal, dry_run: bool) -> importing.Imported:
        """Turn texts from outside into candidates, all or none. A repeat adds nothing; a refusal gives the `item`."""
        if isinstance(checked, Refusal):
            raise checked
        return importing.import_texts(actor=self.actor, proposals=checked, dry_run=dry_run)


class MemoryDetail(ApiView):
    @operation("get_memory", who="any", gives=MemoryDetailSerializer)
    def get(self, memory_id: int) -> Memory:
        """An entry or a candidate, with its evidence, its history and all that it came from."""
        return with_its_past(self.actor, get_memory(self.actor, memory_id))


class PromoteMemory(ApiView):
    @operation("promote_memory", who="person", takes=Promotion, gives=MemoryDetailSerializer)
    def post(self, memory_id: int, **form: Unpack[PromotionForm]) -> Memory:
        """Make a lesson a rule, or daily memory long-term. Answers with the new entry."""
        return with_its_past(self.actor, review.promote(actor=self.actor, memory_id=memory_id, **form))
