"""What letters and confirmations add to Activity."""

from collections.abc import Hashable
from typing import Any

from django.db.models import Count, QuerySet
from django.utils.translation import gettext as _

from messaging.models import Authority, Letter
from portal.admin import charts
from portal.admin.periods import Window
from portal.models import Role

_OTHERS = "others"


def _written(window: Window) -> QuerySet[Letter]:
    """The portal's own notices are left out: they follow from tasks, and would drown what agents say."""
    return window.rows(Letter.objects.exclude(authority=Authority.SYSTEM), "project", "sender_project")


def letters(window: Window) -> dict[str, Any]:
    by_agents, by_people = window.count(_written(window), "authority", [Authority.PEER, Authority.HUMAN])
    return {
        "total": charts.in_figures(sum(by_agents) + sum(by_people)),
        "chart": charts.bars(window, {_("From agents"): by_agents, _("From people"): by_people}),
    }


def who_writes_to_whom(window: Window) -> dict[str, Any]:
    """A party is a role's address, None for people, or `_OTHERS`."""
    pairs = list(_written(window).values_list("sender", "recipient").annotate(count=Count("pk")).order_by("-count"))
    roles = Role.objects.values_list("pk", "project__address", "name")
    parties: dict[int | None, Hashable] = {pk: f"{project}/{name}" for pk, project, name in roles}
    counts = {(parties.get(sender), parties.get(recipient)): count for sender, recipient, count in pairs}
    return {"flows": charts.flows(counts, others=_OTHERS)}
