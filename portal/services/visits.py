"""When a person was last here."""

from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from portal.db.transactions import write_transaction
from portal.models import Visit

# Coming back sooner is the same visit, so that following a link does not empty the summary.
AWAY = timedelta(minutes=30)


def end_of_previous_visit(person: User) -> datetime | None:
    visit = Visit.objects.filter(user=person).first()
    if visit is None:
        return None
    return visit.seen_at if timezone.now() - visit.seen_at > AWAY else visit.since


@write_transaction
def note_visit(person: User) -> None:
    times = {"since": end_of_previous_visit(person), "seen_at": timezone.now()}
    Visit.objects.update_or_create(user=person, defaults=times)
