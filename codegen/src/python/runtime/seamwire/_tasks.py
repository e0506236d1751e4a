"""Small helpers over asyncio."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine
from typing import Any

running: set[asyncio.Task[None]] = set()
"""The tasks that serve connections. A loop itself keeps no task from being collected."""


def spawn(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    task = asyncio.create_task(work, name="seamwire")
    running.add(task)
    task.add_done_callback(running.discard)
    return task


def from_finalizer(loop: asyncio.AbstractEventLoop, release: Callable[[], None]) -> None:
    """A finalizer may run on any thread, in the middle of anything, and after its loop has closed."""
    with contextlib.suppress(RuntimeError):
        loop.call_soon_threadsafe(release)


class Signal:
    """Wakes the tasks that wait for a change."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def notify(self) -> None:
        self._event.set()

    async def until(self, is_ready: Callable[[], object]) -> None:
        while not is_ready():
            self._event.clear()
            await self._event.wait()
