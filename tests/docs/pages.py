"""The manual's pages, parsed as a Markdown viewer would."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from markdown_it import MarkdownIt

from devtools.servers.portal import SOURCE_ROOT


@dataclass
class Page:
    path: Path

    def __str__(self):
        return str(self.path.relative_to(SOURCE_ROOT))

    @cached_property
    def blocks(self):
        return MarkdownIt().enable("table").parse(self.path.read_text(encoding="utf-8"))

    @property
    def spans(self):
        return [span for block in self.blocks for span in block.children or ()]

    @property
    def code(self):
        return [span.content for span in self.spans if span.type == "code_inline"]

    @property
    def links(self):
        """The file and the anchor of each relative link or picture."""
        targets = [span.attrs.get("href") or span.attrs.get("src") for span in self.spans]
        parts = [target.partition("#") for target in targets if target and not re.match(r"\w+:", target)]
        return [((self.path.parent / file).resolve() if file else self.path, anchor) for file, _, anchor in parts]

    @property
    def anchors(self):
        titles = [self.blocks[n + 1].content for n, block in enumerate(self.blocks) if block.type == "heading_open"]
        return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


PACKAGES = ("portal", "messaging", "tasks", "governance", "devtools")
README = Page(SOURCE_ROOT / "README.md")
PAGES = [README, *map(Page, [SOURCE_ROOT / "CONTRIBUTING.md", *sorted(SOURCE_ROOT.glob("docs/**/*.md"))])]
