"""Text and refusals cut to a size, at a cost that does not depend on what is cut off. The client uses this too."""

import json
import unicodedata
from itertools import islice
from typing import Any

from portal import limits

# The characters of each text and the items of each list, from the most that are worth keeping to the least.
_STEPS = [(2000, 50), (1000, 20), (500, 10), (200, 5), (100, 2), (50, 0)]


def shortened(text: str, most: int, mark: str = "…") -> str:
    """At most so many characters, the mark among them.

    Django's `Truncator` first normalises all of the text, and lets any number of accents through uncounted.
    """
    if len(text) <= most:
        return text
    end = max(most - len(mark), 0)
    # Not between a letter and its accents.
    end = next((at for at in range(end, max(end - 4, 0), -1) if not unicodedata.combining(text[at])), end)
    return text[:end] + mark


def brief(refusal: dict[str, Any]) -> dict[str, Any]:
    """With all of its keys, and within REFUSAL_BYTES as JSON. Each text keeps its end, which says what to do."""
    kept = refusal
    for chars, items in _STEPS:
        if len(json.dumps(kept, ensure_ascii=False, default=str).encode(errors="replace")) <= limits.REFUSAL_BYTES:
            break
        kept = {name: _cut(value, chars, items) for name, value in kept.items()}
    return kept


def _cut(value: Any, chars: int, items: int) -> Any:
    match value:
        case str() if len(value) > chars:
            return f"{value[: chars // 2]} … {value[3 - chars // 2 :]}"
        case list() | tuple():
            return [_cut(one, chars, items) for one in value[:items]]
        case dict():
            return {_cut(name, chars, items): _cut(one, chars, items) for name, one in islice(value.items(), items)}
    return value
