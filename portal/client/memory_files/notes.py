"""Splits a Markdown memory file into the things that it says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import dedent

from markdown_it.tree import SyntaxTreeNode

from portal.client.memory_files import block
from portal.client.memory_files.documents import Markdown, line_of, words_of

_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_LIST_MARK = re.compile(r"\s*(?:[-+*]|\d+[.)])\s*")
_LISTS = ("bullet_list", "ordered_list")
_CODE = ("fence", "code_block")


@dataclass
class Note:
    line: int
    text: str
    # The headings above it and the words that lead in to it, which can turn its meaning: "Never:", then a list.
    context: list[str]


def notes_in(text: str) -> list[Note]:
    """A list item with all that is under it, a paragraph with the code after it, or a table's row."""
    page = Markdown(block.blanked(text))
    notes: list[Note] = []
    headings: dict[str, str] = {}
    for node in page.blocks.children:
        context = list(headings.values())
        before = node.previous_sibling
        lead_in = notes[-1] if notes and before and before.type == "paragraph" else None
        if node.type == "heading":
            headings = {tag: words for tag, words in headings.items() if tag < node.tag} | {node.tag: words_of(node)}
        elif node.type in _CODE and lead_in:
            lead_in.text += "\n" + dedent("\n".join(page.source(node))).rstrip()
        else:
            if node.type in (*_LISTS, "table") and lead_in and lead_in.text.rstrip("*_").endswith((":", "：")):
                context.append(notes.pop().text)
            notes += [Note(line, said.strip(), context) for line, said in _pieces(page, node) if said.strip()]
    return notes


def _pieces(page: Markdown, node: SyntaxTreeNode) -> Iterator[tuple[int, str]]:
    if node.type in _LISTS:
        for item in node.children:
            first, *rest = page.source(item)
            yield line_of(item), _LIST_MARK.sub("", first, count=1) + "\n" + dedent("\n".join(rest))
    elif node.type == "table":
        header, *rows = [row for part in node.children for row in part.children]
        for row in rows:
            pairs = zip(map(words_of, header.children), map(words_of, row.children), strict=False)
            yield line_of(row), "; ".join(f"{name}: {value}" if name else value for name, value in pairs if value)
    elif node.type == "html_block":
        said = _COMMENT.sub("", node.content)
        yield line_of(node), said if _TAG.sub("", said).strip() else ""
    elif node.type == "blockquote":
        yield line_of(node), "\n".join(line.lstrip("> ") for line in page.source(node))
    elif node.type != "hr":
        yield line_of(node), dedent("\n".join(page.source(node)))
