"""The thread on which the connections of blocking clients run.

All logic is written once, for asyncio. A blocking client hands each call to this thread's loop, which also sends
keepalives while the program does something else.
"""

import asyncio
import atexit
import concurrent.futures
import os
import selectors
import sys
import threading
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from . import _tasks
from ._errors import Closed, NotSent

_T = TypeVar("_T")
_EXIT_SECONDS = 1


class Portal:
    def __init__(self) -> None:
        # A forked child shares its parent's epoll, and could take the parent's sockets out of it.
        self._loop = asyncio.SelectorEventLoop(selectors.PollSelector())
        self._thread = threading.Thread(target=self._loop.run_forever, name="seamwire", daemon=True)
        self._thread.start()
        atexit.register(self._close_connections)

    @property
    def is_running(self) -> bool:
        """False in a forked child, and while the interpreter shuts down."""
        return self._thread.is_alive() and not sys.is_finalizing()

    def submit(self, work: Coroutine[Any, Any, _T]) -> concurrent.futures.Future[_T]:
        if not self.is_running:
            work.close()
            raise NotSent(Closed("the connection's thread is not in this process; after a fork, connect again"))
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def run(self, work: Coroutine[Any, Any, _T]) -> _T:
        if threading.current_thread() is self._thread:
            work.close()
            raise RuntimeError("a future's callback runs on the connection's own thread, so it cannot wait for a call")
        future = self.submit(work)
        try:
            return future.result()
        finally:
            # This is what lets Ctrl-C cancel an operation.
            future.cancel()

    def call(self, function: Callable[[], _T]) -> _T:
        async def call() -> _T:
            return function()

        return self.run(call())

    def _close_connections(self) -> None:
        """A session that is left open would keep its place on the server for minutes."""

        async def cancel_tasks() -> None:
            if tasks := [task for task in _tasks.running.copy() if task.get_loop() is self._loop and task.cancel()]:
                await asyncio.wait(tasks)

        if self.is_running:
            concurrent.futures.wait([self.submit(cancel_tasks())], _EXIT_SECONDS)


_portal: Portal | None = None
_lock = threading.Lock()


def shared() -> Portal:
    global _portal
    with _lock:
        if _portal is None:
            _portal = Portal()
        return _portal


def _forget() -> None:
    global _portal, _lock
    _portal, _lock = None, threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)


async def on_own_thread(function: Callable[[], _T]) -> _T:
    """Runs the program's own code, which may block. Unlike `asyncio.to_thread`, it never holds up the exit."""
    future: concurrent.futures.Future[_T] = concurrent.futures.Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except Exception as error:  # noqa: BLE001
                future.set_exception(error)

    threading.Thread(target=work, name="seamwire-callback", daemon=True).start()
    return await asyncio.wrap_future(future)
