"""What was spent today, and whether that has reached a limit. A day is UTC's."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone

from portal.models import Project, Role
from runs.models import Run

# Each limit's field, with the figure that it limits.
LIMITS = {"max_runs_per_day": "runs", "max_tokens_per_day": "tokens", "max_usd_per_day": "usd"}


@dataclass(frozen=True)
class Spending:
    """`tokens` and `usd` add up what was reported, and are None if nothing was."""

    runs: int = 0
    tokens: int | None = None
    usd: Decimal | None = None
    # How many of the runs reported no cost, and how many no tokens.
    unpriced: int = 0
    uncounted: int = 0


def sums() -> dict[str, Any]:
    """For `aggregate` or `annotate` on runs: `Spending`'s fields, each after `spent_`."""
    counts = {"spent_runs": Count("pk"), "spent_unpriced": Count("pk", filter=Q(usd=None))}
    counts["spent_uncounted"] = Count("pk", filter=Q(tokens=None))
    return counts | {"spent_tokens": Sum("tokens"), "spent_usd": Sum("usd")}


def spending_from(row: dict[str, Any]) -> Spending:
    return Spending(**{name.removeprefix("spent_"): row[name] for name in sums()})


def spending_by(runs: QuerySet[Run], field: str) -> dict[int, Spending]:
    """By the id of their `role` or their `project`."""
    return {row[field]: spending_from(row) for row in runs.values(field).annotate(**sums())}


def day_began() -> datetime:
    return datetime.combine(timezone.now().astimezone(UTC), time.min, UTC)


def day_ends() -> datetime:
    return day_began() + timedelta(days=1)


def spent_today(holder: Role | Project) -> Spending:
    whose = Q(role=holder) if isinstance(holder, Role) else Q(project=holder)
    return spending_from(Run.objects.filter(whose, started_at__gte=day_began()).aggregate(**sums()))


def limit_reached(holder: Role | Project) -> str | None:
    """The name of the first daily limit that allows no further run."""
    is_limited = any(getattr(holder, name) is not None for name in LIMITS)
    return first_limit_reached(holder, spent_today(holder)) if is_limited else None


def first_limit_reached(holder: Role | Project, spent: Spending) -> str | None:
    limits = {name: most for name in LIMITS if (most := getattr(holder, name)) is not None}
    return next((name for name, most in limits.items() if (getattr(spent, LIMITS[name]) or 0) >= most), None)
