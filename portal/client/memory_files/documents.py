"""Reads the text files that a user names."""

import re
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from portal import limits
from portal.client.errors import Refused
from portal.text.decoding import NotText, text_of

_FRONT_MATTER = re.compile(
    r"\s*(?:---\n+((?:#[^\n]*\n+)*[\w-]+ *:.*?\n)(?:---|\.\.\.)|\+\+\+(\n(?:.*?\n)??)\+\+\+)(?:\n|\Z)", re.DOTALL
)
# What a word processor or a chat leaves of a list, and of spaces.
_BULLET = re.compile(r"^([ \t]*)[•◦▪–—][ \t]+", re.MULTILINE)
SPACES = str.maketrans("\xa0\u202f\u3000", "   ")


def unusable(path: Path, cause: str) -> Refused:
    return Refused("bad_file", f"{path}: {cause}")


def read_bytes(path: Path, *, limit: int) -> bytes:
    try:
        if not path.is_file():
            raise unusable(path, "This is not a file." if path.exists() else "There is no such file.")
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise unusable(path, f"{error.strerror}.") from None
    if len(content) > limit:
        raise unusable(path, f"The limit is {limit // 2**20} MiB.")
    return content


def read_text(path: Path) -> str:
    try:
        return text_of(read_bytes(path, limit=limits.DOCUMENT_BYTES))
    except NotText as error:
        raise unusable(path, f"Line {error.line} is not UTF-8 text, or has a NUL. Save the file as UTF-8.") from None


class Markdown:
    """A page's front matter, and the blocks of the rest. `lines` are numbered as the file's are."""

    def __init__(self, text: str) -> None:
        text = "\n".join(line.rstrip() for line in text.translate(SPACES).split("\n"))
        front = _FRONT_MATTER.match(text)
        self.front_matter = front[1] or front[2] if front else ""
        if front:
            text = "\n" * front[0].count("\n") + text[front.end() :]
        text = _BULLET.sub(r"\1- ", text)
        self.lines = text.split("\n")
        # With `reference` on, a line such as `[db]: postgres` would vanish.
        parser = MarkdownIt().enable("table").disable(["inline", "reference"])
        self.blocks = SyntaxTreeNode(parser.parse(text))

    def source(self, node: SyntaxTreeNode) -> list[str]:
        return self.lines[slice(*node.map or (0, 0))]


def line_of(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 0


def words_of(node: SyntaxTreeNode) -> str:
    """The Markdown inside a heading, a paragraph or a cell."""
    return node.children[0].content
