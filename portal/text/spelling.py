"""How names are compared. The client uses it too, so it imports no Django."""

import unicodedata


def fold(text: str) -> str:
    """One spelling for texts that differ only in letter case or Unicode form."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
