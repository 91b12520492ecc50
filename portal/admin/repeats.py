"""A form that is sent twice acts once.

Django masks the CSRF token afresh for every page, so the token tells one copy of a form from another. drafts.js sends a
`draft` id, which does so across a reload and Back too. The same content from the same copy is a repeat, and does
nothing. From another copy, or later, it may be meant: a form that adds something then asks, and any other is left to
its service.
"""

import hashlib
import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.template.response import TemplateResponse
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from portal import limits
from portal.admin.forms import is_secret
from portal.admin.redirects import came_from
from portal.errors import Refusal
from portal.models import Submission
from portal.services import submissions

_NOT_CONTENT = {"csrfmiddlewaretoken", "draft", "again", "came_from", "next"}


def act_once(
    request: HttpRequest, form: forms.BaseForm, act: Callable[[], HttpResponseBase], *, adds: bool
) -> HttpResponseBase:
    """`act` is not put in a transaction, since it may store files or look up a host. A `Refusal` passes through."""
    assert isinstance(request.user, User)
    again, files = _again(request), _files(request)
    fingerprint = _fingerprint(request, files)
    draft, token = draft_of(request), request.POST.get("csrfmiddlewaretoken", "")
    if draft and adds:
        # If only the answer was lost, the reloaded form may have another address and other hidden values.
        hidden = {field.html_name for field in form.hidden_fields()}
        key = _digest(draft, again, _content(request, hidden), files)
    else:
        key = _digest(draft or (token if len(token) == CSRF_TOKEN_LENGTH else uuid4().hex), again, fingerprint)
    submission, is_new = submissions.begin(
        person=request.user, key=key, fingerprint=fingerprint, alike_after=again if adds else None
    )
    if not is_new:
        is_same = (submission.key, submission.fingerprint) == (key, fingerprint)
        if is_same and submission.path and submissions.is_recent(submission):
            return _to_its_outcome(request, submission)
        return _ask(request, form, submission)
    try:
        response = act()
    except Refusal:
        submissions.abandon(submission)
        raise
    led_to = urlsplit(response.get("Location", ""))._replace(scheme="", netloc="").geturl()
    with suppress(DatabaseError):  # It has been done. A repeat would only be asked about.
        submissions.finish(submission, path=led_to)
    return mark_taken(request, response)


def repeat_of_a_removal(request: HttpRequest) -> HttpResponseBase | None:
    """For a form whose object is not there. None unless this person has sent it before."""
    assert isinstance(request.user, User)
    sent = Submission.objects.filter(user=request.user, fingerprint=_fingerprint(request, _files(request)))
    earlier = sent.exclude(path="").last()
    return _to_its_outcome(request, earlier) if earlier else None


def draft_of(request: HttpRequest) -> str:
    draft = request.POST.get("draft", "")
    return draft if re.fullmatch(r"[0-9a-f]{32}", draft) else ""


def mark_taken(request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
    """Tells drafts.js, which takes the cookie away again, that this draft is no longer needed."""
    if draft := draft_of(request):
        response.set_cookie(f"taken-{draft}", "1", max_age=600, path="/admin/", samesite="Lax")
    return response


def _to_its_outcome(request: HttpRequest, earlier: Submission) -> HttpResponseBase:
    messages.info(request, _("You have already sent this, so nothing was done again."))
    return mark_taken(request, HttpResponseRedirect(earlier.path))


def _ask(request: HttpRequest, form: forms.BaseForm, earlier: Submission) -> HttpResponseBase:
    retyped = [field for field in form if field.data and (is_secret(field) or field.html_name in request.FILES)]
    left_out = {"csrfmiddlewaretoken", "again", "came_from", *(field.html_name for field in retyped)}
    context = {
        "title": _("You have already sent this"),
        "earlier": earlier,
        "values": _values(request, left_out),
        "retyped": [(field, is_secret(field)) for field in retyped],
        "came_from": came_from(request),
    }
    response = TemplateResponse(request, "portal/repeated.html", admin.site.each_context(request) | context)
    return mark_taken(request, response) if earlier.done else response


def _again(request: HttpRequest) -> int:
    """The submission that the person was told of, and chose to repeat."""
    told = request.POST.get("again", "")
    return int(told) if told.isascii() and told.isdigit() and len(told) < len(str(limits.ID)) else 0


def _values(request: HttpRequest, left_out: set[str]) -> list[tuple[str, str]]:
    names = sorted(request.POST.keys() - left_out)
    return [(name, value) for name in names for value in request.POST.getlist(name) if name not in request.FILES]


def _content(request: HttpRequest, left_out: set[str]) -> list[tuple[str, str]]:
    """The same however the form was encoded, and whatever an `EditForm` showed at first."""
    values = _values(request, _NOT_CONTENT | left_out)
    return [(name, one.replace("\r\n", "\n")) for name, one in values if one and not name.startswith("initial-")]


def _files(request: HttpRequest) -> list[tuple[str | None, str]]:
    found = []
    for name in sorted(request.FILES):
        for file in request.FILES.getlist(name):
            digest = hashlib.sha256()
            for chunk in file.chunks():
                digest.update(chunk)
            file.seek(0)
            found.append((file.name, digest.hexdigest()))
    return found


def _fingerprint(request: HttpRequest, files: list[tuple[str | None, str]]) -> str:
    return _digest(request.path, _content(request, set()), files)


def _digest(*parts: Any) -> str:
    """Keyed, since a password may be among the parts."""
    return salted_hmac(__name__, json.dumps(parts), algorithm="sha256").hexdigest()
