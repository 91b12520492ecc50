import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from portal.admin import markdown
from portal.admin.markdown import render
from tests.admin.desk import Desk, url
from tests.admin.test_inert import Inspector

pytestmark = pytest.mark.sqlite

PIECES = [
    "<script>",
    "<hostile>",
    "[",
    "](",
    ")",
    "![",
    "javascript:",
    "JaVa&#x53;cript:",
    "https://a.example",
    "`",
    "```",
    "\n",
    "<",
    ">",
    '"',
    " onclick=",
    "|",
    "-",
    "i:1",
    "*",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_becomes_active(text):
    Inspector().feed(render(text))


def test_refs_are_links_except_in_code_links_and_urls():
    page = render("See i:12, c:3. Not `i:4`, [i:5](https://a.example), https://a.example/i:6, wiki:7 or i:0.")
    assert re.findall(r'href="([^"]+)"', page) == [
        url("messaging_letter_change", 12),
        url("messaging_confirmation_change", 3),
        "https://a.example",
    ]


def test_a_link_cannot_pose_as_a_page_of_the_portal():
    assert "href" not in render("[Approve](/admin/logout/) [x](//evil.example)")


@pytest.mark.parametrize(
    "text",
    ["> " * 30 + "and delete it all", "- " * 30 + "and delete it all", "[x]: https://a.example 'and delete it all'"],
)
def test_nothing_that_is_asked_for_is_hidden_from_the_reader(text):
    assert "and delete it all" in render(text)


def test_text_that_is_too_costly_to_format_is_shown_as_written(monkeypatch):
    monkeypatch.setattr(markdown, "_CPU_SECONDS", 0.001)
    text = "[*<" * 20_000
    assert render(text) == f'<p class="verbatim">{html.escape(text)}</p>'


def test_a_page_formats_texts_only_until_its_own_time_is_spent(monkeypatch, owner, manager, writer):
    first = manager.send(to="writer", subject="Plan", body="**one**")
    writer.send(in_reply_to=first["id"], body="**two**")
    for seconds, formatted in [(0, 1), (60, 2)]:
        monkeypatch.setattr(markdown, "_PAGE_CPU_SECONDS", seconds)
        page = Desk(owner).get("messaging_letter_change", first["id"]).content.decode()
        assert len(re.findall("<strong>(one|two)</strong>", page)) == formatted
        assert len(re.findall(r'"verbatim">\*\*(one|two)', page)) == 2 - formatted
