"""The page of one entry or candidate, and all that a person does with memory."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from governance.admin.forms import PromoteForm, ToldForm, WriteForm
from governance.admin.offers import may_change, offer_for
from governance.briefing.compose import briefing_for
from governance.models import Memory, MemoryClass, Scope
from governance.places import Place
from governance.selectors import memory as selectors
from governance.selectors.similar import similar_to
from governance.services import review, store, writing
from portal.actors import Actor
from portal.admin.actions import Done, action, actor_of, page
from portal.admin.base import PortalAdmin
from portal.admin.lists import Filter, project_filter

_CLASSES = [choice for choice in MemoryClass.choices if choice[0] != MemoryClass.CANDIDATES]


@admin.register(Memory)
class MemoryAdmin(PortalAdmin):
    list_template = "governance/list.html"
    row_template = "governance/row.html"
    detail_template = "governance/memory.html"
    filters = [
        Filter("memory_class", _("Any class"), _CLASSES),
        Filter("scope", _("Any scope"), Scope.choices),
        project_filter("project"),
    ]
    search_fields = ["text", "key"]

    def visible(self, actor: Actor) -> QuerySet[Memory]:
        return selectors.with_provenance(selectors.in_force_for(actor))

    def rows_to_list(self, request: HttpRequest, *, narrowed: bool = True) -> QuerySet[Memory]:
        """`get_queryset` only widens `visible`, so checking each row against it would be wasted."""
        return self.visible(actor_of(request))

    def get_queryset(self, request: HttpRequest) -> QuerySet[Memory]:
        """Candidates and past entries have lists of their own, and share this page and its actions."""
        return selectors.with_provenance(selectors.memory_visible_to(actor_of(request)))

    def prepare(self, actor: Actor, rows: list[Memory]) -> None:
        selectors.load_lookalikes(rows)

    def detail(self, actor: Actor, item: Memory) -> dict[str, Any]:
        selectors.with_its_past(actor, item)
        compared = store.is_compared(item) and (item.is_open or item.is_in_force)
        near = [one.pk for one in similar_to(item.text, Place.of(item).in_view, but=[item.pk])] if compared else []
        visible = selectors.with_provenance(selectors.memory_visible_to(actor))
        offer = offer_for(actor, item)
        return {
            "title": f"{item.get_memory_class_display()} {item.ref}",
            "offer": offer,
            "rivals": review.at_stake(item) if offer else [],
            "may_retire": item.is_in_force and may_change(actor, item),
            "similar": sorted(visible.filter(pk__in=near), key=lambda one: near.index(one.pk)),
            "successor": visible.filter(pk__in=[item.promoted_to_id or 0, item.superseded_by_id or 0]).first(),
            "replace_url": self._replace_url(item) if item.slot and item.key and may_change(actor, item) else "",
        }

    @action("<int:pk>/promote/", form=PromoteForm)
    def promote(self, actor: Actor, item: Memory, **choices: Any) -> Done:
        entry = review.promote(actor=actor, memory_id=item.pk, **choices)
        said = {"origin": item.ref, "ref": entry.ref, "class": entry.get_memory_class_display()}
        return Done(_("Promoted %(origin)s. %(class)s %(ref)s is in force.") % said, self.url("change", entry.pk))

    @action("<int:pk>/keep/")
    def keep(self, actor: Actor, item: Memory) -> Done:
        review.keep_collecting(actor=actor, memory_id=item.pk)
        return Done(_("Kept %(ref)s. It comes up for review again in 7 days.") % {"ref": item.ref}, _queue_url())

    @action("<int:pk>/discard/")
    def discard(self, actor: Actor, item: Memory) -> Done:
        review.discard(actor=actor, memory_id=item.pk)
        return Done(_("Discarded %(ref)s. Repeating it will not bring it back.") % {"ref": item.ref}, _queue_url())

    @action("<int:pk>/retire/")
    def retire(self, actor: Actor, item: Memory) -> str:
        review.retire(actor=actor, memory_id=item.pk)
        return _("Retired %(ref)s. Agents are no longer told it.") % {"ref": item.ref}

    @page("write/")
    def write(self, request: HttpRequest) -> HttpResponseBase:
        actor = actor_of(request)
        form = WriteForm(request.POST or None, actor=actor, initial=request.GET.dict())

        def save() -> Done:
            verdict = writing.remember(actor=actor, **form.note)
            said = _("Saved as %(ref)s.") if verdict.is_new else _("The portal already has this, as %(ref)s.")
            return Done(said % {"ref": verdict.memory.ref}, self.url("change", verdict.memory.pk))

        return self.form_page(
            request, form, save, title=_("Write to memory"), submit=_("Save"), cancel=self.url("changelist")
        )

    @page("told/")
    def told(self, request: HttpRequest) -> HttpResponseBase:
        actor = actor_of(request)
        form = ToldForm(request.GET.dict(), actor=actor)
        briefing = briefing_for(actor=actor, **form.cleaned_data) if form.is_valid() else None
        return self.render(
            request, "governance/told.html", title=_("What this role is told"), form=form, briefing=briefing
        )

    def _replace_url(self, item: Memory) -> str:
        audience = f"{Scope.ROLE}:{item.role}" if item.role else f"{item.scope}:{item.project or ''}"
        return (
            f"{self.url('write')}?{urlencode({'type': WriteForm.kind_of(item), 'audience': audience, 'key': item.key})}"
        )


def _queue_url() -> str:
    return reverse("admin:governance_candidate_changelist")
