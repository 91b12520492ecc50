"""Exchanges that the circuit breaker has stopped. However many letters it holds, a chain is one item."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.db.models import Count, Min, OuterRef, Q, QuerySet, Subquery, Window
from django.db.models.functions import Coalesce, RowNumber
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
_ON_A_CARD = 10


class SettleForm(forms.Form):
    decision = forms.ChoiceField(label=_("Decision"), choices=[("release", _("Release")), ("drop", _("Drop"))])
    up_to = forms.IntegerField(min_value=1, max_value=limits.ID, widget=forms.HiddenInput)


def load_whole(letters: list[Letter]) -> None:
    load_files(letters)
    load_citations(letters)


def first_held(actor: Actor) -> QuerySet[Letter]:
    """The oldest held letter of each chain, with the number held."""
    held = selectors.letters_visible_to(actor).filter(status=LetterStatus.HELD)
    same = held.filter(chain_root=OuterRef("chain_root")).values("chain_root")
    firsts = held.values("chain_root").annotate(first=Min("pk")).values("first")
    return selectors.with_parties(Letter.objects.filter(pk__in=firsts)).annotate(
        held_count=Subquery(same.annotate(count=Count(Coalesce("first_copy", "pk"), distinct=True)).values("count")),
    )


def load_held(actor: Actor, firsts: list[Letter]) -> None:
    """Give each card the letters that its buttons act on, and the id of the last."""
    if not firsts:
        return
    held = selectors.letters_visible_to(actor).filter(
        status=LetterStatus.HELD, chain_root__in=[first.chain for first in firsts]
    )
    placed = each_once(held).annotate(place=Window(RowNumber(), partition_by="chain_root", order_by="pk"))
    letters = list(selectors.with_parties(placed).filter(Q(place__lte=_ON_A_CARD)).order_by("pk"))
    load_whole(letters)
    load_copies(actor, letters)
    for first in firsts:
        shown = [letter for letter in letters if letter.chain == first.chain]
        vars(first).update(held=shown, last_held=_last_id(shown))


def _last_id(letters: list[Letter]) -> int:
    return max((copy.pk for letter in letters for copy in letter.each_copy), default=0)


def with_pauses(said: str, letters: Iterable[Letter]) -> str:
    """Adds which recipients will not read these for now."""
    paused = dict.fromkeys(one.to_address for one in letters if one.recipient and one.recipient.pause)
    note = _("Paused, and will not read it until you resume: %(roles)s.")
    return f"{said} {note % {'roles': ', '.join(paused)}}" if paused else said


class ChainPages(PortalAdmin):
    @page("<int:pk>/chain/")
    def chain(self, request: HttpRequest, item: Letter) -> HttpResponseBase:
        actor = actor_of(request)
        held = list(each_once(selectors.held_with(actor, item))[:_SHOWN])
        last = held[0] if held else item
        before = [one for one in selectors.chain_to(actor, last, most=_SHOWN) if one not in held]
        load_whole([*before, *held])
        load_copies(actor, [*before, *held])
        context: dict[str, Any] = {"item": last, "before": before, "held": held, "up_to": _last_id(held)}
        # A chain may be longer than the page, or pass through someone else's project.
        first = [*before, *held][0]
        context["partial"] = last.chain not in (first.pk, first.first_copy)
        return self.render(request, "messaging/chain.html", title=_("A chain of letters"), **context)

    @action("<int:pk>/chain/settle/", form=SettleForm)
    def settle(self, actor: Actor, item: Letter, decision: str, up_to: int) -> Done:
        release = decision == "release"
        letters = breaker.settle_chain(actor=actor, letter_id=item.pk, up_to=up_to, let_through=release)
        count = len(letters)
        archived = dict.fromkeys(one.from_address for one in letters if one.sender and not one.sender.is_active)
        if release:
            said = ngettext(
                "Released %(count)s letter. The count starts again.",
                "Released %(count)s letters. The count starts again.",
                count,
            )
        elif archived:
            said = ngettext(
                "Dropped %(count)s letter. Archived, and so not told: %(roles)s.",
                "Dropped %(count)s letters. Archived, and so not told: %(roles)s.",
                count,
            )
        else:
            said = ngettext(
                "Dropped %(count)s letter. Its sender has been told to stop.",
                "Dropped %(count)s letters. Their senders have been told to stop.",
                count,
            )
        said %= {"count": count, "roles": ", ".join(archived)}
        if release:
            load_copies(actor, letters)
            said = with_pauses(said, [copy for letter in letters for copy in letter.each_copy])
        return Done(said, reverse("admin:index"))
