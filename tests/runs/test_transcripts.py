import pytest
from django.conf import settings

from portal.jobs import apply_retention
from runs.jobs import forget_old_transcripts
from tests.cast import ok
from tests.runs.transcripts import Recording

pytestmark = pytest.mark.slow


DAY = 24 * 3600


@pytest.fixture
def recording(owner, writer):
    return Recording(owner, writer)


def entry(number, text="x", **more):
    return {"number": number, "kind": "message", "text": text, **more}


def test_a_repeat_is_ignored_and_a_gap_is_counted(recording, writer):
    writer.do(recording.path, entries=[entry(1, "one\n"), entry(2, "two\n")])
    answer = writer.do(recording.path, entries=[entry(2, "other\n"), entry(6, "six\n")])

    assert answer == {"number": 6}
    assert [(one["text"], one["left_out"]) for one in recording.entries()] == [("one\n", 0), ("two\n", 0), ("six\n", 3)]
    assert [(one["number"], one["left_out"]) for one in recording.entries(after=2)] == [(6, 3)]


@pytest.mark.parametrize("filler", ["word " * 3000, "\U0001f600 " * 7000], ids=["narrow", "wide"])
def test_a_long_transcript_keeps_its_start_and_its_end_within_a_megabyte(recording, filler):
    recording.say("the start\n")
    for _ in range(20):
        recording.say(*[f"{filler}\n"] * 5)
    recording.say("the end\n")

    entries, text = recording.entries(), recording.text()
    assert text.startswith("the start")
    assert text.endswith("the end\n")
    assert 800_000 < len(text.encode()) <= 1_000_000
    assert [one["left_out"] for one in entries if one["left_out"]] == [102 - len(entries)]


def test_a_huge_line_keeps_its_start_and_its_end(recording):
    recording.say(f"start{'x' * 1_000_000}end", title="t" * 5000, call="c" * 5000)

    (kept,) = recording.entries()
    assert (kept["text"][:6], kept["text"][-4:]) == ("startx", "xend")
    assert "characters …]" in kept["text"]
    assert len(kept["text"]) + len(kept["title"]) + len(kept["call"]) < 16_400


def test_terminal_codes_go_and_other_controls_are_spelled_out(recording):
    recording.say("\x1b[31mred\x1b[0m \x1b]0;title\x07a\x08b \u202eevil\r\n50%\r100%")
    assert recording.text() == "red a\\x08b \\u202eevil\n50%\n100%"


@pytest.mark.parametrize(
    "entries",
    [
        [entry(1), 5],
        [entry(1), None],
        [entry(2), entry(1)],
        [entry(1), entry(2, kind="shout")],
        [entry(1), entry(2**31)],
        [entry(1, colour="red")],
        [entry(number) for number in range(1, 502)],
        [entry(number, "x" * 16_000) for number in range(1, 15)],
        "words",
    ],
    ids=range(9),
)
def test_a_bad_batch_is_refused_whole(recording, writer, entries):
    answer = writer.post(recording.path, entries=entries)
    assert set(ok(answer, 400)["fields"]) <= {"entries", "colour"}
    assert recording.entries() == []


def test_only_the_runner_writes_and_only_the_projects_people_read(recording, writer, manager, outsider):
    recording.say("marzipan")

    for caller in (recording.run.agent, manager):
        assert caller.post(recording.path, entries=[entry(2)]).status_code == 403
    assert [one.get(recording.path).status_code for one in (writer, recording.run.agent, outsider)] == [403, 403, 404]
    assert recording.text() == "marzipan"
    assert recording.person.read("search", q="marzipan")["results"] == []


def test_it_is_open_for_a_day_after_the_end(recording, writer, clock):
    recording.run.end()
    recording.say("late")
    clock.shift(DAY + 1)

    assert ok(writer.post(recording.path, entries=[entry(2)]), 409)["code"] == "run_ended"
    assert recording.text() == "late"


def test_beat_deletes_it_30_days_after_the_end_and_keeps_the_run(owner, writer, tester, clock):
    ended, live = Recording(owner, writer), Recording(owner, tester)
    ended.say("old")
    live.say("old")
    ended.run.end()
    clock.shift(30 * DAY - 1)
    forget_old_transcripts()
    assert ended.text() == "old"

    clock.shift(2)
    forget_old_transcripts()
    assert (ended.text(), live.text(), ended.run.read()["status"]) == ("", "old", "finished")
    assert forget_old_transcripts.name in [job["task"] for job in settings.CELERY_BEAT_SCHEDULE.values()]


def test_a_projects_shorter_retention_applies(owner, recording, clock):
    ok(owner.patch("projects/shop", retention_days=7))
    recording.say("old")
    recording.run.end()
    clock.shift(8 * DAY)
    apply_retention()
    assert recording.entries() == []


def test_a_batch_takes_as_few_statements_as_one_entry(recording, statements):
    recording.say("first\n")
    with statements() as made:
        recording.say(*["line\n"] * 50)
    assert len(made) <= 6, made
