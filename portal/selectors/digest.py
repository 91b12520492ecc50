"""What was finished, what went wrong and what was spent in a period: for "Needs you", and for the daily digest."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlencode

from django.db.models import Count, Q, QuerySet, TextChoices
from django.utils.translation import pgettext_lazy

from portal import verbs
from portal.actors import Actor
from portal.extensions import ExtensionPoint
from portal.models import Project
from portal.selectors.book import responsible_for
from portal.selectors.events import PROJECT_FIELDS, all_setbacks, unindexed


class Topic(TextChoices):
    FINISHED = "finished", pgettext_lazy("digest", "Finished")
    WENT_WRONG = "went_wrong", pgettext_lazy("digest", "Went wrong")
    SPENT = "spent", pgettext_lazy("digest", "Spent")


@dataclass(frozen=True)
class Line:
    """`text` is the portal's own words, in the active language. `path` is the page that lists what it counts."""

    topic: Topic
    text: str
    path: str


@dataclass(frozen=True)
class Period:
    """A span of time, in one project or in all of a person's."""

    whose: Project | Actor
    start: datetime
    end: datetime

    def rows(self, rows: QuerySet, *project_fields: str, at: str) -> QuerySet:
        """They are found by `at`, which needs an index."""
        if isinstance(self.whose, Project):
            theirs = Q(*((field, self.whose) for field in project_fields), _connector=Q.OR)
        else:
            theirs = responsible_for(self.whose, *project_fields)
        return rows.filter(unindexed(theirs), **{f"{at}__gt": self.start, f"{at}__lte": self.end})

    def link(self, path: str, **filters: str) -> str:
        """The path is spelled out because the worker has no admin to ask."""
        project = {"project": self.whose.pk} if isinstance(self.whose, Project) else {}
        return f"{path}?{urlencode({**filters, **project, 'since': self.start.isoformat()})}"


@ExtensionPoint
def lines_about(period: Period) -> Iterable[Line]:
    """What an app has to say of the period. None if nothing happened."""
    raise NotImplementedError


def digest_of(period: Period) -> dict[Topic, list[Line]]:
    lines = [line for of_app in lines_about(period) for line in of_app]
    return {topic: found for topic in Topic if (found := [line for line in lines if line.topic == topic])}


def setbacks(period: Period) -> Iterator[Line]:
    events = period.rows(all_setbacks(), *PROJECT_FIELDS, at="created_at")
    for verb, count in events.values_list("verb").annotate(count=Count("pk")).order_by("-count", "verb"):
        path = period.link("/admin/portal/event/trail/", verb=verb)
        yield Line(Topic.WENT_WRONG, f"{verbs.wording(verb)} ({count})", path)
