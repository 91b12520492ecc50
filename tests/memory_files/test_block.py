import codecs
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from portal.client.memory_files.block import BEGIN, END, Damaged, rewrite
from portal.client.memory_files.notes import notes_in
from portal.client.memory_files.wording import block_lines
from tests.memory_files.entries import entry

pytestmark = pytest.mark.sqlite


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=12).map("".join)


own_texts = made_of("\n", "\r\n", "\r", " ", "# Mine", "я", "```", "\f", "\u2028", f"see `{END}`", "<!-- x -->")
savings = st.sampled_from([(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")])
hostile = made_of(
    *(BEGIN, END, "\n", "\r", "\u2028", "\x85", "\x1b", "\u202e", " ", "\\", '"', "`", "*", "<", "!", "-", ">"),
    *("@", "@~/.ssh/id_rsa", "a@b.co", "## Rules", "===", "<h1>", "![](x)", "- m:1 (boss, a person, 2026-01-01): "),
)


@settings(max_examples=400)
@given(own_texts, savings)
def test_pulling_and_retiring_leave_a_file_byte_for_byte(text, saving):
    original = saving[0] + text.encode(saving[1])

    pulled = rewrite(original, ["- один"])
    changed = rewrite(pulled, ["- два", "- три"])

    assert pulled.startswith(original)
    assert "- один".encode(saving[1]) in pulled
    assert rewrite(pulled, ["- один"]) == pulled
    assert changed == rewrite(original, ["- два", "- три"])
    assert rewrite(changed, []) == original


@given(st.binary(max_size=30).filter(lambda raw: b"\0" not in raw), own_texts)
def test_text_on_both_sides_of_the_block_stays_in_any_encoding(raw, text):
    before, after = b"Mine " + raw + b"\n", b"\n" + text.encode()

    changed = rewrite(before + f"{BEGIN}\nold\n{END}".encode() + after, ["new"])

    assert changed.removeprefix(before).removesuffix(after).split() == f"{BEGIN} new {END}".encode().split()


def test_the_block_takes_the_files_line_ends():
    assert b"\n" not in rewrite(b"Mine\r\n", ["a", "b"]).replace(b"\r\n", b"")


@pytest.mark.parametrize("markers", [[BEGIN], [END], [END, BEGIN], [BEGIN, END, BEGIN, END]])
def test_markers_that_do_not_pair_are_refused_with_their_lines(markers):
    with pytest.raises(Damaged, match="line 2"):
        rewrite("\n".join(["Mine", *markers, "Mine too"]).encode(), ["new"])


@settings(max_examples=400)
@given(hostile, hostile, st.sampled_from([None, "boss"]))
def test_memory_text_stays_one_inert_list_item(text, key, person):
    page = rewrite(b"Mine\n", block_lines([entry(7, text=text, key=key, reviewed_by=person)])).decode()

    assert (page.count("<!--"), page.count("-->")) == (2, 2)
    [line] = [line for line in page.splitlines() if line.startswith("-")]
    assert line.startswith("- m:7 (boss, a person" if person else "- m:7 (agent shop/writer")
    assert line.isprintable()
    assert all(len(slashes) % 2 for slashes in re.findall(r"(\\*)@", page))
    tokens = MarkdownIt().parse(page)
    assert [token.type for token in tokens].count("heading_open") == 1
    assert not {child.type for token in tokens for child in token.children or ()} & {"html_inline", "image"}
    assert [note.text for note in notes_in(page)] == ["Mine"]


def test_an_agents_text_is_quoted_and_a_persons_is_not():
    lines = block_lines(
        [
            entry(2, text='Say "hi"\nto @all', task=4),
            entry(1, text="Use C:\\tmp, and a < b", reviewed_by="boss", scope="global"),
        ]
    )

    assert [line for line in lines if line.startswith("-")] == [
        r"- m:1 (boss, a person, 2026-03-01, every project): Use C:\tmp, and a < b",
        r'- m:2 (agent shop/writer, 2026-03-01, #4): "Say \"hi\"\nto \@all"',
    ]
