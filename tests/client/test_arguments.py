"""How commands read their arguments."""

import socket

import click
import pytest
from hypothesis import given
from hypothesis import strategies as st

from portal.client.cli import main
from tests.e2e.clients import Shell, dead_port

pytestmark = pytest.mark.sqlite

TEXTS = ["- tests pass", "-5", "--- a/x.py\n+++ b/x.py", "--force is unsafe", "-> done", "-s is gone", "-готово"]


def command(words):
    found = main
    for word in words.split():
        found = found.get_command(click.Context(found), word)
    return found


def parsed(words, *arguments):
    return command(words).make_context(words, list(arguments)).params


@pytest.mark.parametrize(
    ("words", "before", "name"),
    [
        ("ask", [], "subject"),
        ("ask", ["Ship?"], "body"),
        ("remember", ["-t", "stable_fact"], "text"),
        ("evidence", ["m:1"], "text"),
        ("task create", [], "title"),
        ("task create", ["Title", "-d"], "description"),
        ("task complete", ["7"], "summary"),
        ("task block", ["7"], "blocker"),
        ("task return", ["7"], "feedback"),
        ("task cancel", ["7"], "reason"),
        ("review respond", ["c:1", "n"], "feedback"),
    ],
)
def test_a_text_may_start_with_a_dash(words, before, name):
    for text in TEXTS:
        assert parsed(words, *before, text, "--json")[name] == text


@given(
    text=st.sampled_from(TEXTS) | st.text().map("- {}".format),
    options=st.permutations([["--option", "--no"], ["--type=a b"], ["--wait", "5"], ["--json"]]),
    place=st.integers(0, 4),
)
def test_options_keep_their_meaning_around_such_a_text(text, options, place):
    arguments = [word for part in [["Ship?"], *options[:place], [text], *options[place:]] for word in part]

    read = parsed("ask", *arguments)

    assert [read[name] for name in ("subject", "body", "options", "type", "wait")] == [
        "Ship?",
        text,
        ("--no",),
        "a b",
        5,
    ]


def test_a_bare_wait_and_a_joined_value_still_work_beside_it():
    assert parsed("ask", "- ship?", "--wait")["wait"] == float("inf")
    assert parsed("ask", "--wait", "--type", "x", "- ship?")["type"] == "x"
    assert parsed("send", "writer", "- done", "-sTwo words")["subject"] == "Two words"
    assert parsed("send", "writer", "--", "--force")["words"] == ("writer", "--force")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["send", "writer", "- done", "--subjet", "x"], "`--`"),
        (["send", "writer", "--subjet=a b"], "`--`"),
        (["send", "writer", "-fixed the bug"], "`--`"),
        (["task", "cancel", "7", "-x"], "`--`"),
        (["send", "writer", "- done", "--subject"], "requires an argument"),
        (["ask", "Ship?", "--wait", "-5"], "-5"),
        (["wait", "nan"], "number of seconds"),
    ],
)
def test_a_mistyped_option_is_still_wrong_usage(arguments, said):
    with dead_port() as url:
        result = Shell(PORTAL_URL=url, PORTAL_TOKEN="portal_role_x").run(*arguments)

    assert result.exit_code == 2
    assert said in result.stderr


@pytest.mark.parametrize("arguments", [["whoami"], ["wait"], ["claim", "--wait"]])
def test_a_sandbox_is_named_and_not_waited_out(monkeypatch, arguments):
    def blocked(*args, **kwargs):
        raise PermissionError(1, "Operation not permitted")

    with dead_port() as url:
        monkeypatch.setattr(socket.socket, "connect", blocked)
        refusal = Shell(PORTAL_URL=url, PORTAL_TOKEN="portal_role_x")(*arguments, status=1)

    assert "sandbox" in refusal["detail"]
    assert "MCP tools" in refusal["detail"]
    assert "portal up" not in refusal["detail"]
