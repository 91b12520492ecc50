"""The threads that run requests. Each kind of request has its own, so that none waits behind another kind."""

import asyncio
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from portal.web.asgi_types import Scope

T = TypeVar("T")
READS = ("GET", "HEAD")


class Pool:
    """One caller may use all of its threads but one. Use it from the event loop only."""

    def __init__(self, name: str, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads, name)
        self._share = max(threads - 1, 1)
        self._shares: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    async def run(self, caller: Hashable, function: Callable[..., T], *arguments: Any) -> T:
        if (share := self._shares.get(caller)) is None:
            share = self._shares[caller] = asyncio.Semaphore(self._share)
        async with share:
            return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)


class Pools:
    """Writers can all be waiting for the database's lock, and a page, a password check or a large file can be slow."""

    def __init__(self) -> None:
        self._health = Pool("health", 1)
        self._api_reads, self._api_writes = Pool("api-reads", 3), Pool("api-writes", 4)
        self._page_reads, self._page_writes = Pool("page-reads", 3), Pool("page-writes", 2)
        self.uploads = Pool("uploads", 2)

    def for_reading(self, scope: Scope) -> Pool:
        if scope["path"] == "/healthz":
            return self._health
        return self._api_reads if scope["path"].startswith("/api/") else self._page_reads

    def for_request(self, scope: Scope) -> Pool:
        if scope["method"] in READS:
            return self.for_reading(scope)
        return self._api_writes if scope["path"].startswith("/api/") else self._page_writes


def caller_of(environ: dict[str, Any]) -> Hashable:
    """Not checked yet: it only decides whose turn it is."""
    return environ.get("HTTP_AUTHORIZATION") or environ.get("HTTP_COOKIE")
