"""mypy checks a handler's call to its service. This checks the call before it, from the request to the handler."""

import inspect
from typing import Any, Unpack, get_args, get_origin, get_type_hints, is_typeddict

import pytest
from drf_spectacular.generators import EndpointEnumerator
from rest_framework.fields import empty

from portal.api.serializers import Input, Text
from portal.api.views import ApiView, operation
from tasks.models import ReportKind
from tasks.models.history import REPORT_FIELDS

pytestmark = pytest.mark.sqlite

# Where a view's `prepare` or a serializer changes the arguments: the names taken out, and those put in.
PREPARED = {
    "POST /api/v1/channels": ([], ["destination"]),
    "POST /api/v1/files": (["file"], ["stored"]),
    "POST /api/v1/imports": (["kind", "files", "project", "timezone"], ["reading"]),
    "POST /api/v1/memory/import": (["items", "scope", "project", "role", "dry_run"], ["checked", "dry_run"]),
    "POST /api/v1/tasks/{task_id}/block": (REPORT_FIELDS[ReportKind.BLOCKED], ["content"]),
    "POST /api/v1/tasks/{task_id}/complete": (REPORT_FIELDS[ReportKind.COMPLETION], ["content"]),
}
HANDLERS = {
    f"{method} {path}": handler
    for path, _pattern, method, view in EndpointEnumerator().get_api_endpoints()
    if hasattr(handler := getattr(view.cls, method.lower()), "takes")
}


def given(route, handler):
    """Each keyword that a request can bring, and whether it always does."""
    parts = {part[1:-1]: True for part in route.split("/") if part.startswith("{")}
    fields = {one.source: one.required or one.default is not empty for one in handler.takes().fields.values()}
    taken_out, put_in = PREPARED.get(route, ([], []))
    kept = {name: always for name, always in (parts | fields).items() if name not in taken_out}
    return kept | dict.fromkeys(put_in, True)


def accepted(handler):
    """Each keyword that the handler takes, and whether it needs it."""
    function = inspect.unwrap(handler)
    hints, names = get_type_hints(function), {}
    for name, parameter in list(inspect.signature(function).parameters.items())[1:]:
        hint = hints.get(name, Any)
        assert hint is not Any, f"Give `{name}` a type that mypy can check."
        if parameter.kind is parameter.VAR_KEYWORD:
            assert get_origin(hint) is Unpack, f"Write **{name}: Unpack[a TypedDict]."
            [form] = get_args(hint)
            assert is_typeddict(form)
            names |= {key: key in form.__required_keys__ for key in get_type_hints(form)}
        else:
            names[name] = parameter.default is parameter.empty
    return names


@pytest.mark.parametrize("route", HANDLERS)
def test_a_handler_takes_exactly_its_path_and_its_input(route):
    assert accepted(HANDLERS[route]) == given(route, HANDLERS[route])


def test_every_app_is_checked():
    assert {*PREPARED, "POST /api/v1/letters", "POST /api/v1/tasks", "POST /api/v1/memory"} <= set(HANDLERS)


def test_every_operation_says_who_may_call_it():
    """`who` may be left out only by views that were written against the first release."""
    silent = [route for route, handler in HANDLERS.items() if handler.who is None]
    assert silent == []


class Remark(Input):
    text = Text(required=False)


class Careless(ApiView):
    @operation("untyped", who="any", takes=Remark, gives=None)
    def post(self, **data: Any): ...

    @operation("demanding", who="any", takes=Remark, gives=None)
    def put(self, text: str): ...


def test_the_check_notices_untyped_keywords_and_a_missing_default():
    with pytest.raises(AssertionError, match="`data`"):
        accepted(Careless.post)
    assert accepted(Careless.put) != given("PUT /remark", Careless.put)
