import django_filters
from django.db.models import Q, QuerySet

from portal.api.lists import Filters, FlagFilter, ProjectFilter, RefFilter, WordsFilter
from portal.refs import Kind
from portal.selectors.addresses import means_human, resolve_role
from tasks.models import Task, TaskStatus
from tasks.models.tasks import TEXT_FIELDS
from tasks.privacy import seen_whole_by
from tasks.selectors.plans import known_as_a_step_of
from tasks.selectors.tasks import overdue, ready

Tasks = QuerySet[Task]

_ON_A_CARD = {"project", "status", "parent", "limit", "cursor"}


class TaskFilters(Filters):
    project = ProjectFilter()
    status = django_filters.ChoiceFilter(choices=TaskStatus.choices)
    assignee = django_filters.CharFilter(method="with_role")
    commissioner = django_filters.CharFilter(method="commissioned_by", help_text="An address, or `human`.")
    holder = django_filters.CharFilter(method="held_by")
    parent = RefFilter(kind=Kind.TASK, method="steps_of", help_text="Only the steps of this task.")
    ready = FlagFilter(method="with_flag")
    overdue = FlagFilter(method="with_flag")
    q = WordsFilter(*TEXT_FIELDS)

    def filter_queryset(self, queryset: Tasks) -> Tasks:
        # Whether a card matches would give away what the card leaves out.
        if any(value not in (None, "") for name, value in self.form.cleaned_data.items() if name not in _ON_A_CARD):
            queryset = queryset.filter(seen_whole_by(self.actor))
        filtered: Tasks = super().filter_queryset(queryset)
        return filtered

    def with_role(self, tasks: Tasks, name: str, address: str) -> Tasks:
        return tasks.filter(**{name: resolve_role(self.actor, address, archived_too=True)})

    def commissioned_by(self, tasks: Tasks, name: str, address: str) -> Tasks:
        return tasks.filter(commissioner=None) if means_human(address) else self.with_role(tasks, name, address)

    def held_by(self, tasks: Tasks, name: str, address: str) -> Tasks:
        return self.with_role(tasks, "worker", address).filter(status=TaskStatus.IN_PROGRESS)

    def steps_of(self, tasks: Tasks, name: str, task_id: int) -> Tasks:
        return tasks.filter(known_as_a_step_of(self.actor, task_id))

    def with_flag(self, tasks: Tasks, name: str, wanted: bool) -> Tasks:
        condition: Q = ready() if name == "ready" else overdue()
        return tasks.filter(condition if wanted else ~condition)
