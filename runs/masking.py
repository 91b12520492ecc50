"""Takes secrets and terminal codes out of what a program printed, in time linear in the text."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise

from governance.credentials import Span, credential_spans
from portal import limits
from portal.text.printed import INVISIBLE, MASK, SECRET_NAME, cut, spelled_out, without_codes
from runs.models import EntryKind, TranscriptEntry

# In a program's output these are secrets whatever they look like. In prose they need not be.
_BY_PLACE = [
    re.compile(
        rf"""{SECRET_NAME}(?:=|\\?["']?(?:: | = |:)(?=\\?["']))"""
        r"""(?:\\?"([^"\n]+)|'([^'\n]+)|(?![$=])([^\s"']+))"""
    ),
    re.compile(
        r"""(?:[Aa]uthorization|AUTHORIZATION|-[Aa](?:pi|PI)-[Kk]ey|Cookie)\\?["']?: {0,9}\\?["']?"""
        r"""(?:(?:[Bb]earer|Basic|[Tt]oken) )?+([^\n"']+)"""
    ),
    # The rest of a secret whose start was masked in the entry before.
    re.compile(rf"{re.escape(MASK)}([\w+/=-]+(?:\.[\w-]+)*)", re.ASCII),
]
# In JSON and in URLs a key may follow `\n` or `%3D`, which would hide the edge of the word.
_ESCAPE = re.compile(r"\\[nrt]|\\u001b\[[0-9;]{0,20}m|%(?:3D|20|22)(?=[\w-]{20})")
_KEY_EDGE = re.compile(r"(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{0,5}")
_KEY_LINE = re.compile(r"[A-Za-z0-9+/=]{32,}")
# Its short last line, which may be numbered or be part of a diff.
_KEY_REST = re.compile(r"(?:\s{0,9}[0-9]{1,9}\W|\n?[ -])?[A-Za-z0-9+/=\n]*")
# Between two lines of a key there may be headers, line numbers or a log's prefix.
_KEY_GAP = 240
_LOOK_BACK = 1000
_STREAMED = (EntryKind.MESSAGE, EntryKind.THOUGHT, EntryKind.OUTPUT, EntryKind.RESULT)


def masked(text: str) -> str:
    text = _bare(text)
    return spelled_out(_hide(text, [*_secrets(text), *_private_keys(text)[0]]))


def mask_entries(entries: Sequence[TranscriptEntry], *, after: TranscriptEntry | None) -> None:
    """Changes the entries, and `after`, the stored one before them, if a secret begins in it."""
    if not entries:
        return
    before = after or TranscriptEntry()
    texts = [before.text[-_LOOK_BACK:], *(_bare(entry.text) for entry in entries)]
    lines = [f"{text}\n" for text in texts]
    keys, entries[-1].in_key = _private_keys("".join(lines[1:]), inside=before.in_key)
    found = [[], *_shared_out(chain(keys, _secrets("".join(lines[1:]))), lines[1:])]
    # An entry may end in the middle of a word, so those that could go on from each other are also read as one.
    goes_on = [
        one.kind in _STREAMED and (one.kind, one.call) == (other.kind, other.call)
        for one, other in pairwise([before, *entries])
    ]
    if any(joins and not text.endswith("\n") for joins, text in zip(goes_on, texts, strict=False)):
        joined = [text if joins else f"{text}\n" for joins, text in zip([*goes_on, False], texts, strict=True)]
        for spans, more in zip(found, _shared_out(_secrets("".join(joined)), joined), strict=True):
            spans += more
    before.text = before.text[:-_LOOK_BACK] + _hide(texts[0], found[0])
    for entry, text, spans in zip(entries, texts[1:], found[1:], strict=True):
        entry.text = cut(spelled_out(_hide(text, spans)), limits.ENTRY_CHARS)
        entry.title = entry.title and cut(masked(entry.title), limits.LINE_CHARS)


def _bare(text: str) -> str:
    """Invisible characters stay, to be spelled out, unless they might hide a secret."""
    text = without_codes(text)
    visible = INVISIBLE.sub("", text)
    if len(visible) == len(text):
        return text
    return visible if any(_secrets(visible)) or _KEY_EDGE.search(visible) else text


def _secrets(text: str) -> Iterator[Span]:
    for pattern in _BY_PLACE:
        yield from (match.span(match.lastindex or 0) for match in pattern.finditer(text))
    yield from credential_spans(_ESCAPE.sub(lambda escape: " " * len(escape[0]), text))


def _private_keys(text: str, *, inside: bool = False) -> tuple[list[Span], bool]:
    """The bodies of private keys, also of one that lacks its first or last line, and whether the text ends in one."""
    spans, start = [], 0
    for edge in _KEY_EDGE.finditer(text):
        between = text[start : edge.start()].rstrip("-")
        length = _key_length(between) if inside else 0
        if edge[1] == "END":
            spans.append((start + len(between) - _key_length(between[::-1]), start + len(between)))
            length = len(between) if inside and len(between) - length < _KEY_GAP else length
        spans.append((start, start + length))
        start, inside = edge.end(), edge[1] == "BEGIN"
    if inside:
        end = start + _key_length(text[start:])
        inside = len(text) - end < _KEY_GAP
        spans.append((start, len(text) if _KEY_REST.fullmatch(text, end) else end))
    return spans, inside


def _key_length(text: str) -> int:
    end = 0
    for line in _KEY_LINE.finditer(text):
        if line.start() - end > _KEY_GAP:
            break
        end = line.end()
    return end


def _shared_out(spans: Iterable[Span], parts: Sequence[str]) -> list[list[Span]]:
    """Spans of the parts' joined text, as spans of each part."""
    starts = [0, *accumulate(map(len, parts))]
    shares: list[list[Span]] = [[] for _ in parts]
    for start, end in _merged(spans):
        for index in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
            shares[index].append((max(start - starts[index], 0), end - starts[index]))
    return shares


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif start < end:
            merged.append((start, end))
    return merged


def _hide(text: str, spans: Iterable[Span]) -> str:
    pieces, place = [], 0
    for start, end in _merged(spans):
        hidden = text[start:end]
        pieces += [text[place:start], hidden.replace(hidden.strip(), MASK, 1) if hidden.strip() else hidden]
        place = end
    return re.sub(rf"(?:{re.escape(MASK)}){{2,}}", MASK, "".join([*pieces, text[place:]])) if pieces else text
