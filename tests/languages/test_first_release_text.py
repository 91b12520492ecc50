"""The English that the first release stored reads the same once it is converted, and can be translated."""

from importlib import import_module

import pytest
from django.utils import translation

from portal.stored_text import in_english, stored, translated

reasons_in = import_module("tasks.migrations.0003_blocked_reasons").sentences_in
errors_in = import_module("messaging.migrations.0002_notification_errors").sentences_in


@pytest.mark.parametrize(
    ("convert", "text", "codes"),
    [
        (
            reasons_in,
            "Its holder, my shop/v1.2, was archived. "
            "It depends on #7, which was cancelled. Unblocking it drops that dependency. "
            "Its project, my shop, was archived.",
            "holder_archived dependency_cancelled project_archived",
        ),
        (
            reasons_in,
            "Its assignee, shop/writer, was archived. Give it to another role, then unblock it.",
            "assignee_archived",
        ),
        (reasons_in, "Its lease ran out 3 times, so it is parked until a person unblocks it.", "parked"),
        (reasons_in, "100% other words, %(ref)s", "verbatim"),
        (
            errors_in,
            "The receiver answered 301 Moved Permanently. Redirects are not followed: give the final URL.",
            "http_answer redirected",
        ),
        (errors_in, "The receiver did not answer within 0.5 s.", "timed_out"),
        (errors_in, "The mail server answered 535. Check the user name and the password.", "smtp_answer check_login"),
        (errors_in, "The connection to the receiver failed (its certificate is not trusted).", "connection_failed"),
    ],
)
def test_stored_english_becomes_codes_that_give_the_same_english(convert, text, codes):
    sentences = convert(text)

    assert [one["code"] for one in sentences] == codes.split()
    assert in_english(sentences) == text


def test_a_sentence_inside_another_is_translated_too():
    sentences = errors_in("The connection to the receiver failed (its certificate is not trusted).")
    with translation.override("ru"):
        assert not any(letter.isascii() and letter.isalpha() for letter in translated(sentences))


def test_an_add_on_that_stores_finished_english_still_has_it_translated():
    text = stored("The receiver answered %(answer)s.") % {"answer": "404"}
    with translation.override("ru"):
        assert translated(text) == "Получатель ответил: 404."
