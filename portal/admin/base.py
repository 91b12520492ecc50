"""The base of every model's pages."""

from collections.abc import Callable, Sequence
from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.text import capfirst
from unfold.admin import ModelAdmin

from portal import limits
from portal.actors import Actor
from portal.admin.actions import Done, Route, actor_of, go_on
from portal.admin.forms import add_refusal
from portal.admin.lists import PAGE, Filter, ListForm
from portal.db.search import matching
from portal.errors import NotFound, Refusal
from portal.selectors.book import projects_visible_to

_PROJECTS_READ_APART = 20


class PortalAdmin(ModelAdmin):
    """Shows what `visible` gives and changes nothing by itself: it has none of Django's add, edit and delete pages.

    Owning a project is what counts, not Django's model permissions. Add URLs with `actions.page` and `actions.action`.
    """

    # With `row_template`, the inside of one row that gets `item`, there is a list at `admin:<app>_<model>_changelist`.
    row_template = ""
    list_template = "portal/list.html"
    filters: Sequence[Filter] = ()
    search_fields: Sequence[str] = ()
    on_search_page = True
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
        return matching(rows, words, *self.search_fields)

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
        **context: Any,
    ) -> HttpResponseBase:
        """A page that is one form, built with `request.POST or None`. Give it a `title`, `submit`, and maybe `intro`.

        `save` calls the service. A refusal shows beside its field, and the form stays as it was typed.
        """
        if form.is_valid():
            try:
                result = save()
            except Refusal as refusal:
                add_refusal(form, refusal)
            else:
                if isinstance(result, HttpResponseBase):
                    return result
                return go_on(request, result, otherwise=reverse("admin:index"))
        return self.render(request, template, form=form, **context)

    def list_page(self, request: HttpRequest) -> HttpResponseBase:
        actor = actor_of(request)
        form = ListForm(request.GET, actor, self.filters)
        rows = []
        if form.is_valid():
            try:
                start = self.visible(actor) if set(form.changed_data) - {"before"} else self.overview(actor)
                found = self.search(form.narrow(start), form.cleaned_data["q"])
                rows = self._newest(actor, found, form.cleaned_data.get("project"))
            except Refusal as refusal:
                add_refusal(form, refusal)
        older, rows = rows[PAGE - 1].pk if len(rows) > PAGE else None, rows[:PAGE]
        self.prepare(actor, rows)
        return self.render(
            request, self.list_template, title=self.list_title, pages=self, form=form, rows=rows, older=older
        )

    def detail_page(self, request: HttpRequest, item: Any) -> HttpResponseBase:
        context = {"title": str(item), "item": item} | self.detail(actor_of(request), item)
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
        if self.row_template:
            routes.setdefault("changelist", Route("", cls.list_page))
        if self.detail_template:
            routes.setdefault("change", Route("<int:pk>/", cls.detail_page))
        prefix = f"{self.opts.app_label}_{self.opts.model_name}"
        return [path(route.pattern, self._serve(route), name=f"{prefix}_{name}") for name, route in routes.items()]

    def _newest(self, actor: Actor, rows: QuerySet, project: str | None) -> list[Any]:
        """To page through several projects the database would sort all their rows, so take the newest of each first."""
        rows = rows.order_by("-pk")
        if self.project_fields and (project or not actor.require_person().is_superuser):
            owned = projects_visible_to(actor).values_list("pk", flat=True)[: _PROJECTS_READ_APART + 1]
            projects = [int(project)] if project else list(owned)
            if len(projects) <= _PROJECTS_READ_APART:
                tops = [rows.filter(Q((field, pk)))[: PAGE + 1] for field in self.project_fields for pk in projects]
                # A union, since PostgreSQL answers an OR of subqueries by reading the whole table.
                ids = self.model.objects.order_by().values_list("pk", flat=True)
                newest = ids.none().union(*(ids.filter(pk__in=top.values("pk")) for top in tops))
                rows = self.visible(actor).filter(pk__in=list(newest))
        return list(rows.order_by("-pk")[: PAGE + 1])

    def _serve(self, route: Route) -> Any:
        def view(request: HttpRequest, pk: int | None = None, **parts: Any) -> HttpResponseBase:
            if not self.has_view_permission(request):
                raise Http404
            subject = [] if pk is None else list(self.get_queryset(request).filter(pk=min(pk, limits.ID)))
            if pk is not None and not subject:
                raise Http404
            try:
                return route.view(self, request, *subject[:1], **parts)
            except NotFound:
                raise Http404 from None

        view.model_admin = self  # type: ignore[attr-defined]
        return self.admin_site.admin_view(view)
