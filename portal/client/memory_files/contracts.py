"""Reads the `## Memory Contract` section of a SKILL.md. The portal judges what it says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it.tree import SyntaxTreeNode

from portal import limits
from portal.client.memory_files.documents import Markdown, line_of, read_text, unusable, words_of

_EXAMPLE = "- review findings -> `learning_candidates`"
_NAME = re.compile(r"""^name *:[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^#\n]*))""", re.MULTILINE | re.IGNORECASE)
_ARROW = re.compile(r"(?:-{1,2}|[–—=])(?:>|&gt;)|[→⇒⟶]|[:：](?= ?`\w+`\.?$)")
_TARGET = re.compile(r"[*_ ]*`([^`]+)`|[*_ ]*([\w -]+)")
_LABELS = {"never long term": "never_long_term", "write rules": "write_rules", "adapter": "adapter"}


@dataclass
class Contract:
    name: str
    types: dict[str, str] = field(default_factory=dict)
    never_long_term: list[str] = field(default_factory=list)
    write_rules: list[str] = field(default_factory=list)
    adapter: list[str] = field(default_factory=list)
    # The lines of list items that say none of these things.
    passed_over: list[int] = field(default_factory=list)


def read_contract(path: Path) -> Contract:
    """`path` is the file or its folder."""
    if path.is_dir():
        path = min((file for file in path.iterdir() if file.name.lower() == "skill.md"), default=path / "SKILL.md")
    try:
        return contract_in(read_text(path), folder_name=path.resolve().parent.name)
    except ValueError as error:
        raise unusable(path, str(error)) from None


def contract_in(text: str, *, folder_name: str) -> Contract:
    page = Markdown(text)
    named = _NAME.search(page.front_matter)
    contract = Contract((named and named[named.lastindex or 0].strip()) or folder_name)
    if "/" in contract.name or not contract.name.strip("."):
        raise ValueError("Give the skill a `name` with no slash in its front matter.")
    _read_blocks(contract, list(_section(page)), label=None)
    if not contract.types:
        raise ValueError(f"The Memory Contract maps nothing. Write each mapping as a list item: {_EXAMPLE}")
    return contract


def _key(words: str) -> str:
    """`2. **Memory-Contract** (draft):` is `memory contract`."""
    return " ".join(re.findall(r"[^\W\d_]+", words.partition("(")[0].lower()))


def _section(page: Markdown) -> Iterator[SyntaxTreeNode]:
    blocks = page.blocks.children
    starts = [node for node in blocks if node.type == "heading" and _key(words_of(node)) == "memory contract"]
    if not starts:
        raise ValueError("There is no heading `## Memory Contract`.")
    if len(starts) > 1:
        raise ValueError(f"Lines {line_of(starts[0])} and {line_of(starts[1])} both begin a Memory Contract. Keep one.")
    for node in blocks[blocks.index(starts[0]) + 1 :]:
        if node.type == "heading" and node.tag <= starts[0].tag:
            return
        yield node


def _read_blocks(contract: Contract, blocks: list[SyntaxTreeNode], label: str | None) -> None:
    """A label such as "Write rules:" holds for the list that follows it."""
    current = label
    for node in blocks:
        if node.type in ("heading", "paragraph"):
            in_list = bool(node.parent and node.parent.type == "list_item")
            lines = [words_of(node)] if in_list else words_of(node).split("\n")
            for number, line in enumerate(lines, line_of(node)):
                current = _read_line(contract, number, " ".join(line.split()), label, in_list=in_list)
        elif node.type == "table":
            contract.passed_over.append(line_of(node))
        else:
            _read_blocks(contract, node.children, current)


def _read_line(contract: Contract, number: int, line: str, label: str | None, *, in_list: bool) -> str | None:
    """Returns the label for what follows."""
    head, _colon, rest = line.partition(":")
    if own := _LABELS.get(_key(head)):
        _add(contract, own, rest.lstrip("*_ "))
        return own
    if label and in_list:
        _add(contract, label, line)
        return label
    name, *targets = _ARROW.split(line)
    target = _TARGET.match(targets[0]) if targets else None
    # Outside a list, only a line that is nothing but a mapping is one.
    if not in_list and not (target and target[1] and target.end() == len(targets[0].rstrip(".")) and "." not in name):
        return None
    if not targets:
        if not line.rstrip("*_").endswith(":"):
            contract.passed_over.append(number)
        return None
    name = re.sub(r"[`*\"“”]", "", name).strip("-_ ")
    if len(targets) > 1 or not name or not target or re.match(r" ?(?:or|and|[,/]) ?`", targets[0][target.end() :]):
        raise ValueError(f"Line {number} must map one name to one class, as in: {_EXAMPLE}")
    goes_to = (target[1] or target[2].partition(" - ")[0]).strip("_ ")
    if contract.types.setdefault(name, goes_to) != goes_to:
        raise ValueError(f"Line {number} maps “{name[: limits.NAME_CHARS]}” a second time, to something else.")
    return None


def _add(contract: Contract, label: str, text: str) -> None:
    parts = [part.strip("`*. ") for part in text.split(",")] if label == "never_long_term" else [text]
    getattr(contract, label).extend(filter(None, parts))
