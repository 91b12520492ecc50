from contextlib import suppress
from functools import partial

from django.contrib.sessions import middleware
from django.contrib.sessions.backends.base import SessionBase, UpdateError
from django.http import HttpRequest, HttpResponse

from portal.db import deferred
from portal.web.pools import READS


class SessionMiddleware(middleware.SessionMiddleware):
    """A page that shows something once takes it out of the session, and does not wait for that to be stored."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        session = request.session
        is_the_same = session.session_key and session.session_key in request.COOKIES.values()
        if request.method in READS and session.modified and is_the_same and response.status_code < 500:
            session.modified = False
            deferred.write(("session", session.session_key), partial(_save, session))
        return super().process_response(request, response)


def _save(session: SessionBase) -> None:
    with suppress(UpdateError):  # The person has logged out since.
        session.save()
