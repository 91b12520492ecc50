"""Django's changelist, kept to what the person may see and spared a count of every row."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.contrib.admin import AllValuesFieldListFilter, RelatedFieldListFilter, RelatedOnlyFieldListFilter
from django.contrib.admin.templatetags.admin_list import result_headers, results
from django.contrib.admin.views.main import ChangeList
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from portal.admin.actions import actor_of
from portal.admin.lists import ListForm

if TYPE_CHECKING:
    from portal.admin.base import PortalAdmin


class CappedPaginator(Paginator):
    """Stops counting at `most` rows."""

    def __init__(self, rows: QuerySet, per_page: int, *, most: int) -> None:
        super().__init__(rows, per_page)
        self._counted = rows.order_by().values("pk")[:most]

    @cached_property
    def count(self) -> int:
        return self._counted.count()


class ScopedChangeList(ChangeList):
    model_admin: "PortalAdmin"

    def get_filters(self, request: HttpRequest) -> Any:
        specs, has_filters, _undeclared, may_have_duplicates, is_filtered = super().get_filters(request)
        visible = self.model_admin.rows_to_list(request)
        for spec in specs:
            if isinstance(spec, RelatedOnlyFieldListFilter):
                continue
            # Django would offer the values of every project's rows.
            if isinstance(spec, RelatedFieldListFilter | AllValuesFieldListFilter):
                values = visible.order_by(spec.field_path).values_list(spec.field_path, flat=True).distinct()
                if isinstance(spec, RelatedFieldListFilter):
                    seen = set(values)
                    spec.lookup_choices = [choice for choice in spec.lookup_choices if choice[0] in seen]
                else:
                    spec.lookup_choices = values
        # Django would filter by any column named in the address, so `?password__startswith=` could spell out a hash.
        return specs, has_filters, {}, may_have_duplicates, is_filtered

    def get_queryset(self, request: HttpRequest, exclude_parameters: list[str | None] | None = None) -> QuerySet:
        self.form = ListForm(request.GET, actor_of(request), self.model_admin.filters)
        self.is_narrowed = bool(self.query or any(map(any, self.get_filters_params().values())))
        rows = self.model_admin.rows_to_list(request, narrowed=self.is_narrowed)
        self.root_queryset = self.form.narrow(rows) if self.form.is_valid() else rows.none()
        return super().get_queryset(request, exclude_parameters)

    def template_context(self, request: HttpRequest) -> dict[str, Any]:
        """What portal/list.html needs."""
        pages, rows = self.model_admin, list(self.result_list)
        pages.prepare(actor_of(request), rows)
        has_columns = list(pages.get_list_display(request)) != ["__str__"] or not pages.row_template
        return {
            "title": pages.list_title,
            "pages": pages,
            "form": self.form,
            "rows": rows,
            "table": self._table() if has_columns else None,
            "menus": [(spec.title, list(spec.choices(self))) for spec in self.filter_specs],
            "kept": [(name, value) for name, value in self.params.items() if name not in self.form.fields],
            "actions": pages.get_action_choices(request)[1:],
            "previous_page": self.page_num - 1 if self.multi_page else None,
            "next_page": self.page_num + 1 if self.result_count > self.page_num * self.list_per_page else None,
        }

    def _table(self) -> dict[str, Any]:
        headers: list[dict[str, Any]] = list(result_headers(self))
        if self.list_display[0] == "action_checkbox":
            headers[0] = {"text": ""}
        labels = [header["text"] for header in headers]
        return {"headers": headers, "rows": [list(map(_labelled, labels, cells)) for cells in results(self)]}


def _labelled(label: str, cell: str) -> SafeString:
    """A phone has no room for a row of headings, so each cell carries its own. Django has escaped `cell`."""
    tag, rest = cell.split(" ", 1)
    return format_html('{} data-label="{}" {}', mark_safe(tag), label, mark_safe(rest))
