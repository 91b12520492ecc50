"""The base of every model's pages."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from inspect import getattr_static
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME, ActionForm
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import PAGE_VAR
from django.core import checks
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from unfold.admin import ModelAdmin

from portal import limits
from portal.actors import Actor
from portal.admin import registry, searching
from portal.admin.actions import Done, Route, actor_of, go_on, tell_of_files
from portal.admin.changelist import CappedPaginator, ScopedChangeList
from portal.admin.forms import EditForm, add_refusal
from portal.admin.lists import PAGE, Filter, ListForm
from portal.admin.repeats import act_once, repeat_of_a_removal
from portal.db.transactions import write_transaction
from portal.errors import Invalid, NotFound, Refusal
from portal.selectors.book import projects_visible_to
from portal.selectors.matches import found_in

_PROJECTS_READ_APART = 20
_LAST_PAGE = 100_000
_CHANGELIST_OPTIONS = ("list_display", "list_filter", "actions", "ordering")
# These belong to Django's own forms, which write without a service, or read every row.
_UNUSED_OPTIONS = ("fields", "fieldsets", "exclude", "readonly_fields", "inlines", "list_editable", "date_hierarchy")


class PortalAdmin(ModelAdmin):
    """Shows what `visible` gives and changes nothing by itself: it has none of Django's add, edit and delete pages.

    Owning a project is what counts, not Django's model permissions. Add URLs with `actions.page` and `actions.action`.

    The list, at `admin:<app>_<model>_changelist`, is Django's changelist if you declare `list_display`, `list_filter`,
    `actions` or `ordering`. With `row_template` alone it goes newest first and pages by id, which suits a large table.
    """

    list_per_page = PAGE
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    preserve_filters = False
    action_form = ActionForm

    # The inside of one row, which gets `item`. The Search page uses it, and so does a list without `list_display`.
    row_template = ""
    list_template = "portal/list.html"
    filters: Sequence[Filter] = ()
    search_fields: Sequence[str] = ()
    on_search_page = True
    # The rows that a search shows last.
    notices: Q | None = None
    # For a large table whose rows belong to either of two projects: the two fields, each indexed with the id.
    project_fields: Sequence[str] = ()
    # With `detail_template`, which gets `item`, each object has a page at `admin:<app>_<model>_change`.
    detail_template = ""

    def visible(self, actor: Actor) -> QuerySet:
        """All that this person may see, from a selector. Every list, search, page and action starts here."""
        raise NotImplementedError

    def overview(self, actor: Actor) -> QuerySet:
        """What the list shows until it is filtered or searched."""
        return self.visible(actor)

    def prepare(self, actor: Actor, rows: list[Any]) -> None:
        """Load in bulk what `row_template` needs."""

    def detail(self, actor: Actor, item: Any) -> dict[str, Any]:
        """More context for `detail_template`."""
        return {}

    def search(self, rows: QuerySet, words: str) -> QuerySet:
        return found_in(rows, words, *self.searched, role=None)

    def to_search(self, rows: QuerySet) -> QuerySet:
        """Of these rows, those that a search may give."""
        return rows

    @property
    def searched(self) -> list[str]:
        return [field.lstrip("^=@") for field in self.search_fields]

    @property
    def searches_by_words(self) -> bool:
        """A list with a `search` of its own has no nearest rows and no places that matched."""
        return bool(self.search_fields) and not self._declares("search")

    @property
    def list_title(self) -> str:
        return str(capfirst(self.opts.verbose_name_plural))

    def url(self, name: str, *args: Any) -> str:
        return reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_{name}", args=args)

    def render(self, request: HttpRequest, template: str, **context: Any) -> TemplateResponse:
        """The template extends portal/page.html. Give it a `title`."""
        return TemplateResponse(request, template, self.admin_site.each_context(request) | context)

    def form_page(
        self,
        request: HttpRequest,
        form: forms.BaseForm,
        save: Callable[[], str | Done | HttpResponseBase],
        *,
        template: str = "portal/form.html",
        adds: bool = True,
        **context: Any,
    ) -> HttpResponseBase:
        """A page that is one form, built with `request.POST or None`. Give it a `title`, `submit`, and maybe `intro`.

        `save` calls the service. A refusal shows beside its field, and the form stays as it was typed. Sent twice, it
        acts once. Say `adds=False` if doing it again would make no second of anything, as with an `EditForm`.
        """

        def act() -> HttpResponseBase:
            result = save()
            if isinstance(result, HttpResponseBase):
                return result
            return go_on(request, result, otherwise=reverse("admin:index"))

        if form.is_valid():
            try:
                return act_once(request, form, act, adds=adds and not isinstance(form, EditForm))
            except Refusal as refusal:
                add_refusal(form, refusal)
        tell_of_files(request)
        return self.render(request, template, form=form, **context)

    def list_page(self, request: HttpRequest) -> HttpResponseBase:
        if self._uses_changelist():
            return self.changelist_view(request)
        actor, size = actor_of(request), self.list_per_page
        form = ListForm(request.GET, actor, self.filters)
        rows, nearest, words = [], [], ""
        if form.is_valid():
            try:
                start = form.filtered(self.rows_to_list(request, narrowed=bool(set(form.changed_data) - {"before"})))
                found, repeats = self.get_search_results(request, start, form.cleaned_data["q"])
                found, words = found.distinct() if repeats else found, form.cleaned_data["q"]
                rows = self._page(request, found, form)
            except Refusal as refusal:
                add_refusal(form, refusal)
        if words and not rows and not form.cleaned_data["before"]:
            if url := searching.page_named_by(words):
                return HttpResponseRedirect(url)
            nearest = searching.nearest(self, actor, start, words)
        older, rows = rows[size - 1].pk if len(rows) > size else None, rows[:size]
        self.prepare(actor, rows)
        searching.show_places(self, rows, words)
        context = {"rows": rows, "older": older, "nearest": [("", self.row_template, nearest)] if nearest else []}
        return self.render(request, self.list_template, title=self.list_title, pages=self, form=form, **context)

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponseBase:
        def stock() -> HttpResponseBase:
            # Not Unfold's, which keeps the request on this object, where every thread would share it.
            return admin.ModelAdmin.changelist_view(self, request, extra_context)

        try:
            response = act_once(request, forms.Form(), stock, adds=False) if "action" in request.POST else stock()
        except Refusal as refusal:
            if request.method == "GET" and not request.GET:
                raise
            messages.error(request, refusal.detail)
            return HttpResponseRedirect(request.path if request.method == "GET" else request.get_full_path())
        if isinstance(response, TemplateResponse) and response.context_data and "cl" in response.context_data:
            response.template_name = self.change_list_template or self.list_template
            response.context_data |= response.context_data["cl"].template_context(request) | (extra_context or {})
        return response

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ScopedChangeList]:
        return ScopedChangeList

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        with suppress(IncorrectLookupParameters):
            if "%00" not in request.GET.urlencode():  # PostgreSQL takes no NUL.
                return super().get_changelist_instance(request)
        raise Invalid(_("This list has no such page or filter. Here is its first page."))

    def get_paginator(self, request: HttpRequest, queryset: QuerySet, per_page: int, *args: Any) -> CappedPaginator:
        """Counts only far enough to know whether another page follows, and whether "show all" is allowed."""
        page = 1
        with suppress(ValueError):
            page = min(int(request.GET.get(PAGE_VAR, 1)), _LAST_PAGE)
        return CappedPaginator(queryset, per_page, most=max(page * per_page, self.list_max_show_all) + 1)

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        return self.search(self.to_search(queryset), search_term), False

    @write_transaction
    def response_action(self, request: HttpRequest, queryset: QuerySet) -> Any:
        """A refusal for one of the ticked rows undoes the action for all."""
        return super().response_action(request, queryset)

    def action_checkbox(self, obj: Any) -> str:
        # The form is named, and not around the rows, since a row may hold a form of its own.
        box = forms.CheckboxInput({"form": "changelist-form", "aria-label": str(obj)}, lambda value: False)
        return box.render(ACTION_CHECKBOX_NAME, str(obj.pk))

    def rows_to_list(self, request: HttpRequest, *, narrowed: bool = True) -> QuerySet:
        """A `get_queryset` of your own narrows lists and searches, but never widens them beyond `visible`."""
        if not self._declares("visible"):
            return self.get_queryset(request)
        rows = (self.visible if narrowed else self.overview)(actor_of(request))
        return self.get_queryset(request).filter(pk__in=rows.values("pk")) if self._declares("get_queryset") else rows

    def detail_page(self, request: HttpRequest, item: Any) -> HttpResponseBase:
        actor = actor_of(request)
        sections = [(one.template, one.load(actor, item)) for one in registry.sections if one.model is self.model]
        warnings = [
            (one.template, one.load(actor, item)) for one in registry.archive_warnings if one.model is self.model
        ]
        context = {"title": str(item), "item": item, "sections": sections, "archive_warnings": warnings} | self.detail(
            actor, item
        )
        return self.render(request, self.detail_template, **context)

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return self.visible(actor_of(request))

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission

    def get_urls(self) -> list[URLPattern]:
        cls = type(self)
        routes = {name: route for name in dir(cls) if isinstance(route := getattr(cls, name), Route)}
        if self.row_template or self._uses_changelist():
            routes.setdefault("changelist", Route("", cls.list_page))
        if self.detail_template:
            routes.setdefault("change", Route("<int:pk>/", cls.detail_page))
        prefix = f"{self.opts.app_label}_{self.opts.model_name}"
        return [path(route.pattern, self._serve(route), name=f"{prefix}_{name}") for name, route in routes.items()]

    def check(self, **kwargs: Any) -> list[checks.CheckMessage]:
        hint = "Show an object with `detail_template`, and change it with `form_page` or `@action`."
        found: list[checks.CheckMessage] = super().check(**kwargs)
        return found + [
            checks.Warning(f"`{name}` has no effect on a PortalAdmin.", hint, obj=type(self), id="portal.W001")
            for name in _UNUSED_OPTIONS
            if self._declares(name)
        ]

    def _declares(self, name: str) -> bool:
        return getattr_static(self, name) is not getattr_static(PortalAdmin, name)

    def _uses_changelist(self) -> bool:
        return any(self._declares(name) or self._declares(f"get_{name}") for name in _CHANGELIST_OPTIONS)

    def _page(self, request: HttpRequest, found: QuerySet, form: ListForm) -> list[Any]:
        """With one row more, if there is one. A search pages through what someone wrote, then through the notices."""
        before, project = form.cleaned_data["before"], form.cleaned_data.get("project")
        older = found.filter(pk__lt=before) if before else found
        if not (self.notices and form.cleaned_data["q"]):
            return self._newest(request, older, project)
        if before and found.filter(self.notices, pk=before).exists():
            return self._newest(request, older.filter(self.notices), project)
        written = self._newest(request, older.exclude(self.notices), project)
        if len(written) > self.list_per_page:
            return written
        return written + self._newest(request, found.filter(self.notices), project)

    def _newest(self, request: HttpRequest, rows: QuerySet, project: str | None) -> list[Any]:
        """To page through several projects the database would sort all their rows, so take the newest of each first."""
        actor, rows, most = actor_of(request), rows.order_by("-pk"), self.list_per_page + 1
        if self.project_fields and (project or not actor.require_person().is_superuser):
            owned = projects_visible_to(actor).values_list("pk", flat=True)[: _PROJECTS_READ_APART + 1]
            projects = [int(project)] if project else list(owned)
            if len(projects) <= _PROJECTS_READ_APART:
                tops = [rows.filter(Q((field, pk)))[:most] for field in self.project_fields for pk in projects]
                # A union, since PostgreSQL answers an OR of subqueries by reading the whole table.
                ids = self.model.objects.order_by().values_list("pk", flat=True)
                newest = ids.none().union(*(ids.filter(pk__in=top.values("pk")) for top in tops))
                rows = self.rows_to_list(request).filter(pk__in=list(newest))
        return list(rows.order_by("-pk")[:most])

    def _serve(self, route: Route) -> Any:
        def view(request: HttpRequest, pk: int | None = None, **parts: Any) -> HttpResponseBase:
            if not self.has_view_permission(request):
                raise Http404
            subject = [] if pk is None else list(self.get_queryset(request).filter(pk=min(pk, limits.ID)))
            if pk is not None and not subject:
                if request.method == "POST" and (repeat := repeat_of_a_removal(request)):
                    return repeat
                raise Http404
            try:
                return route.view(self, request, *subject[:1], **parts)
            except NotFound:
                raise Http404 from None

        vars(view).update(vars(route.view))  # Such as the limit that `takes_body` set.
        view.model_admin = self  # type: ignore[attr-defined]
        return self.admin_site.admin_view(view)
