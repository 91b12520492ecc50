"""Runs git beside the event loop."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


async def in_thread(call: Callable[..., T], *arguments: object) -> T:
    """Cancelled, it still waits for the call, so that no lock is let go while git works."""
    running = asyncio.create_task(asyncio.to_thread(call, *arguments))
    try:
        return await asyncio.shield(running)
    finally:
        await asyncio.wait([running])
