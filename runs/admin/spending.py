"""Spending in words, and where it shows outside Team: a role's, a project's and a task's page, and Activity."""

from collections import defaultdict
from typing import Any, NamedTuple

from django.db.models import Case, Sum, When
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from portal import limits
from portal.actors import Actor
from portal.admin import charts
from portal.admin.periods import Window
from portal.models import Project, Role
from portal.selectors.book import projects_visible_to, roles_visible_to
from runs.dollars import in_dollars
from runs.models import Run
from runs.selectors.budgets import LIMITS, Spending, spending_by, spending_from, spent_today, sums
from runs.selectors.runs import runs_visible_to
from tasks.models import Task

_CHARTED_ROLES = 6


class Figure(NamedTuple):
    """One of the three things that are counted, ready for runs/figures.html."""

    label: str
    spent: str
    # Why the sum is only a part, if it is.
    caveat: str
    limit: str
    percent: int
    is_reached: bool


def figures(spent: Spending, holder: Role | Project | None = None) -> dict[str, Figure]:
    """By the name of each one's limit."""
    kinds: dict[str, tuple[str, Any, int]] = {
        "runs": (_("Runs"), charts.in_figures, 0),
        "tokens": (pgettext("of a model", "Tokens"), charts.in_figures, spent.uncounted),
        "usd": (_("Cost"), in_dollars, spent.unpriced),
    }
    found = {}
    for name, kind in LIMITS.items():
        (label, say, unreported), value = kinds[kind], getattr(spent, kind)
        most, caveat = getattr(holder, name, None), ""
        if value is None:
            words = pgettext("a cost", "unknown") if spent.runs else "–"
        elif unreported:
            words = _("at least %(amount)s") % {"amount": say(value)}
            caveat = _("Runs that reported none: %(some)d of %(all)d") % {"some": unreported, "all": spent.runs}
        else:
            words = say(value)
        is_reached = most is not None and (value or 0) >= most
        percent = 100 if is_reached else int(100 * (value or 0) / most) if most else 0
        found[name] = Figure(label, words, caveat, "" if most is None else say(most), percent, is_reached)
    return found


def of_holder(actor: Actor, holder: Role | Project) -> dict[str, Any]:
    return {"figures": figures(spent_today(holder), holder), "kind": holder._meta.model_name}


def of_task(actor: Actor, task: Task) -> dict[str, Any]:
    runs = runs_visible_to(actor).filter(task=task)
    spent = spending_from(runs.aggregate(**sums()))
    newest = runs.order_by("-pk")[: limits.DEFAULT_PAGE]
    return {
        "figures": figures(spent),
        "runs": [(run, None if run.usd is None else in_dollars(run.usd)) for run in newest],
        "more": spent.runs > limits.DEFAULT_PAGE,
    }


def of_period(window: Window) -> dict[str, Any]:
    """A run counts in the hour or day in which it started."""
    projects = projects_visible_to(window.actor)
    projects = projects.filter(pk=window.project) if window.project else projects
    runs = Run.objects.filter(project__in=projects, started_at__gte=window.edges[0], started_at__lt=window.edges[-1])
    spent = spending_by(runs, "role")
    roles = list(roles_visible_to(window.actor).filter(pk__in=spent))
    roles.sort(key=lambda role: (-(spent[role.pk].usd or 0), -(spent[role.pk].tokens or 0), role.address))
    named = roles if len(roles) <= _CHARTED_ROLES else roles[: _CHARTED_ROLES - 1]
    names = {role.pk: role.address if role in named else _("Other roles") for role in roles}

    series: dict[str, dict[str, list[float]]] = defaultdict(
        lambda: {name: [0] * len(window.labels) for name in names.values()}
    )
    step = Case(*(When(started_at__lt=end, then=number) for number, end in enumerate(window.edges[1:])))
    groups = runs.filter(role__in=names).annotate(step=step).values_list("step", "role")
    for number, role_id, usd, tokens in groups.annotate(Sum("usd"), Sum("tokens")):
        series["usd"][names[role_id]][number] += float(usd or 0)
        series["tokens"][names[role_id]][number] += int(tokens or 0)
    if not roles:
        return {}
    total = figures(spending_from(runs.aggregate(**sums())))
    return {
        "charts": [
            (total["max_usd_per_day"], charts.bars(window, series["usd"], in_dollars)),
            (total["max_tokens_per_day"], charts.bars(window, series["tokens"])),
        ],
        "total": total,
        "roles": [(role, min(place, _CHARTED_ROLES - 1), figures(spent[role.pk])) for place, role in enumerate(roles)],
    }
