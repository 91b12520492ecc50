"""The event `digest.daily`: what happened in a project since the last one, each morning."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Min
from django.utils import timezone, translation

from messaging.models import Channel, DailyDigest
from messaging.services.notifications import notify
from portal.actors import SYSTEM
from portal.db.transactions import write_transaction
from portal.models import Project
from portal.selectors.digest import Line, Period, Topic, digest_of

EVENT = "digest.daily"
_HOUR = 8
# An old channel may ask for it only now.
_FIRST_COVERS = timedelta(days=2)


def send_due_digests() -> None:
    channels = Channel.objects.filter(events__icontains=f'"{EVENT}"', paused=False, removed=False)
    first_made = dict(channels.values_list("project").annotate(Min("created_at")))
    for project in Project.objects.filter(pk__in=first_made).select_related("daily_digest"):
        made_at = first_made[project.pk]
        last = project.daily_digest.until if hasattr(project, "daily_digest") else None
        now = timezone.localtime(timezone=project.zone)
        if (last or made_at) < now.replace(hour=_HOUR, minute=0, second=0, microsecond=0) <= now:
            period = Period(project, last or max(made_at, now - _FIRST_COVERS), now)
            with translation.override(settings.LANGUAGE_CODE):
                _send(project, last, period, digest_of(period))


@write_transaction
def _send(project: Project, last: datetime | None, period: Period, digest: dict[Topic, list[Line]]) -> None:
    """Of several workers, only the one that moves `until` on sends."""
    if last is None:
        is_ours = DailyDigest.objects.get_or_create(project=project, defaults={"until": period.end})[1]
    else:
        is_ours = DailyDigest.objects.filter(project=project, until=last).update(until=period.end) == 1
    if not (is_ours and digest):
        return
    # What went wrong can be long, so it comes last, where a cut costs least.
    topics = sorted(digest, key=lambda topic: topic == Topic.WENT_WRONG)
    links = {
        topic.value: [
            {"text": line.text, "url": settings.PORTAL_PUBLIC_URL + line.path} for line in digest.get(topic, [])
        ]
        for topic in Topic
    }
    notify(
        event=EVENT,
        project_ids=[project.pk],
        who=SYSTEM,
        about=project.address,
        title=" ".join(f"{topic.label}: {', '.join(line.text for line in digest[topic])}." for topic in topics),
        path=f"/admin/portal/event/?project={project.pk}",
        data={"since": period.start.isoformat(), "until": period.end.isoformat(), **links},
    )
