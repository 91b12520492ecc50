import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.cast import refused

TEXT = 'Починить ВХОД: 我们准备发布新版本。 fix-login in C++ said "NEAR" (x* OR y) it\'s 50% done 🚀 नमस्ते ทดสอบระบบ'


@pytest.mark.parametrize(
    "words",
    [
        "вход",
        "почин",
        "发布",
        "发",
        "本",
        "准备发布",
        "LOGIN",
        "fix-login",
        "c++",
        '"near"',
        "x* OR y)",
        "it's",
        "50%",
        "🚀",
        "नमस्ते",
        "ระบบ",
    ],
)
def test_a_word_is_found_by_its_beginning_in_any_script(manager, writer, words):
    sent = manager.send(to="writer", body=TEXT)
    manager.send(to="writer", body="Nothing to see")
    assert [letter["id"] for letter in writer.list("letters", q=words)] == [sent["id"]]


@pytest.mark.parametrize(
    "words", ["выход", "发版", "login OR absent", "login NOT absent", "log* !", "terms:login\\", "_", "$"]
)
def test_operators_are_only_more_text_to_find(manager, writer, words):
    manager.send(to="writer", body=TEXT)
    assert writer.list("letters", q=words) == []


def test_a_letter_does_not_answer_for_the_confirmation_with_its_number(owner, manager, writer):
    manager.send(to="writer", body="albatross")
    asked = manager.ask()
    assert manager.list("confirmations", q="albatross") == []

    owner.decide(asked, "reject", feedback="Mind the albatross")
    assert [found["id"] for found in manager.list("confirmations", q="albatross")] == [asked["id"]]


def test_too_many_words_are_refused(writer):
    assert "20" in refused(writer.get("letters", q="a " * 21), 400, "invalid")["detail"]


def test_any_word_of_any_text_finds_it(manager, writer):
    @settings(max_examples=100)
    @given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1, max_size=12))
    def check(word):
        sent = manager.send(to="writer", body=f"before {word} after")
        assert writer.list("letters", q=word, limit=1)[0]["id"] == sent["id"]

    check()
