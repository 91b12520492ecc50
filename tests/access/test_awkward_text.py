"""Every text field of every route in the OpenAPI schema is given awkward Unicode, up to its limit and past it."""

import json
import re
from copy import deepcopy
from random import Random
from urllib.parse import quote

import pytest
from django.apps import apps
from django.db import transaction

from devtools.awkward import AWKWARD, mixed
from portal.api.docs import build_schema
from tests.access.test_access import ROWS, cast  # noqa: F401

SEED, KINDS_FOR_EACH = 17, 1
UNSTATED_LIMIT = 5000
TOO_LONG = "x" * 300_000
# What a program printed is cut to size and masked, and not refused.
PRINTED = re.compile(r"land output|end error|/transcript |>/permissions (command|title|details|folder)")
# Only looked at, or for paths kept in their one spelling.
NOT_STORED = re.compile(r"/check |memory/route |inbox/claim type|tasks.0.key|items.0.label| (\S+\.)?paths")


def text_places(schema, components, place=()):
    """The way to each string in a value: names, 0 for a list's item, and None for a map's value."""
    if "$ref" in schema:
        schema = components[schema["$ref"].rpartition("/")[2]]
    if schema.get("type") == "string" and schema.get("format") != "binary":
        yield place
    for one in [*schema.get("oneOf", ()), *schema.get("allOf", ())]:
        yield from text_places(one, components, place)
    for name, one in schema.get("properties", {}).items():
        yield from text_places(one, components, (*place, name))
    for step, key in ((0, "items"), (None, "additionalProperties")):
        if schema.get(key):
            yield from text_places(schema[key], components, (*place, step))


def places_of(operation, components):
    for parameter in operation.get("parameters", ()):
        yield from text_places(parameter["schema"], components, (parameter["in"], parameter["name"]))
    if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
        yield from text_places(body["schema"], components, ("body",))


def with_text(value, place, text):
    if not place:
        return text
    if place[0] == 0:
        return [with_text(value[0] if isinstance(value, list) and value else None, place[1:], text)]
    name, value = place[0] or "key", value if isinstance(value, dict) else {}
    return value | {name: with_text(value.get(name), place[1:], text)}


def holds(value, text):
    if isinstance(value, dict | list | tuple):
        return any(holds(one, text) for one in (value.values() if isinstance(value, dict) else value))
    return value == text


def is_stored(text):
    return any(holds(list(model._base_manager.values_list()), text) for model in apps.get_models())


class Route:
    def __init__(self, row, cast):  # noqa: F811
        self.row, parts = row, row.arrange(cast)
        self.good = {"path": parts, "query": {}, "body": row.body(parts) if callable(row.body) else row.body}
        if row.method == "GET" and row.send:
            self.good["query"] = {"q": "prices"}
        if row.route == "runs/start":
            cast.writer.send(to="manager")  # With no work, it starts and stores nothing.
        statuses = zip(vars(cast).values(), row.expect.split(), strict=True)
        self.caller = next(caller for caller, status in statuses if status < "300")

    def ask(self, place, text):
        """The answer, and whether the text was then in the database. All that it changed is undone."""
        given = with_text(deepcopy(self.good), place, text)
        path = re.sub(r"<(?:\w+:)?(\w+)>", lambda part: quote(str(given["path"][part[1]]), safe=""), self.row.route)
        with transaction.atomic():
            if self.row.method == "GET":
                response = self.caller.get(path, **given["query"])
            else:
                body = given["body"] and json.dumps(given["body"], ensure_ascii=False).encode()
                # WSGI gives a header's bytes as Latin-1.
                key = given.get("header", {}).get("Idempotency-Key", "").encode().decode("latin-1")
                response = self.caller.request(self.row.method, path, body, key)
            stored = response.status_code < 300 and place[0] == "body" and is_stored(text)
            transaction.set_rollback(True)
        return response, stored


def faults_of(route, place, random):
    name = f"{route.row.method} {route.row.route} {'.'.join(map(str, place[1:]))}"
    longest = TOO_LONG if place[0] == "body" else TOO_LONG[:60_000]
    response, _stored = route.ask(place, longest)
    if len(response.getvalue()) > 2000 and response.status_code >= 400:
        yield f"{name}: a refusal of {len(response.content)} bytes"
    if not PRINTED.search(name) and not 400 <= response.status_code < 500:
        yield f"{name}: {response.status_code} past any limit"
    stated = re.search(r"(?:limit is|more than|at most) ([\d,]+) characters", response.getvalue().decode())
    limit = int(stated[1].replace(",", "")) if stated else UNSTATED_LIMIT
    is_kept = not (PRINTED.search(name) or NOT_STORED.search(name))
    for make in [mixed, *random.sample(list(AWKWARD.values()), KINDS_FOR_EACH)]:
        text = make(limit, random)
        response, stored = route.ask(place, text)
        if response.status_code >= 500:
            yield f"{name}: {response.status_code} for {text[:8]!a}"
        elif response.status_code < 300 and place[0] == "body" and not stored and is_kept:
            yield f"{name}: {text[:8]!a} was not stored as it was sent"


@pytest.mark.slow
def test_awkward_text_is_stored_as_it_was_sent_or_refused_briefly(cast, settings):  # noqa: F811
    settings.PORTAL_RATE_LIMIT = "100000/min"
    schema, faults, tried = build_schema(), [], set()
    for row in {(row.method, row.route): row for row in reversed(ROWS)}.values():
        operation = schema["paths"]["/api/v1/" + row.route.replace("<", "{").replace(">", "}")][row.method.lower()]
        places = dict.fromkeys(places_of(operation, schema["components"]["schemas"]))
        # The frame reads these for every route, so one route stands for all that take the same one.
        places = [place for place in places if place[0] not in ("path", "header") or place not in tried]
        tried.update(places)
        with transaction.atomic():
            route = places and Route(row, cast)
            for place in places:
                faults += faults_of(route, place, Random(f"{SEED} {row.route} {place}"))
            transaction.set_rollback(True)
    assert not faults
    assert {("body", "body"), ("query", "q"), ("path", "address"), ("body", "tasks", 0, "title")} <= tried
