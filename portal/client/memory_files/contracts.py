"""Reads the `## Memory Contract` section of a SKILL.md. The portal judges what it says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it.tree import SyntaxTreeNode

from portal import limits
from portal.client.memory_files.documents import Markdown, line_of, read_text, unusable, words_of
from portal.client.memory_files.wording import TITLES

_EXAMPLE = "- review findings -> `learning_candidates`"
_NAME = re.compile(r"""^name *[:=][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^#\n]*))""", re.MULTILINE | re.IGNORECASE)
_ARROW = re.compile(r"(?:-{1,2}|[–—=])(?:>|&gt;)|[→⇒⟶]|[:：](?= ?`\w+`\.?$)")
_TARGET = re.compile(r"[*_ ]*`([^`]+)`|[*_ ]*([\w -]+)")
_LABELS = {"never long term": "never_long_term", "write rules": "write_rules", "adapter": "adapter"}
# Other words for them, as in "Adapter Assumption". Under these, what reads as a mapping of a type is still one.
_TOPICS = {
    "adapter": re.compile(r"\b(?:adapt[eo]rs?|fallbacks?|storage|paths|адаптер\w*)\b|适配"),
    "write_rules": re.compile(r"\b(?:writ(?:e|ing) (?:rule|polic|mode)|constraints|exclusions)"),
}
_CLASSES = {*TITLES, "learning_candidates"}
_PLACE = re.compile(r"[/\\]|\.[a-z]{2,8}\b")


@dataclass
class Contract:
    name: str
    types: dict[str, str] = field(default_factory=dict)
    never_long_term: list[str] = field(default_factory=list)
    write_rules: list[str] = field(default_factory=list)
    adapter: list[str] = field(default_factory=list)
    # The lines of list items that say none of these things.
    passed_over: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class _Label:
    field: str = ""
    takes_mappings: bool = False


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
    _read_blocks(contract, list(_section(page)), _Label())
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


def _read_blocks(contract: Contract, blocks: list[SyntaxTreeNode], outer: _Label) -> None:
    """A label such as "Write rules:" holds for the list that follows it, and a heading's for its whole section."""
    headings: dict[str, _Label] = {}
    section = current = outer
    for node in blocks:
        if node.type == "heading":
            headings = {tag: label for tag, label in headings.items() if tag < node.tag}
            section = [outer, *headings.values()][-1]
        if node.type in ("heading", "paragraph"):
            in_list = bool(node.parent and node.parent.type == "list_item")
            lines = [words_of(node)] if in_list else words_of(node).split("\n")
            for number, written in enumerate(lines, line_of(node)):
                line = " ".join(written.split())
                is_label = node.type == "heading" or line.rstrip("*_").endswith((":", "：")) or line.endswith("**")
                current = _read_line(contract, number, line, section, in_list=in_list, is_label=is_label)
            if node.type == "heading":
                # Prose may stand between the heading and its list, and so may another list of mappings.
                section = headings[node.tag] = _Label(current.field)
        elif node.type == "table":
            contract.passed_over.append(line_of(node))
        else:
            _read_blocks(contract, node.children, current)


def _read_line(contract: Contract, number: int, line: str, label: _Label, *, in_list: bool, is_label: bool) -> _Label:
    """Returns the label for what follows."""
    head, colon, rest = line.replace("：", ":").partition(":")
    if own := _LABELS.get(_key(head)):
        _add(contract, own, rest.lstrip("*_ "))
        return _Label(own, takes_mappings=True)
    left, *right = (part.strip('`*_"“”. ') for part in _ARROW.split(line))
    is_place = bool(right) and left in _CLASSES and bool(_PLACE.search(right[0].split(" ")[0]))
    maps_a_type = bool(right) and left not in _CLASSES and not _PLACE.search(right[0].split(" ")[0])
    if label.field and in_list and (label.takes_mappings or not maps_a_type):
        _add(contract, label.field, line)
        return label
    if is_place:
        _add(contract, "adapter", line)
        return label
    topic = next((name for name, words in _TOPICS.items() if words.search(_key(head))), None)
    if topic and (is_label or (colon and in_list)) and (not maps_a_type or _ARROW.search(rest)):
        _add(contract, topic, rest.lstrip("*_ "))
        return _Label(topic)
    _read_mapping(contract, number, line, in_list=in_list)
    return label


def _read_mapping(contract: Contract, number: int, line: str, *, in_list: bool) -> None:
    name, *targets = _ARROW.split(line)
    target = _TARGET.match(targets[0]) if targets else None
    # Outside a list, only a line that is nothing but a mapping is one.
    if not in_list and not (target and target[1] and target.end() == len(targets[0].rstrip(".")) and "." not in name):
        return
    if not targets:
        if not line.rstrip("*_").endswith(":"):
            contract.passed_over.append(number)
        return
    name = re.sub(r"[`*\"“”]", "", name).strip("-_ ")
    if len(targets) > 1 or not name or not target or re.match(r" ?(?:or|and|[,/]) ?`", targets[0][target.end() :]):
        raise ValueError(f"Line {number} must map one name to one class, as in: {_EXAMPLE}")
    goes_to = (target[1] or target[2].partition(" - ")[0]).strip("_ ")
    if contract.types.setdefault(name, goes_to) != goes_to:
        raise ValueError(f"Line {number} maps “{name[: limits.NAME_CHARS]}” a second time, to something else.")


def _add(contract: Contract, label: str, text: str) -> None:
    parts = [part.strip("`*. ") for part in text.split(",")] if label == "never_long_term" else [text]
    getattr(contract, label).extend(filter(None, parts))
