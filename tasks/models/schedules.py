from datetime import datetime

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from portal import limits
from portal.models import Project
from portal.refs import Kind
from portal.stored_text import Sentence, in_english
from tasks import cron
from tasks.models.tasks import Task

_TIMES_SHOWN = 3

# Why a schedule made no task.
UNFINISHED = Sentence("schedule.unfinished", gettext_noop("No task was made, because %(task)s was still unfinished."))
PAUSED = Sentence("schedule.paused", gettext_noop("No task was made, because the project was paused."))
ARCHIVED = Sentence("schedule.archived", gettext_noop("No task was made, because the project was archived."))
REFUSED = Sentence("schedule.refused", gettext_noop("The task could not be made. %(cause)s"))
PERSON_GONE = Sentence(
    "schedule.person_gone",
    gettext_noop(
        "It is paused, because %(person)s is deactivated or no longer owns the project. "
        "Resume it to make its tasks in your own name."
    ),
)


class Schedule(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="schedules", verbose_name=_("project"))
    # Its tasks are made in this name: whoever last saved or resumed it.
    person = models.ForeignKey(User, models.PROTECT, related_name="+")
    cron = models.CharField(max_length=limits.LINE_CHARS)
    # The arguments of `create_task`, with times in ISO 8601.
    template = models.JSONField()
    # Null while it is paused.
    next_at = models.DateTimeField(null=True, db_index=True)
    last_task = models.ForeignKey(Task, models.PROTECT, null=True, related_name="+")
    # Why its last time made no task, as stored sentences.
    problems = models.JSONField(default=list)
    # Set while that cause is one that a person has to mend.
    failing_since = models.DateTimeField(null=True)
    created_at = models.DateTimeField(_("created"), default=timezone.now)

    class Meta:
        verbose_name = _("schedule")
        verbose_name_plural = _("schedules")

    def __str__(self) -> str:
        return str(self.template["title"])

    @property
    def ref(self) -> str:
        return Kind.SCHEDULE.ref(self.pk)

    @property
    def paused(self) -> bool:
        return self.next_at is None

    @property
    def problem(self) -> str:
        return in_english(self.problems)

    @property
    def in_words(self) -> str:
        return cron.in_words(self.cron)

    @property
    def next_times(self) -> list[datetime]:
        if self.next_at is None:
            return []
        later = cron.times_after(self.cron, self.project.zone, max(self.next_at, timezone.now()), _TIMES_SHOWN - 1)
        return [self.next_at, *later]

    def aim_at_next_time(self) -> None:
        """Counts from now, so that no missed time is made up for."""
        self.next_at = next(iter(cron.times_after(self.cron, self.project.zone, timezone.now(), 1)), None)
