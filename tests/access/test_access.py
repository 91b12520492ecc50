"""Every route, against every kind of caller."""

import re
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from django.db import transaction
from django.urls import URLResolver, get_resolver

from portal.models import Event, Token
from tests.access.table import CALLERS
from tests.cast import Caller, ok

ROWS = [
    row
    for path in sorted(Path(__file__).parent.glob("rows_*.py"))
    for row in import_module(f"tests.access.{path.stem}").ROWS
]
OPEN_TO_ALL = {"schema", "docs"}


def api_routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from api_routes(pattern.url_patterns, route)
        elif route.startswith("api/") and (route := route.removeprefix("api/v1/")) not in OPEN_TO_ALL:
            view = pattern.callback.cls
            yield from ((method.upper(), route) for method in view.http_method_names if hasattr(view, method))


def test_the_table_has_every_route():
    assert {(row.method, row.route) for row in ROWS} == set(api_routes(get_resolver().url_patterns))


@pytest.fixture
def cast(request, db):
    return SimpleNamespace(**{name: request.getfixturevalue(name) for name in CALLERS})


@pytest.fixture
def strangers(cast):
    """Those who must get 401 everywhere."""
    with_cookie = Caller(None)
    with_cookie.client.force_login(cast.boss.user, "django.contrib.auth.backends.ModelBackend")
    revoked = cast.owner.agent("shop/manager")
    ok(cast.owner.request("DELETE", f"tokens/{Token.objects.latest('id').pk}"))
    return {"nobody": Caller(None), "cookie": with_cookie, "unknown": Caller("portal_role_0"), "revoked": revoked}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.method} {row.route}")
def test_each_caller_gets_what_the_table_says(row, cast, strangers):
    parts = row.arrange(cast)
    path = re.sub(r"<(?:\w+:)?(\w+)>", lambda part: quote(str(parts[part[1]])), row.route)
    body = row.body(parts) if callable(row.body) else row.body
    expected = dict(zip(CALLERS, map(int, row.expect.split()), strict=True)) | dict.fromkeys(strangers, 401)

    got = {}
    for name, caller in (vars(cast) | strangers).items():
        with transaction.atomic():  # Each caller meets the same state.
            events = Event.objects.count()
            response = row.send(caller, path) if row.send else caller.request(row.method, path, body)
            got[name] = response.status_code
            if response.status_code >= 400 or row.method == "GET":
                assert Event.objects.count() == events, f"{name} changed something"
            transaction.set_rollback(True)

    assert got == expected
