"""The embedded Celery broker: a folder with one file per message.

It is a doorbell, not a store. What must be done is in the database, where beat's next sweep finds it again.
Kombu's own filesystem transport lets a reader see a half-written file, and never stops filling its folder.
"""

import time
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any
from uuid import uuid4

from kombu.transport import virtual
from kombu.utils.json import dumps, loads

MOST_MESSAGES = 1000


class Channel(virtual.Channel):
    connection: Any

    def _folder(self, queue: str) -> Path:
        return Path(self.connection.client.transport_options["folder"], queue)

    def _messages(self, queue: str) -> list[Path]:
        return sorted(self._folder(queue).glob("*.json"), key=lambda path: path.name)

    def _put(self, queue: str, message: dict[str, Any], **kwargs: Any) -> None:
        folder = self._folder(queue)
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f"{time.time_ns()}-{uuid4().hex}.draft"
        draft.write_text(dumps(message))
        draft.rename(draft.with_suffix(".json"))
        for name in sorted(path.name for path in folder.iterdir())[:-MOST_MESSAGES]:
            (folder / name).unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in self._messages(queue):
            # Of several readers, the one whose unlink succeeds has the message. A power cut can leave an empty file.
            with suppress(FileNotFoundError, ValueError):
                content = path.read_bytes()
                path.unlink()
                return loads(content)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._messages(queue))

    def _purge(self, queue: str) -> int:
        messages = self._messages(queue)
        for path in messages:
            path.unlink(missing_ok=True)
        return len(messages)


class Transport(virtual.Transport):
    Channel = Channel
    cycle: Any
    driver_type = driver_name = "folder"
    polling_interval = 0.1

    def drain_events(self, connection: Any, timeout: float | None = None, **kwargs: Any) -> None:
        # The worker acknowledges jobs and notices a signal only between calls, so each looks once and returns.
        try:
            self.cycle.get(self._deliver, timeout=timeout)
        except Empty:
            time.sleep(self.polling_interval)
            raise TimeoutError from None
