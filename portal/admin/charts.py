"""Figures laid out for portal/bars.html and for the map of letters."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.utils.formats import number_format

from portal.admin.periods import Window

MOST_PARTIES = 10
_THINNEST_PX, _THICKEST_PX = 2, 18


def in_figures(number: float) -> str:
    return number_format(number, force_grouping=True)


class Bar(NamedTuple):
    label: str
    # For each series: its name, its value in words, and its height in percent.
    parts: list[tuple[str, str, str]]


@dataclass(frozen=True)
class Bars:
    is_hourly: bool
    series: list[str]
    bars: list[Bar]
    top: str
    ticks: list[str]


def bars(window: Window, series: Mapping[str, Sequence[float]], say: Callable[[float], str] = in_figures) -> Bars:
    """One stacked bar for each hour or day."""
    stacks = list(zip(*series.values(), strict=True))
    top = max(map(sum, stacks))

    def part(name: str, value: float) -> tuple[str, str, str]:
        return (name, say(value), f"{100 * value / top:.2f}") if value else (name, "", "")

    labels = window.labels
    return Bars(
        is_hourly=window.is_hourly,
        series=list(series),
        bars=[Bar(label, list(map(part, series, stack))) for label, stack in zip(labels, stacks, strict=True)],
        top=say(top) if top else "",
        ticks=[labels[0], labels[len(labels) // 2], labels[-1]],
    )


class Line(NamedTuple):
    sender: Any
    recipient: Any
    total: int
    # Rows, counted from 0.
    start: int
    end: int
    width: int


@dataclass(frozen=True)
class Flows:
    senders: list[tuple[Any, int]]
    recipients: list[tuple[Any, int]]
    lines: list[Line]

    @property
    def rows(self) -> int:
        return max(len(self.senders), len(self.recipients))


def flows(counts: Mapping[tuple[Hashable, Hashable], int], *, others: Hashable) -> Flows:
    """Senders on one side and recipients on the other, the busiest first. The quietest are merged into `others`."""
    sent, received = _busiest(counts, 0, others), _busiest(counts, 1, others)
    pairs: Counter[tuple[Hashable, Hashable]] = Counter()
    for (sender, recipient), count in counts.items():
        pairs[sender if sender in sent else others, recipient if recipient in received else others] += count
    most = max(pairs.values(), default=0)
    lines = [
        Line(*pair, count, [*sent].index(pair[0]), [*received].index(pair[1]), _width(count / most))
        for pair, count in pairs.most_common()
    ]
    return Flows(list(sent.items()), list(received.items()), lines)


def _busiest(counts: Mapping[tuple[Hashable, Hashable], int], side: int, others: Hashable) -> dict[Hashable, int]:
    totals: Counter[Hashable] = Counter()
    for pair, count in counts.items():
        totals[pair[side]] += count
    if len(totals) <= MOST_PARTIES:
        return dict(totals.most_common())
    named = dict(totals.most_common(MOST_PARTIES - 1))
    return named | {others: totals.total() - sum(named.values())}


def _width(share: float) -> int:
    return max(round(share * _THICKEST_PX), _THINNEST_PX)
