from collections.abc import Iterator

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from portal.selectors.digest import Line, Period, Topic
from runs.dollars import in_dollars
from runs.models import Run
from runs.selectors.budgets import spending_from, sums


def spending(period: Period) -> Iterator[Line]:
    """A run counts when it ends, since only then is its cost whole."""
    spent = spending_from(period.rows(Run.objects.all(), "project", at="ended_at").aggregate(**sums()))
    if not spent.runs:
        return
    if spent.usd is None:
        text = ngettext("%(count)d run of unknown cost", "%(count)d runs of unknown cost", spent.runs)
    else:
        text = ngettext("%(amount)s in %(count)d run", "%(amount)s in %(count)d runs", spent.runs)
    amount = in_dollars(spent.usd or 0)
    amount = _("at least %(amount)s") % {"amount": amount} if spent.unpriced else amount
    yield Line(Topic.SPENT, text % {"amount": amount, "count": spent.runs}, period.link("/admin/runs/run/"))
