"""Generated requests, valid and not, get no 500 and no answer outside the schema."""

import pytest
import schemathesis
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import connection
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from portal.api.docs import build_schema
from tests.access.test_access import ROWS, cast  # noqa: F401
from tests.cast import Caller

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
SCHEMA = schemathesis.openapi.from_dict(build_schema())
APPLICATION = get_wsgi_application()


@pytest.fixture
def open_connection(settings, monkeypatch):
    """The handler would close the connection that holds this test's transaction."""
    settings.PORTAL_RATE_LIMIT = "100000/min"
    monkeypatch.setattr(connection, "close_if_unusable_or_obsolete", lambda: None)


@pytest.mark.slow
@pytest.mark.parametrize(
    "row", {(row.method, row.route): row for row in ROWS}.values(), ids=lambda r: f"{r.method} {r.route}"
)
def test_the_route_keeps_to_its_schema(row, cast, open_connection):  # noqa: F811
    operation = SCHEMA["/api/v1/" + row.route.replace("<", "{").replace(">", "}")][row.method]
    parts = row.arrange(cast)
    real_path = {name: str(value) for name, value in parts.items() if f"<{name}>" in row.route}
    good_body = row.body(parts) if callable(row.body) else row.body
    allowed = [caller for caller, status in zip(vars(cast).values(), row.expect.split(), strict=True) if status < "300"]
    statuses = set()

    def call(case, caller):
        response = case.call(app=APPLICATION, headers={"Authorization": f"Bearer {caller.token}"})
        case.validate_response(response, checks=CHECKS)
        statuses.add(response.status_code)

    if not row.send:
        body = {"body": good_body, "media_type": "application/json"} if good_body else {}
        call(operation.Case(path_parameters=real_path, **body), allowed[0])
        assert max(statuses) < 300

    modes = schemathesis.GenerationMode
    cases = st.one_of(operation.as_strategy(modes.POSITIVE), operation.as_strategy(modes.NEGATIVE))

    @settings(max_examples=20, phases=[Phase.generate])
    @given(case=cases, caller=st.sampled_from(allowed), aimed=st.sampled_from([True, True, False]))
    def fuzz(case, caller, aimed):
        # Random ids and addresses alone would rarely get past "not found".
        if aimed:
            case.path_parameters = real_path
            if good_body and isinstance(case.body, dict):
                case.body |= good_body
        call(case, caller)

    fuzz()
    assert statuses


def test_the_schema_is_valid_openapi_and_needs_no_token(db, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")
    assert "/api/v1/letters" in Caller(None).read("schema")["paths"]
