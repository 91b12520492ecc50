"""What a refused form held, on its way to the next page.

It may have been refused for holding a secret. So the session has it encrypted, and only the browser has the key.
"""

import json
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

from portal.admin.forms import is_secret
from portal.admin.repeats import draft_of

_NAME = "unsent"
_SECONDS = 600


def keep(request: HttpRequest, form: forms.Form, response: HttpResponseBase) -> HttpResponseBase:
    shown = [field for field in form.visible_fields() if field.data and not is_secret(field)]
    held = {
        "action": request.path,
        "draft": draft_of(request),
        "typed": {field.name: field.data for field in shown if isinstance(field.field, forms.CharField)},
        "chosen": {field.name: field.data for field in shown if isinstance(field.field, forms.ChoiceField)},
    }
    key = Fernet.generate_key()
    request.session[_NAME] = Fernet(key).encrypt(json.dumps(held).encode()).decode()
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(_NAME, key.decode(), _SECONDS, path="/admin/", secure=secure, httponly=True, samesite="Lax")
    return response


def take(request: HttpRequest) -> Any:
    if (held := request.session.pop(_NAME, None)) is None:
        return None
    try:
        return json.loads(Fernet(request.COOKIES.get(_NAME, "")).decrypt(str(held)))
    except (InvalidToken, ValueError):
        return None
