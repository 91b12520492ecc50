"""Text is folded a piece at a time. That must change nothing for prose, and bound the work for all else."""

import unicodedata
from random import Random

import pytest

from devtools.awkward import AWKWARD
from portal import limits
from portal.text.excerpts import excerpt
from portal.text.shortening import shortened
from portal.text.spelling import fold, normalized
from tests.admin.desk import Desk
from tests.cast import ok

pytestmark = pytest.mark.sqlite

PROSE = "Straße Việt ἄνθρωπος Йошкар-Ола 한국어로 ｶﾞｷﾞ ＡＢＣ oﬃce İzmir"
PROSE += " किताबों கொண்டு 数据库，的备份 …… 👩\u200d💻 ≠ ① x²"


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_prose_is_folded_as_if_in_one_piece(form):
    random = Random(0)
    words = [word + random.choice(["", " ", "\n"]) for word in random.choices(PROSE.split(), k=20_000)]
    text = unicodedata.normalize(form, "".join(words))
    assert fold(text) == unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    assert normalized(text, "NFC") == unicodedata.normalize("NFC", text)


def test_no_long_text_reaches_the_normaliser_whole_or_swells(monkeypatch, manager, writer, owner):
    longest, normalize = [0], unicodedata.normalize

    def measuring(form, text):
        longest[0] = max(longest[0], len(text))
        return normalize(form, text)

    monkeypatch.setattr(unicodedata, "normalize", measuring)
    body = "a" + "\u0301" * 32_500 + "\u0316" * 32_500 + " ｎｅｅｄｌｅ"
    letter = manager.send(to="human", body=body, type="task_assign")
    manager.send(to="writer", body=body, type="task_assign")
    ok(manager.post("tasks", title="Read", description=body), 201)
    manager.ask(body=body)
    assert [hit["excerpt"][-6:] for hit in manager.list("search", q="needle")] == ["ｎｅｅｄｌｅ"] * 4
    manager.read("briefing")
    desk = Desk(owner)
    pages = [desk.get("index"), desk.get("messaging_letter_change", letter["id"])]
    assert [page.status_code for page in pages] == [200, 200]
    assert 0 < longest[0] <= limits.LINE_CHARS

    for kind, make in AWKWARD.items():
        assert len(fold(make(2000, Random(0)))) <= 4 * 2000, kind


def test_a_match_is_marked_in_its_place_after_text_that_folds_to_another_length():
    shown = excerpt("Straße oﬃce e\u0301 " * 500 + "ＢＡＣＫＵＰ is due", ["backup"])
    assert [piece for piece, matched in shown.pieces if matched] == ["ＢＡＣＫＵＰ"]


def test_accents_count_when_text_is_shortened_and_stay_with_their_letter():
    assert len(shortened("a" + "\u0301" * 1000, 10)) == 10
    assert shortened("cafe\u0301 noir", 5) == "caf…"
