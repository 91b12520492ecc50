"""django-axes's lock-out after failed sign-ins."""

from typing import Any

from axes.handlers.database import AxesDatabaseHandler
from axes.models import AccessAttempt
from django.http import HttpRequest
from django.utils import timezone


class LockOut(AxesDatabaseHandler):
    def get_failures(self, request: HttpRequest, credentials: dict[str, Any] | None = None) -> int:
        """A clock that was set back must not make a lock-out longer by as much."""
        now = timezone.now()
        if (ahead := AccessAttempt.objects.filter(attempt_time__gt=now)).exists():
            ahead.update(attempt_time=now)
        return int(super().get_failures(request, credentials))
