from django.views import View
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from portal.actors import Actor
from portal.services.rate_limit import count_request


class TokenRateThrottle(BaseThrottle):
    """Holds each token to PORTAL_RATE_LIMIT."""

    def allow_request(self, request: Request, view: View) -> bool:
        if isinstance(request.auth, Actor) and request.auth.token:
            count_request(request.auth.token)  # It raises a refusal that names the limit.
        return True
