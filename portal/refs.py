"""Refs: the short names of objects in prose, such as `i:12` and `#7`."""

import re
from enum import Enum

from portal import limits


class Kind(Enum):
    LETTER = "i:"
    TASK = "#"
    CONFIRMATION = "c:"
    MEMORY = "m:"
    FILE = "f:"
    TOKEN = "t:"
    CHANNEL = "ch:"
    RUN = "r:"
    PERMISSION = "p:"
    SCHEDULE = "s:"
    RESERVATION = "rs:"

    @property
    def noun(self) -> str:
        return self.name.lower()

    def ref(self, pk: int) -> str:
        return f"{self.value}{pk}"

    def parse(self, written: object) -> int:
        """The id in `12`, `"12"` or a ref of this kind. Anything else is a ValueError that says why."""
        kind, pk = split(str(written)) if type(written) in (int, str) else (None, None)
        if pk is None:
            raise ValueError(f"Name a {self.noun} by its id or its ref, such as 12 or {self.ref(12)}.")
        if kind not in (None, self):
            raise ValueError(f"{kind.ref(pk)} is a {kind.noun}. A {self.noun} is needed, such as {self.ref(12)}.")
        return pk


PREFIXES = "|".join(kind.value for kind in Kind)
_WHOLE = re.compile(rf"({PREFIXES})?([0-9]{{1,19}})")


def split(written: str) -> tuple[Kind | None, int | None]:
    """The kind and id of a ref. A bare number has no kind, and other text has neither."""
    match = _WHOLE.fullmatch(written.strip().lower())
    if not match or not 0 < int(match[2]) <= limits.ID:
        return None, None
    return Kind(match[1]) if match[1] else None, int(match[2])


def listed(refs: list[str], most: int = 50) -> str:
    """For a letter from the portal, which must stay short however many there are."""
    return ", ".join(refs[:most]) + (f" and {len(refs) - most} more" if len(refs) > most else "")
