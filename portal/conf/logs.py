"""The log's two formats. Neither lets a token or a row's text through."""

import json
import logging
import re
from datetime import UTC, datetime
from typing import Any

_TOKEN = re.compile(r"(portal_(?:role|person)_)[0-9a-f]+")
# A Telegram bot's token is part of each URL that it calls.
_BOT_TOKEN = re.compile(r"(/bot[0-9]+:)[\w-]+")
# PostgreSQL quotes the values of a row that it refuses.
_QUOTED_ROW = re.compile(
    r"^(?:DETAIL|CONTEXT|LINE \d+):.*?(?=\n\nThe above exception|\n\nDuring handling|\Z)", re.M | re.S
)


def _clean(text: str) -> str:
    text = _BOT_TOKEN.sub(r"\1…", text)
    return _TOKEN.sub(r"\1…", _QUOTED_ROW.sub("[values left out]", text))


class TextFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name} {message}", style="{")

    def format(self, record: logging.LogRecord) -> str:
        return _clean(super().format(record))


class JsonFormatter(logging.Formatter):
    """One object a line. A call adds its own keys with `extra={"fields": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": _clean(record.getMessage()),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = _clean(self.formatException(record.exc_info))
        return json.dumps(line)
