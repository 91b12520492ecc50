"""What holds for every route: the error shape, limits, and the audit trail."""

import re

import pytest
from django.contrib.staticfiles import finders
from hypothesis import given, settings
from hypothesis import strategies as st

from messaging.models import Letter
from portal.refs import Kind
from tests.cast import ok, refused


@pytest.mark.parametrize(
    ("body", "says"),
    [
        (b"to=writer&body=hello", "JSON"),
        (b'["writer"]', "object"),
        (b"null", "object"),
        (b'{"to": "writer", "body": "\xff"}', "UTF-8"),
        (rb'{"to": "writer", "body": "a\u0000b"}', "NUL"),
        (rb'{"to": "writer", "body": "\ud800"}', "surrogate"),
        (rb'{"to": "writer", "body": "x", "\udc00": 1}', "surrogate"),
        (b'{"to": "writer", "body": "x", "attempt": NaN}', "finite"),
        (b'{"to": "writer", "body": "x", "attempt": 1e999}', "finite"),
        (b'{"to": "writer", "body": "x", "attempt": ' + b"9" * 5000 + b"}", "digits"),
        (b'{"to": "writer", "body": ' + b"[" * 32 + b"]" * 32 + b"}", "32 deep"),
        (b'{"to": "writer", "body": ' + b"[" * 31 + b"]" * 31 + b"}", "string"),
        (b"[" * 100_000, "32 deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_body_is_a_400_that_names_the_cause(manager, writer, body, says):
    assert says in refused(manager.request("POST", "letters", body), 400, "invalid")["detail"]
    assert not Letter.objects.exists()


def test_json_is_read_whatever_curl_calls_it(manager, writer):
    sent = manager.client.post(
        "/api/v1/letters", '{"to": "writer", "body": "a+b"}', "application/x-www-form-urlencoded"
    )
    assert ok(sent, 201)["body"] == "a+b"


def test_every_failure_is_flat_json(manager):
    refused(manager.get("lettres"), 404, "not_found")
    refused(manager.get("projects/a%00b"), 400, "invalid")
    refused(manager.request("PUT", "letters"), 405, "method_not_allowed")
    refused(manager.get("letters/c:1"), 400, "invalid")
    refused(manager.get(f"letters/{2**63}"), 400, "invalid")
    refused(manager.request("POST", "inbox/claim?wait=5"), 400, "invalid")
    refused(manager.client.get("/api/v1/letters?" + "a=1&" * 2000), 400, "invalid")
    refused(manager.client.get("/api/v1/letters/9", headers={"Accept": "text/html"}), 404, "not_found")


def test_a_missing_letter_and_anothers_letter_look_the_same(manager, writer, tester):
    missing = tester.get("letters/1").json()
    Letter.objects.filter(pk=manager.send(to="writer")["id"]).update(id=1)
    assert tester.get("letters/1").json() == missing


def test_a_token_past_its_rate_is_told_when_to_return_and_others_go_on(settings, manager, writer, clock):
    settings.PORTAL_RATE_LIMIT = "3/min"
    for _ in range(3):
        manager.read("me")
    clock.shift(20)

    response = manager.post("letters", to="writer", body="x")

    assert "3/min" in refused(response, 429, "rate_limited")["detail"]
    assert writer.list("letters") == []
    assert response["Retry-After"] == "40"
    clock.shift(40)
    manager.send(to="writer")


def test_the_trail_says_who_did_what_through_which_token(owner, outsider, manager, writer, editor):
    sent = manager.send(to="writer", body="Private words")
    writer.claim()
    writer.do(f"letters/{sent['id']}/done")
    abroad = manager.send(to="blog")

    trail = owner.list("events", ref=sent["ref"])

    tokens = {token["id"]: token["role"] for token in owner.list("tokens")}
    assert [(event["verb"], event["actor"], tokens[event["token"]]) for event in trail] == [
        ("finished", "shop/writer", "shop/writer"),
        ("claimed", "shop/writer", "shop/writer"),
        ("sent", "shop/manager", "shop/manager"),
    ]
    assert "Private" not in str(trail)
    assert outsider.list("events", ref=sent["ref"]) == []
    assert owner.list("events", project="shop")[0]["ref"] == outsider.list("events")[0]["ref"] == abroad["ref"]
    assert [event["verb"] for event in owner.list("events", ref="SHOP/writer")] == ["created"]
    refused(outsider.get("events", project="shop"), 400, "unknown_address")


def test_the_docs_page_loads_only_its_own_assets(client, db):
    assets = re.findall(r'(?:src|href)="([^"]+)"', client.get("/api/v1/docs/").text)
    assert assets
    assert all(finders.find(asset.removeprefix("/static/")) for asset in assets)


@settings(max_examples=200)
@given(kind=st.sampled_from(Kind), other=st.sampled_from(Kind), pk=st.integers(1, 2**63 - 1))
def test_a_ref_names_its_own_kind_and_no_other(kind, other, pk):
    assert kind.parse(kind.ref(pk)) == kind.parse(pk) == kind.parse(str(pk)) == pk
    if other is not kind:
        with pytest.raises(ValueError, match=other.noun):
            kind.parse(other.ref(pk))
