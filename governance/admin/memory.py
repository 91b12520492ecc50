"""The page of one entry or candidate, and all that a person does with memory."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from governance.admin.forms import KeepForm, PromoteForm, ReplaceForm, RetireForm, SettleForm, ToldForm, WriteForm
from governance.admin.offers import may_change, offer_for
from governance.briefing.compose import briefing_for
from governance.models import Memory, MemoryClass, Scope
from governance.places import Place
from governance.selectors import memory as selectors
from governance.selectors.conflicts import conflicts_of, load_rivals
from governance.selectors.similar import similar_to
from governance.selectors.taken_away import copies_of, load_taken_before
from governance.services import erasing, retiring, review, store, writing
from portal.actors import Actor
from portal.admin.actions import Done, action, actor_of, page
from portal.admin.base import PortalAdmin
from portal.admin.lists import Filter, project_filter
from portal.refs import Kind, listed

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
        item.rivals, item.taken_before = [], None
        if offer:
            load_rivals([item])
        if item.is_open:
            load_taken_before([item])
        changeable, copies = may_change(actor, item), copies_of(actor, item)
        return {
            "title": f"{item.get_memory_class_display()} {item.ref}",
            "offer": offer,
            "may_change": changeable,
            "may_replace": changeable and review.is_replaceable(item),
            "may_restore": changeable and not retiring.why_not_restorable(item),
            "copies": copies if item.is_in_force or (item.taken_away and not item.is_open) else [],
            "conflicts": conflicts_of(actor, item),
            "similar": sorted(visible.filter(pk__in=near), key=lambda one: near.index(one.pk)),
            "successor": visible.filter(pk__in=[item.promoted_to_id or 0, item.superseded_by_id or 0]).first(),
        }

    @action("<int:pk>/promote/", form=PromoteForm)
    def promote(self, actor: Actor, item: Memory, replaces: int | None, **choices: Any) -> Done:
        if replaces:  # Its button shares a form with the choices of an ordinary promotion.
            choices |= {"to": "", "scope": ""}
        entry = review.promote(actor=actor, memory_id=item.pk, replaces=replaces, **choices)
        if replaces:
            return self._replaced(actor, replaces, entry)
        said = _("Promoted %(origin)s. %(class)s %(ref)s is in force.")
        return self._in_force(actor, entry, said % {"origin": item, "ref": entry, "class": _class_of(entry)})

    @action("<int:pk>/keep/", form=KeepForm)
    def keep(self, actor: Actor, item: Memory, text: str) -> Done:
        review.keep_collecting(actor=actor, memory_id=item.pk, text=text)
        return Done(_("Kept %(ref)s. It comes up for review again in 7 days.") % {"ref": item.ref}, _queue_url())

    @action("<int:pk>/discard/")
    def discard(self, actor: Actor, item: Memory) -> Done:
        ended = review.discard(actor=actor, memory_id=item.pk)
        if ended.copies:
            return self._still_told(ended, _("Discarded %(ref)s.") % {"ref": item.ref})
        return Done(_("Discarded %(ref)s. Repeating it will not bring it back.") % {"ref": item.ref}, _queue_url())

    @action("<int:pk>/retire/", form=RetireForm)
    def retire(self, actor: Actor, item: Memory, copies: list[int]) -> str | Done:
        ended = retiring.retire(actor=actor, memory_id=item.pk, copies=copies)
        retired = [item.pk, *copies] if item.is_in_force or not copies else copies
        return self._retired(ended, [Kind.MEMORY.ref(pk) for pk in retired])

    @action("<int:pk>/restore/")
    def restore(self, actor: Actor, item: Memory) -> Done:
        back = retiring.restore(actor=actor, memory_id=item.pk)
        if back.is_candidate:
            said = _("Restored %(ref)s. It is up for review again.")
        else:
            said = _("Restored %(ref)s. Agents are told it again.")
        return self._in_force(actor, back, said % {"ref": back.ref})

    @action("<int:pk>/settle/", form=SettleForm)
    def settle(self, actor: Actor, item: Memory, other: int, keep_both: bool) -> str | Done:
        second = retiring.settle(actor=actor, memory_id=item.pk, other=other, keep_both=keep_both)
        if keep_both:
            return _("Kept both %(ref)s and %(other)s.") % {"ref": item.ref, "other": second.ref}
        return self._retired(second, [second.ref])

    @page("<int:pk>/replace/")
    def replace(self, request: HttpRequest, item: Memory) -> HttpResponseBase:
        actor = actor_of(request)
        form = ReplaceForm(request.POST or None, initial={"text": item.text})

        def save() -> Done:
            return self._replaced(actor, item.pk, review.replace(actor=actor, memory_id=item.pk, **form.cleaned_data))

        title = _("Replace %(ref)s") % {"ref": item.ref}
        return self.form_page(request, form, save, template="governance/replace.html", title=title, item=item)

    @page("<int:pk>/erase/")
    def erase(self, request: HttpRequest, item: Memory) -> HttpResponseBase:
        actor = actor_of(request)

        def save() -> Done:
            erasing.erase(actor=actor, memory_id=item.pk, sweep=erasing.search_for(actor=actor, memory_id=item.pk))
            said = _("Erased %(ref)s. Backups and pulled files still hold the text, so change the secret too.")
            return Done(said % {"ref": item.ref}, self.url("change", item.pk))

        return self.form_page(
            request,
            forms.Form(request.POST if request.method == "POST" else None),
            save,
            template="governance/erase.html",
            adds=False,
            title=_("Erase %(ref)s") % {"ref": item.ref},
            item=item,
            reached=erasing.reach_of(actor, item).rows,
        )

    @page("write/")
    def write(self, request: HttpRequest) -> HttpResponseBase:
        actor = actor_of(request)
        form = WriteForm(request.POST or None, actor=actor, initial=request.GET.dict())

        def save() -> Done:
            verdict = writing.remember(actor=actor, **form.note)
            said = _("Saved as %(ref)s.") if verdict.is_new else _("The portal already has this, as %(ref)s.")
            return self._in_force(actor, verdict.memory, said % {"ref": verdict.memory.ref})

        return self.form_page(
            request, form, save, adds=False, title=_("Write to memory"), submit=_("Save"), cancel=self.url("changelist")
        )

    @page("told/")
    def told(self, request: HttpRequest) -> HttpResponseBase:
        actor = actor_of(request)
        form = ToldForm(request.GET.dict(), actor=actor)
        briefing = briefing_for(actor=actor, **form.cleaned_data) if form.is_valid() else None
        return self.render(
            request, "governance/told.html", title=_("What this role is told"), form=form, briefing=briefing
        )

    def _in_force(self, actor: Actor, entry: Memory, said: str) -> Done:
        if pairs := conflicts_of(actor, entry):
            others = listed([(pair.older if pair.newer == entry else pair.newer).ref for pair in pairs])
            said += " " + _("It conflicts with %(refs)s, and agents are told both until you choose.") % {"refs": others}
        return Done(said, self.url("change", entry.pk))

    def _replaced(self, actor: Actor, old_id: int, entry: Memory) -> Done:
        if entry.pk == old_id:
            return Done(_("%(ref)s already says this.") % {"ref": entry.ref}, self.url("change", entry.pk))
        old = selectors.get_memory(actor, old_id)
        said = _("Replaced %(old)s. %(class)s %(ref)s is in force.")
        done = self._in_force(actor, entry, said % {"old": old, "ref": entry, "class": _class_of(entry)})
        old.copies = copies_of(actor, old) if old.taken_away else []
        return self._still_told(old, str(done.message)) if old.copies else done

    def _retired(self, ended: Memory, refs: list[str]) -> str | Done:
        if ended.copies:
            return self._still_told(ended, _("Retired %(ref)s.") % {"ref": listed(refs)})
        return _("Retired %(ref)s. Agents are no longer told it.") % {"ref": listed(refs)}

    def _still_told(self, ended: Memory, said: str) -> Done:
        warning = _("Agents are still told it through %(copies)s, which you can retire on the page of %(ref)s.")
        names = {"copies": listed([copy.ref for copy in ended.copies], 10), "ref": ended.ref}
        return Done(f"{said} {warning % names}", self.url("change", ended.pk))


def _class_of(entry: Memory) -> str:
    return entry.get_memory_class_display()


def _queue_url() -> str:
    return reverse("admin:governance_candidate_changelist")
