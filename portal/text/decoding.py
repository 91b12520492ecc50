"""A user's file as text. The client uses this too, so it imports no Django."""

from io import StringIO

import webencodings


class NotText(Exception):
    def __init__(self, before: str) -> None:
        self.line = before.count("\n") + 1


def text_of(content: bytes) -> str:
    """UTF-8, or what a byte-order mark names. Every line ends with a line feed, whatever the file has."""
    try:
        text, _encoding = webencodings.decode(content, "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        raise NotText(error.object[: error.start].decode(error.encoding)) from None
    if "\0" in text:
        raise NotText(text.partition("\0")[0])
    return StringIO(text, newline=None).read()
