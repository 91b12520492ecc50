"""Splits a Markdown memory file into the things that it says, each with the words that its meaning depends on."""

import re
from dataclasses import dataclass, field, replace
from itertools import groupby

from portal import limits
from portal.client.memory_files import block, cues
from portal.client.memory_files.documents import Markdown
from portal.client.memory_files.pieces import Kind, Piece, pieces_of
from portal.text.raw_output import is_raw_output

# Cursor, Copilot and Claude Code each have a key that limits a file's rules to some paths.
_PATHS = re.compile(r"^(?:paths|globs|applyTo) *[:=](.*(?:\n[ \t\]-].*)*)", re.MULTILINE)
_PATH = re.compile(r"""(?:\{[^{}]*\}|[^\s,"'])+""")
_EVERYWHERE = re.compile(r"^alwaysApply *: *true", re.MULTILINE | re.IGNORECASE)
_DEPTH = 20


class TooMuch(Exception):
    """The file is past a limit of one import."""


@dataclass
class Note:
    line: int
    text: str
    # All that stands above it, for the reviewer: its headings, and the words before its list.
    context: list[str]
    # The part of that which its meaning depends on: "In production, never:", then a list.
    terms: list[str] = field(default_factory=list)

    @property
    def wording(self) -> str:
        """The note as it can be told by itself."""
        said = [term + ("" if re.search(r"[:：.。!,，…][*_]*$", term) else ":") for term in self.terms]
        apart = self.text.startswith(("```", "~~~")) or is_raw_output(self.text)
        return (" ".join(said) + ("\n" if apart else " ") + self.text).lstrip()


@dataclass
class Reading:
    notes: list[Note] = field(default_factory=list)
    # The first line of each thing that is in no note, and what it is.
    left_out: list[tuple[int, str]] = field(default_factory=list)
    # The lines that forbid something, and may have been meant for more of what follows than they were joined to.
    not_joined: list[int] = field(default_factory=list)


def notes_in(text: str) -> list[Note]:
    return read(text).notes


def read(text: str) -> Reading:
    """A note is a list item with all that is under it, a paragraph with its code, or a table's row."""
    page = Markdown(block.blanked(text))
    reading = _Reader(pieces_of(page), _paths_in(page.front_matter)).read()
    if page.front_matter:
        reading.left_out.append((text.count("\n", 0, len(text) - len(text.lstrip())) + 1, "front matter"))
    if pulled := block.find(text):
        reading.left_out.append((text.count("\n", 0, pulled[0]) + 1, "pulled memory"))
    reading.notes.sort(key=lambda note: note.line)
    reading.left_out.sort()
    return reading


def _paths_in(front_matter: str) -> list[str]:
    found = None if _EVERYWHERE.search(front_matter) else _PATHS.search(front_matter)
    paths = [path for path in _PATH.findall(found[1].strip().strip("[]")) if path != "-"] if found else []
    return [f"For files that match {', '.join(f'`{path}`' for path in paths)}"] if paths else []


@dataclass
class _Above:
    """A heading, or a tag that is open."""

    piece: Piece
    is_term: bool
    is_used: bool = False


class _Reader:
    def __init__(self, pieces: list[Piece], paths: list[str]) -> None:
        self.reading, self.paths = Reading(), paths
        self.above: list[_Above] = []
        # The lead-ins that hold, the notes that they have led to, and a paragraph that merely stands above a list.
        self.leads: list[Piece] = []
        self.run: list[Note] = []
        self.beside: list[str] = []
        # Whether the items that come are exceptions to those notes.
        self.excepting = False
        self.pieces: list[Piece] = []
        for piece in pieces:
            if piece.kind in (Kind.COMMENT, Kind.MARKUP):
                self.reading.left_out.append((piece.line, piece.kind.value))
            else:
                self.pieces.append(piece)
        tops = [piece for piece in self.pieces if piece.level == 1]
        self.title = tops[0] if len(tops) == 1 else None

    def read(self) -> Reading:
        groups = [list(group) for _key, group in groupby(self.pieces, lambda one: bool(one.number) or id(one))]
        before = Kind.RULER
        for group, following in zip(groups, [*(group[0].kind for group in groups[1:]), Kind.RULER], strict=False):
            piece = group[0]
            if piece.is_first and before == Kind.ITEM:
                self._end_run()
            if piece.number:
                self._numbered(group, following)
            elif piece.kind == Kind.ITEM:
                self._item(piece, following)
            elif piece.kind == Kind.PARAGRAPH:
                self._paragraph(piece, before, following)
            elif piece.kind == Kind.CODE:
                self._code(piece)
            else:
                self._section(piece)
            before = piece.kind
        self._end_run()
        self._leave(0)
        wordless = [note for note in self.reading.notes if not any(map(str.isalnum, note.text))]
        self.reading.left_out += [(note.line, "no words") for note in wordless]
        self.reading.notes = [note for note in self.reading.notes if note not in wordless]
        return self.reading

    def _section(self, piece: Piece) -> None:
        if piece.kind == Kind.HEADING and self.leads and not self.run:
            self._promote_leads(piece.level)
        elif self.run or piece.kind != Kind.OPENING:  # A tag does not part a lead-in from its list.
            self._end_run()
        tags = [index for index, one in enumerate(self.above) if one.piece.kind == Kind.OPENING]
        if piece.kind == Kind.CLOSING and tags:
            self._leave(tags[-1])
        elif piece.kind == Kind.HEADING:
            deeper = [index for index, one in enumerate(self.above) if one.piece.level >= piece.level]
            self._leave(min((index for index in deeper if index > max(tags, default=-1)), default=len(self.above)))
        if piece.kind in (Kind.HEADING, Kind.OPENING):
            names_the_page = piece is self.title and not cues.sets_terms(piece.text)
            self.above.append(_Above(piece, bool(piece.text) and not (names_the_page or cues.is_general(piece.text))))
            if len(self.above) > _DEPTH:
                raise TooMuch(f"Line {piece.line} is inside more than {_DEPTH} headings and tags. Close some.")

    def _promote_leads(self, level: int) -> None:
        """A lead-in above a deeper heading holds for all the sections of that depth."""
        if self.above and self.above[-1].piece.level >= level:
            self._end_run()
            return
        text = " ".join(lead.text for lead in self.leads)
        self.above.append(_Above(replace(self.leads[0], text=text, level=level - 1), is_term=True))
        self.leads = []

    def _leave(self, depth: int) -> None:
        """A heading with nothing under it may be a rule itself."""
        while len(self.above) > depth:
            one = self.above.pop()
            if not one.is_used and one.is_term and cues.is_statement(one.piece.text):
                self._add(one.piece, leads=[])
            elif one.piece.text and not (one.is_used and one.is_term):
                self.reading.left_out.append((one.piece.line, "heading"))

    def _paragraph(self, piece: Piece, before: Kind, following: Kind) -> None:
        opens = cues.ends_open(piece.text) or (following == Kind.ITEM and cues.leads_in(piece.text))
        if self.run and cues.qualifies_the_last(piece.text):
            self._extend(self.run, piece.text)
            self.excepting = opens
            return
        if self.run and before == Kind.CODE and piece.text[:1].islower() and not (opens and following == Kind.ITEM):
            self._extend(self.run[-1:], piece.text)
            return
        under_bold = self.leads and cues.is_bold(self.leads[-1].text) and before != Kind.ITEM and not opens
        if self.run and (under_bold or cues.adds_more(piece.text)):
            self.run, self.excepting = [], False
        elif self.run:
            if self.leads and before == Kind.PARAGRAPH and not opens and cues.forbids(self.leads[-1].text):
                self.reading.not_joined.append(self.leads[-1].line)
            self._end_run()
        if opens and following != Kind.CODE:
            self.leads.append(piece)
            self._require_room(piece.line, sum(len(lead.text) for lead in self.leads))
        else:
            self.run = [self._add(piece, self.leads)]
            self.beside = [piece.text] if following == Kind.ITEM else []
            if self.beside and cues.forbids(piece.text):
                self.reading.not_joined.append(piece.line)

    def _item(self, piece: Piece, following: Kind) -> None:
        if self.excepting:
            self._extend(self.run, f"- {piece.text}")
        elif self.run and cues.qualifies_the_last(piece.text):
            self._extend(self.run[-1:], piece.text)
        elif cues.ends_open(piece.text) and "\n" not in piece.text and following == Kind.ITEM:
            # "- Never:" with its items beside it, where they should be under it.
            self.leads = [*(lead for lead in self.leads if lead.kind != Kind.ITEM or not self.run), piece]
            self.run = []
        else:
            self.run.append(self._add(piece, self.leads))

    def _numbered(self, items: list[Piece], following: Kind) -> None:
        """Steps make sense only together, and in their order."""
        above = [*(one.piece.text for one in self.above[-1:]), *(lead.text for lead in self.leads)]
        in_order = any(map(cues.tells_an_order, [*above, *(item.text for item in items)]))
        if len(items) > 1 and in_order and not self.excepting:
            steps = "\n".join(f"{item.number}. " + item.text.replace("\n", "\n   ") for item in items)
            self.run.append(self._add(replace(items[0], text=steps), self.leads))
            return
        for item in items:
            self._item(item, following if item is items[-1] else Kind.ITEM)

    def _code(self, piece: Piece) -> None:
        if self.run:
            self._extend(self.run if self.excepting else self.run[-1:], piece.text)
        else:
            self.run = [self._add(piece, self.leads)]

    def _end_run(self) -> None:
        if self.leads and not self.run:
            self._add(self.leads[-1], self.leads[:-1])
        self.leads, self.run, self.beside, self.excepting = [], [], [], False

    def _extend(self, notes: list[Note], text: str) -> None:
        for note in notes:
            note.text += "\n" + text
            self._require_room(note.line, len(note.text))

    def _add(self, piece: Piece, leads: list[Piece]) -> Note:
        led = [lead.text for lead in leads]
        context = [*(one.piece.text for one in self.above if one.piece.text), *led, *self.beside]
        note = Note(piece.line, piece.text, context)
        note.terms = [*self.paths, *(one.piece.text for one in self.above if one.is_term), *led]
        self._require_room(note.line, len(note.text) + sum(map(len, note.terms)))
        for one in self.above:
            one.is_used = True
        self.reading.notes.append(note)
        if len(self.reading.notes) > limits.MEMORY_IMPORT_ITEMS:
            raise TooMuch(
                f"It has more notes than the limit, {limits.MEMORY_IMPORT_ITEMS:,}. Split it at line {note.line}."
            )
        return note

    def _require_room(self, line: int, length: int) -> None:
        if length > limits.MEMORY_CHARS:
            raise TooMuch(
                f"The note on line {line} has over {limits.MEMORY_CHARS:,} characters with its lead-in. Split it."
            )
