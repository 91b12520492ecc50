"""The REST API as one tool call sees it. `Remote` reaches it over HTTP; the endpoint has its own way, in process."""

import asyncio
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from concurrent.futures import Future
from pathlib import Path
from typing import IO, Any

from portal import limits
from portal.client.errors import Refused
from portal.client.http import Client, Outage
from portal.client.profiles import Profile
from portal.client.rest import Json, Reply, Request, next_query, path_of
from portal.refs import Kind

REPEAT_SECONDS = 60
_LATE_SECONDS = 7


class Api(ABC):
    """Paths are relative to /api/v1/, and fields that are None are left out. Every failure is a `Refused`."""

    # The agent's working folder. None over HTTP, where no path that a caller names may be opened.
    folder: Path | None = None
    # Whether the last `create` or `upload` was answered with an earlier call's result.
    repeated = False
    # Whether this process goes on when the portal stops, so that a wait can be taken up again.
    outlives_portal = False
    # Stands for the token, in this process.
    caller: int
    _me: Json | None = None

    @abstractmethod
    async def send(self, request: Request, into: IO[bytes] | None = None) -> Reply: ...

    @abstractmethod
    def retry_key(self) -> dict[str, str]:
        """The headers under which a request may be sent again."""

    @abstractmethod
    def require_caller(self) -> None:
        """Refuses if the MCP client has stopped waiting for this call."""

    async def me(self) -> Json:
        self._me = self._me or await self.get("me")
        return self._me

    async def get(self, path: str, /, **query: Any) -> Json:
        return (await self.send(Request.of("GET", path, query))).json()

    async def post(self, path: str, /, **body: Any) -> Json:
        return (await self.send(Request.of("POST", path, body))).json()

    async def patch(self, path: str, /, **body: Any) -> Json:
        """Here a None is sent, since null is how a field is emptied."""
        return (await self.send(Request.of("PATCH", path, body, nulls=True))).json()

    async def create(self, path: str, /, **body: Any) -> Json:
        """A POST that makes something. MCP clients retry with no key, so the portal answers a repeat from memory."""
        return await self._once(Request.of("POST", path, body))

    async def upload(self, name: str, content: IO[bytes] | bytes) -> Json:
        return await self._once(Request.upload("files", name, content, {}))

    async def upload_path(self, written: str, name: str | None = None) -> Json:
        path = self.local_path(written)
        if not path.is_file():
            raise Refused("invalid", f"There is no file {written} in {self.folder}.")
        try:
            with path.open("rb") as content:
                return await self.upload(name or path.name, content)
        except OSError as error:
            raise Refused("invalid", f"Cannot read {written}: {error.strerror}.") from None

    async def complete(self, ref: object, /, *, change: bool = False, base: str | None = None, **report: Any) -> Json:
        """Completes a task, with the change in the working folder if that is asked for or is the task's worktree."""
        path = path_of(Kind.TASK, ref)
        made, notice = await self._change(path, asked=change, base=base, attempt=report.get("attempt"))
        return await self.post(f"{path}/complete", **report, change=made) | ({"git": notice} if notice else {})

    async def _change(
        self, path: str, *, asked: bool, base: str | None, attempt: int | None
    ) -> tuple[Json | None, str]:
        if asked or base is not None:
            advice = "Use `portal task complete --change`, or connect through `portal mcp`."
            raise Refused("invalid", f"Over HTTP the portal cannot reach your repository. {advice}")
        return None, ""

    async def download(self, path: str, into: IO[bytes]) -> Reply:
        return (await self.send(Request.of("GET", path, {}), into)).checked()

    async def each(self, path: str, /, **query: Any) -> AsyncIterator[Json]:
        """Every row of a list, newest first. A page is fetched when it is reached."""
        following: Json | None = {"limit": limits.PAGE, **query}
        while following:
            page = await self.get(path, **following)
            for row in page["results"]:
                yield row
            following = next_query(page)

    def local_path(self, written: str) -> Path:
        """The path with its links followed, if it lies inside the working folder."""
        if self.folder is None:
            raise Refused(
                "invalid",
                "Over HTTP the portal cannot open your files. Upload one with `portal files put PATH`, or with "
                "POST /api/v1/files, and use the ref that it gives. Or connect through `portal mcp`.",
            )
        try:
            path = (self.folder / written).resolve()
        except (ValueError, OSError, RuntimeError):
            raise Refused("invalid", f"{written!r} is not a usable path.") from None
        if not path.is_relative_to(self.folder):
            raise Refused("invalid", f"{written} is outside the working folder, {self.folder}. Copy it there first.")
        return path

    async def _once(self, request: Request) -> Json:
        request.headers["Idempotency-Window"] = str(REPEAT_SECONDS)
        reply = await self.send(request)
        self.repeated = reply.replayed
        return reply.json()


class Remote(Api):
    outlives_portal = True

    def __init__(self, profile: Profile, folder: Path) -> None:
        self._profile = profile
        self.folder = folder.resolve()
        self.caller = hash(profile.token)

    def retry_key(self) -> dict[str, str]:
        return {"Idempotency-Key": os.urandom(16).hex()}

    def require_caller(self) -> None:
        """Over stdio, the SDK cancels the call itself."""

    async def _change(
        self, path: str, *, asked: bool, base: str | None, attempt: int | None
    ) -> tuple[Json | None, str]:
        from portal.client.git.reporting import for_completion  # The server loads this module too.

        assert self.folder
        client = Client(self._profile)
        return await asyncio.to_thread(
            for_completion, client, self.folder, path, asked=asked, base=base, attempt=attempt
        )

    async def send(self, request: Request, into: IO[bytes] | None = None) -> Reply:
        client = Client(self._profile)
        reply: Future[Reply] = Future()
        reply.set_running_or_notify_cancel()

        def exchange() -> None:
            try:
                reply.set_result(client.send(request, into))
            except Exception as error:
                reply.set_exception(error)

        # A thread of its own: in a pool, a few long waits would hold up every other call.
        threading.Thread(target=exchange, daemon=True).start()
        try:
            # A retry starts its wait afresh, which could outlast the MCP client's patience.
            async with asyncio.timeout(request.wait + _LATE_SECONDS if request.wait else None):
                return await asyncio.wrap_future(reply)
        except TimeoutError:
            raise Outage("The portal stopped answering during this wait.", sent=request.method != "GET") from None
        finally:
            client.hang_up()
