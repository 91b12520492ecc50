"""Exchanges that the circuit breaker has stopped. However many letters it holds, a chain is one item."""

from typing import Any

from django import forms
from django.db.models import Count, Exists, Max, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from messaging.models import Letter, LetterStatus
from messaging.selectors import letters as selectors
from messaging.selectors.citations import load_citations
from messaging.selectors.copies import each_once, load_copies
from messaging.selectors.files import load_files
from messaging.services import breaker
from portal import limits
from portal.actors import Actor
from portal.admin.actions import Done, action, actor_of, page
from portal.admin.base import PortalAdmin

_SHOWN = 50


class SettleForm(forms.Form):
    decision = forms.ChoiceField(label=_("Decision"), choices=[("release", _("Release")), ("drop", _("Drop"))])
    up_to = forms.IntegerField(min_value=1, max_value=limits.ID, widget=forms.HiddenInput)


def load_whole(letters: list[Letter]) -> None:
    load_files(letters)
    load_citations(letters)


def first_held(actor: Actor) -> QuerySet[Letter]:
    """The oldest held letter of each chain, with the number held and the id of the last."""
    held = selectors.letters_visible_to(actor).filter(status=LetterStatus.HELD)
    same = held.filter(chain_root=OuterRef("chain_root")).values("chain_root")
    return selectors.with_parties(held.filter(~Exists(same.filter(pk__lt=OuterRef("pk"))))).annotate(
        held_count=Subquery(same.annotate(count=Count(Coalesce("first_copy", "pk"), distinct=True)).values("count")),
        last_held=Subquery(same.annotate(last=Max("pk")).values("last")),
    )


class ChainPages(PortalAdmin):
    @page("<int:pk>/chain/")
    def chain(self, request: HttpRequest, item: Letter) -> HttpResponseBase:
        actor = actor_of(request)
        held = list(each_once(selectors.held_with(actor, item))[:_SHOWN])
        last = held[0] if held else item
        before = [one for one in selectors.chain_to(actor, last, most=_SHOWN) if one not in held]
        load_whole([*before, *held])
        load_copies(actor, [*before, *held])
        up_to = max((copy.pk for letter in held for copy in letter.each_copy), default=0)
        context: dict[str, Any] = {"item": last, "before": before, "held": held, "up_to": up_to}
        # A chain may be longer than the page, or pass through someone else's project.
        first = [*before, *held][0]
        context["partial"] = last.chain not in (first.pk, first.first_copy)
        return self.render(request, "messaging/chain.html", title=_("A chain of letters"), **context)

    @action("<int:pk>/chain/settle/", form=SettleForm)
    def settle(self, actor: Actor, item: Letter, decision: str, up_to: int) -> Done:
        release = decision == "release"
        count = len(breaker.settle_chain(actor=actor, letter_id=item.pk, up_to=up_to, let_through=release))
        if release:
            said = ngettext(
                "Released %(count)s letter. The count starts again.",
                "Released %(count)s letters. The count starts again.",
                count,
            )
        else:
            said = ngettext(
                "Dropped %(count)s letter. Its sender has been told to stop.",
                "Dropped %(count)s letters. Their senders have been told to stop.",
                count,
            )
        return Done(said % {"count": count}, reverse("admin:index"))
