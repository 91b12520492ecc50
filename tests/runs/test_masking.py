"""No secret is stored, however it is coloured or cut."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from portal.client.runner.transcript import cut
from runs.masking import mask_entries, masked
from runs.models import Run, TranscriptEntry
from tests.runs.transcripts import KEY_LINES, KEYS, PRIVATE_KEY, Recording

pytestmark = pytest.mark.sqlite


@pytest.fixture
def recording(owner, writer):
    return Recording(owner, writer)


def shows_part_of(secret, text, length=10):
    return any(secret[start : start + length] in text for start in range(len(secret) - length + 1))


@pytest.mark.parametrize(
    ("printed", "stored"),
    [
        *((f"use {key} now", "use [masked] now") for key in KEYS),
        (f'{{"out": "a\\n{KEYS[1]}\\nb"}}', '{"out": "a\\n[masked]\\nb"}'),
        (f"{KEYS[1][:20]}\u200b{KEYS[1][20:]}", "[masked]"),
        (f"token\x1b[1m{KEYS[0]}\x1b[0m", "token[masked]"),
        ("postgres://app:hunter2@db/shop", "postgres://app:[masked]@db/shop"),
        ("export STRIPE_KEY=hunter2 DEBUG=1", "export STRIPE_KEY=[masked] DEBUG=1"),
        ('DB_PASSWORD="two words"', 'DB_PASSWORD="[masked]"'),
        ('{"MY_TOKEN": "plain"}', '{"MY_TOKEN": "[masked]"}'),
        ("curl -H 'Authorization: Bearer abc' x", "curl -H 'Authorization: Bearer [masked]' x"),
        ('{"authorization": "Basic YTpi"}', '{"authorization": "Basic [masked]"}'),
        ("the password is Tr0ub4dor", "the password is [masked]"),
        ("api_key: 9f8e7d6c5b4a3921", "api_key: [masked]"),
    ],
)
def test_a_secret_is_masked_and_the_words_around_it_stay(printed, stored):
    assert masked(printed) == stored


@pytest.mark.parametrize(
    "printed",
    [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b\n",
        "PWD=/home/app/shop MAX_TOKENS=4096 API_KEY=$API_KEY",
        "tests/test_checkout.py::test_a_saved_address_is_offered_first PASSED",
        "token = read_token(request)",
        "https://example.com:8443/a@b",
    ],
)
def test_ordinary_output_stays_as_it_is(printed):
    assert masked(printed) == printed


def test_a_title_and_an_error_are_masked_too(recording):
    recording.say("", kind="tool", title=f"login {KEYS[0]}", call=KEYS[0])
    recording.run.end("failed", error=f"refused {KEYS[1]}")

    assert recording.entries()[0]["title"] == "login [masked]"
    assert KEYS[0] not in str(recording.entries())
    assert Run.objects.get().error == "refused [masked]"


@pytest.mark.parametrize("place", [5, 30, 60])
def test_a_key_that_is_split_over_two_batches_is_masked_in_both(recording, place):
    recording.say(f"use {KEYS[1][:place]}")
    recording.say(f"{KEYS[1][place:]} now")
    assert recording.text() == "use [masked][masked] now"


@pytest.mark.parametrize("prefix", ["", "    12\t"])
def test_a_private_key_is_masked_when_each_line_comes_by_itself(recording, prefix):
    for line in PRIVATE_KEY.splitlines(keepends=True):
        recording.say(prefix + line)
    recording.say("All done\n")

    assert not any(line in recording.text() for line in KEY_LINES)
    assert recording.text().endswith("KEY-----\nAll done\n")


@pytest.mark.parametrize("part", [PRIVATE_KEY[:250], PRIVATE_KEY[97:], PRIVATE_KEY.replace("\n", "\\n")])
def test_a_part_of_a_private_key_is_masked(part):
    assert not any(shows_part_of(line, masked(part), 8) for line in KEY_LINES)


def test_a_mention_of_a_private_key_does_not_hide_what_follows(recording):
    recording.say(PRIVATE_KEY.splitlines()[0] + " was not found.\n", "Ordinary words.\n" * 30)
    assert "[masked]" not in recording.text()


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(KEYS), st.sets(st.integers(1, 19), max_size=4), st.integers(0, 20), st.data())
def test_no_colour_or_cut_lets_a_key_through(key, cuts, coloured, data):
    places = [0, *sorted(cuts | {data.draw(st.integers(1, len(key) - 1))}), len(key)]
    parts = [key[start:end] for start, end in pairwise(places)]
    parts = [f"{part[:coloured]}\x1b[1;31m{part[coloured:]}" for part in parts]
    entries = [TranscriptEntry(kind="output", text=text) for text in ["before ", *parts, " after"]]

    mask_entries(entries, after=None)
    assert "".join(entry.text for entry in entries).replace("[masked]", "") == "before  after"


@pytest.mark.parametrize("space", ["\n", " ", ","])
def test_shortening_a_text_leaves_no_half_of_a_key(space):
    for shift in range(0, 80, 7):
        text = "." * shift + f"{space}{KEYS[0]}" * 20
        assert not shows_part_of(KEYS[0][12:], masked(cut(text, 500))), shift
