import json
import logging

import pytest
from prometheus_client.parser import text_string_to_metric_families

from portal.conf.logs import JsonFormatter, TextFormatter
from tests.cast import Caller, ok, refused


def scrape(person):
    text = person.client.get("/metrics").text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {(sample.name, *sample.labels.values()): sample.value for sample in samples}


def test_metrics_show_a_person_the_queues_of_their_own_projects(owner, outsider, manager, writer, clock):
    ok(owner.post("channels", project="shop", name="Hook", kind="webhook", url="http://127.0.0.1:9/"), 201)
    manager.send(to="writer")
    manager.ask()
    ok(manager.post("tasks", title="Fix it"), 201)
    clock.shift(90)

    mine, theirs = scrape(owner), scrape(outsider)

    expected = {
        ("portal_letters", "unread"): 1,
        ("portal_tasks", "open"): 1,
        ("portal_oldest_pending_confirmation_seconds",): 90,
        ("portal_outbox_lag_seconds",): 90,
    }
    assert {key: mine[key] for key in expected} == expected
    assert {theirs[key] for key in expected} == {0}


def test_request_times_are_counted_by_route_and_not_by_url(owner, writer):
    key = ("portal_request_seconds_count", "GET", "/api/v1/letters/<letter_id>", "404")
    before = scrape(owner).get(key, 0)
    for number in (998, 999):
        writer.get(f"letters/{number}")
    assert scrape(owner)[key] == before + 2


def test_metrics_need_a_persons_token(writer):
    refused(writer.client.get("/metrics"), 403, "person_required")
    refused(Caller(None).client.get("/metrics"), 401, "unauthenticated")


def test_the_request_log_holds_no_words_of_the_caller(manager, writer, caplog):
    with caplog.at_level(logging.INFO, "portal"):
        manager.send(to="writer", body="albatross")
        writer.list("letters", q="albatross")

    lines = [json.loads(JsonFormatter().format(record)) for record in caplog.records]
    assert [(line["method"], line["route"], line["status"]) for line in lines] == [
        ("POST", "/api/v1/letters", 201),
        ("GET", "/api/v1/letters", 200),
    ]
    assert "albatross" not in str(lines)


@pytest.mark.parametrize("formatter", [TextFormatter(), JsonFormatter()])
def test_a_logged_failure_keeps_its_cause_and_loses_tokens_and_rows(formatter, writer, caplog):
    row = "two\n\n" + "lines about an " + "albatross"
    try:
        raise ValueError(f"{writer.token} violates a constraint\nDETAIL:  Failing row contains ({row}).")
    except ValueError:
        logging.getLogger("portal").exception("A request failed")

    line = formatter.format(caplog.records[-1])
    assert ("violates a constraint" in line, writer.token in line, "albatross" in line) == (True, False, False)
