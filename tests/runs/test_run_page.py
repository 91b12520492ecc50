import pytest

from runs.models import Run
from tests.admin.desk import CSRF, Desk, url
from tests.runs.transcripts import Recording


@pytest.fixture
def recording(owner, writer):
    return Recording(owner, writer)


@pytest.fixture
def desk(owner):
    return Desk(owner)


def page_of(desk, recording):
    return desk.get("runs_run_change", recording.id).text


def listed(desk, **query):
    return [run.pk for run in desk.client.get(url("runs_run_changelist"), query).context["rows"]]


def test_a_cost_that_was_not_reported_is_unknown_and_a_small_one_is_not_zero(desk, recording):
    assert page_of(desk, recording).count(">unknown<") == 2
    recording.run.beat(tokens=12345, usd="0.0004")

    page = page_of(desk, recording)
    assert ("12,345" in page, "$0.0004" in page, ">unknown<" in page) == (True, True, False)


def test_a_result_is_folded_under_its_own_call(desk, recording):
    for call in "ab":
        recording.say("", kind="tool", title=f"call {call}", call=call)
    for call in "ba":
        recording.say(f"answer {call}", kind="result", call=call)

    page = page_of(desk, recording)
    assert page.index("call a") < page.index("answer a") < page.index("call b") < page.index("answer b")
    assert "<details open" not in page


def test_an_open_page_is_given_only_what_is_new_and_sees_the_gap(desk, recording, writer):
    recording.say("earlier")
    writer.do(recording.path, entries=[{"number": 5, "kind": "message", "text": "**later** &#x202e;"}])

    part = desk.client.get(url("runs_run_follow", recording.id), {"after": 1}).text
    assert "earlier" not in part
    assert "3 entries were left out" in part
    assert "<strong>later</strong> \\u202e" in part
    assert desk.client.get(url("runs_run_follow", recording.id), {"after": "x"}).status_code == 400


def test_a_failed_run_says_why_and_cannot_be_stopped(desk, recording):
    recording.run.end("failed", error="No <such> model")

    page = page_of(desk, recording)
    assert "The agent failed." in page
    assert "No &lt;such&gt; model" in page
    assert url("runs_run_stop", recording.id) not in page


def test_stop_ends_the_run_and_pauses_the_role_with_the_persons_words(desk, owner, recording):
    desk.client.post(url("runs_run_stop", recording.id), {"csrfmiddlewaretoken": CSRF, "reason": "Wrong branch"})

    role = owner.read("projects/shop/roles/writer")
    assert (recording.run.read()["status"], role["paused"], role["pause_reason"]) == ("stopped", True, "Wrong branch")
    assert "and paused shop/writer" in page_of(desk, recording)


def test_the_list_filters_and_searches_but_never_in_a_transcript(desk, owner, recording, tester):
    other = Recording(owner, tester, title="Check the cart")
    other.say("marzipan")
    other.run.end("failed", error="marzipan")

    assert listed(desk) == [other.id, recording.id]
    assert listed(desk, status="running") == listed(desk, q=f"r:{recording.id}") == [recording.id]
    assert listed(desk, role=Run.objects.get(pk=other.id).role_id) == listed(desk, q="cart") == [other.id]
    assert listed(desk, q="marzipan") == []
    assert desk.client.get(url("search"), {"q": f"r:{other.id}"}).url == url("runs_run_change", other.id)
