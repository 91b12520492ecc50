"""Whether the database answers, and when beat and the worker were last seen."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from portal.db.transactions import write_transaction
from portal.models import Heartbeat


@dataclass(frozen=True)
class Sighting:
    process: Heartbeat.Process
    last_seen: datetime | None

    @property
    def running(self) -> bool:
        # A sighting from the future was made before the clock was set back, and proves nothing now.
        return self.last_seen is not None and abs(timezone.now() - self.last_seen) <= silence_allowed()


def heartbeat_seconds() -> float:
    return float(min(max(settings.PORTAL_SWEEP_SECONDS, 1), 30))


def silence_allowed() -> timedelta:
    """Three missed heartbeats, and a margin for a busy machine."""
    return timedelta(seconds=3 * heartbeat_seconds() + 5)


@write_transaction
def record_heartbeat(process: Heartbeat.Process) -> None:
    Heartbeat.objects.update_or_create(process=process, defaults={"seen_at": timezone.now()})


def sightings() -> list[Sighting]:
    seen = dict(Heartbeat.objects.values_list("process", "seen_at"))
    return [Sighting(process, seen.get(process)) for process in Heartbeat.Process]


def stopped_processes() -> list[Sighting]:
    """Empty when all is well. `process.label` is a translated name, and `last_seen` is None if it never ran."""
    return [sighting for sighting in sightings() if not sighting.running]


@csrf_exempt
@require_safe
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        found = sightings()
    except Error:
        connection.close()
        refusal = {"status": "down", "code": "unavailable", "detail": "The database does not answer."}
        return JsonResponse(refusal, status=503, headers={"Retry-After": "5"})
    return JsonResponse(
        {
            "status": "ok" if all(sighting.running for sighting in found) else "degraded",
            **{each.process.value: {"running": each.running, "last_seen": each.last_seen} for each in found},
        }
    )
