"""A Markdown page as a flat run of pieces, as its writer saw them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from textwrap import dedent

from markdown_it.tree import SyntaxTreeNode

from portal.client.memory_files import cues
from portal.client.memory_files.documents import Markdown, line_of, words_of
from portal.text.raw_output import is_raw_output

_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*+)([^<>]*)>")
_HTML_HEADING = re.compile(r"<(summary|h[1-6])\b[^<>]*>([^\n]*)</\1>")
_LAYOUT = {"div", "p", "details", "section", "center", "ul", "ol"}
_LIST_MARK = re.compile(r"\s*(?:[-+*]|\d+[.)])\s*")
_ITEM = re.compile(r"\s*(?:[-+*]|\d+[.)])\s")
# In “>= 3 reviewers” the sign is no mark of a quotation.
_QUOTE_MARK = re.compile(r"^ {0,3}>(?![=\d]) ?")
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_LISTS = ("bullet_list", "ordered_list")
_CODE = ("fence", "code_block")
BELOW_HEADINGS = 7


class Kind(StrEnum):
    HEADING = "heading"
    OPENING = "opening tag"
    CLOSING = "closing tag"
    PARAGRAPH = "paragraph"
    ITEM = "item"
    CODE = "code"
    COMMENT = "comment"
    MARKUP = "markup"
    RULER = "ruler"


@dataclass(frozen=True)
class Piece:
    line: int
    kind: Kind
    text: str
    level: int = 0
    # Of an item in a numbered list, as it is written.
    number: str = ""
    # Of the first row of a table, or the first of some stressed lines: it does not go on with a list above it.
    is_first: bool = False


def pieces_of(page: Markdown) -> list[Piece]:
    loose = list(_loose_lines(page))
    if loose:
        taken = {piece.line for piece in loose}
        page = Markdown("\n".join("" if number in taken else line for number, line in enumerate(page.lines, 1)))
    pieces = [piece for node in page.blocks.children for piece in _pieces(page, node)]
    return sorted([*loose, *pieces], key=lambda piece: piece.line)


def _loose_lines(page: Markdown) -> Iterator[Piece]:
    """Lines that Markdown joins to their neighbours for want of an empty line: a tag, or the next list's lead-in."""
    closed = {tag[2] for line in page.lines if (tag := _TAG.fullmatch(line)) and tag[1]}
    for node in page.blocks.children:
        if node.type in (*_CODE, "heading") or (node.type == "html_block" and "<!--" in node.content):
            continue
        for number, line in enumerate(page.source(node), line_of(node)):
            following = next(filter(None, page.lines[number : number + 3]), "")
            if (tag := _TAG.fullmatch(line)) and tag[2] in closed:
                words = "" if tag[2] in _LAYOUT else f"{tag[2]}{tag[3]}"
                yield Piece(number, Kind.CLOSING if tag[1] else Kind.OPENING, words)
            elif heading := _HTML_HEADING.fullmatch(line.strip().removeprefix("<details>")):
                if line.startswith("<details>") and "details" in closed:
                    yield Piece(number, Kind.OPENING, "")
                level = BELOW_HEADINGS if heading[1] == "summary" else int(heading[1][1])
                yield Piece(number, Kind.HEADING, _TAG.sub("", heading[2]).strip(), level)
            elif line[:1].strip() and _stands_apart(node, line, following):
                yield Piece(number, Kind.PARAGRAPH, line)


def _stands_apart(node: SyntaxTreeNode, line: str, following: str) -> bool:
    if node.type == "table":
        return "|" not in line and not set(line) <= {*"-: "}
    if node.type not in (*_LISTS, "blockquote") or _ITEM.match(f"{line} ") or line.startswith(">"):
        return False
    # A line in lower case goes on with the sentence above it.
    return bool(_ITEM.match(following)) and not line[0].islower() and (cues.ends_open(line) or cues.is_bold(line))


def _pieces(page: Markdown, node: SyntaxTreeNode) -> Iterator[Piece]:
    line, source = line_of(node), page.source(node)
    if node.type in _LISTS:
        for item in node.children:
            first, *rest = page.source(item)
            said = _LIST_MARK.sub("", first, count=1) + "\n" + dedent("\n".join(rest))
            yield Piece(line_of(item), Kind.ITEM, said.strip(), number=item.info)
    elif node.type == "table":
        yield from _rows(page, node)
    elif node.type == "heading":
        words = words_of(node)
        # A sentence with a ruler right below it was not meant as a heading.
        if len(source) > 1 and (len(source) > 2 or words.endswith((".", "。"))):
            yield from (Piece(line, Kind.PARAGRAPH, words), Piece(line, Kind.RULER, ""))
        else:
            yield Piece(line, Kind.HEADING, words, int(node.tag[1]))
    elif node.type == "html_block":
        said, comments = _COMMENT.subn("", node.content)
        if comments:
            yield Piece(line, Kind.COMMENT, "")
        if said.strip():
            yield Piece(line, Kind.PARAGRAPH if _TAG.sub("", said).strip() else Kind.MARKUP, said.strip())
    elif node.type == "blockquote":
        yield Piece(line, Kind.PARAGRAPH, "\n".join(_QUOTE_MARK.sub("", one) for one in source).strip())
    elif node.type == "hr":
        yield Piece(line, Kind.RULER, "")
    elif node.type in _CODE:
        yield Piece(line, Kind.CODE, dedent("\n".join(source)).strip())
    else:
        yield from _paragraph(line, dedent("\n".join(source)).strip())


def _paragraph(line: int, text: str) -> Iterator[Piece]:
    lines = text.split("\n")
    if cues.is_caption(text):
        yield Piece(line, Kind.HEADING, text, BELOW_HEADINGS)
    elif len(lines) > 1 and all(map(cues.is_stressed, lines)) and not is_raw_output(text):
        for number, rule in enumerate(lines, line):
            yield Piece(number, Kind.PARAGRAPH if cues.ends_open(rule) else Kind.ITEM, rule, is_first=number == line)
    else:
        yield Piece(line, Kind.PARAGRAPH, text)


def _rows(page: Markdown, table: SyntaxTreeNode) -> Iterator[Piece]:
    header, *rows = [row for part in table.children for row in part.children]
    names = [words_of(cell) for cell in header.children]
    if not rows:
        yield Piece(line_of(table), Kind.ITEM, "; ".join(filter(None, names)))
    for row in rows:
        written = page.source(row)[0].strip()
        # Markdown drops the cells beyond the last column, and a | in a command makes such a cell.
        if len(_CELL_EDGE.findall(written.strip("| "))) >= len(names):
            said = f"{' | '.join(names)}: {written.strip('| ')}"
        else:
            pairs = zip(names, map(words_of, row.children), strict=True)
            said = "; ".join(f"{name}: {value}" if name else value for name, value in pairs if value)
        yield Piece(line_of(row), Kind.ITEM, said, is_first=row is rows[0])
