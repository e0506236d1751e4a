"""What blocking code holds and closes. Each stands for an asyncio handle on the portal's thread."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, Generic, ParamSpec, Self, TypeVar, cast

from . import _handles, _portal
from ._transport import AsyncServer, Server

_P = ParamSpec("_P")
_T = TypeVar("_T")
_T_co = TypeVar("_T_co", covariant=True)
_H_co = TypeVar("_H_co", bound=_handles.Handle, covariant=True)


class Handle(Generic[_H_co]):
    """It is closed at the end of a `with`, by `close`, or when nothing refers to it any more."""

    def __init__(self, inner: _H_co) -> None:
        self._inner, self._portal = inner, _portal.shared()

    def close(self) -> None:
        """Closes it. Doing that again changes nothing."""
        if self._portal.is_running:
            self._portal.run(self._inner.aclose())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Stream(Handle[_handles.AsyncStream[_T_co]]):
    """Values as they come, for a `for` loop."""

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> _T_co:
        return self.next()

    def next(self, timeout: float | None = None) -> _T_co:
        """Like `next(stream)`. After `timeout` seconds it raises `TimeoutError`, and nothing is lost."""

        async def take() -> _T_co:
            async with asyncio.timeout(timeout):
                return await anext(self._inner)

        try:
            return self._portal.run(take())
        except StopAsyncIteration:
            raise StopIteration from None
        except TimeoutError:
            raise TimeoutError(f"nothing came in {timeout} seconds; the stream is still open") from None


class _Caller(threading.local):
    is_submitting = False


class Connection(Handle[_H_co]):
    _caller = _Caller()

    def submit(self, method: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs) -> Future[_T]:
        """Makes a call without waiting for it: `client.connection.submit(client.add, by=1)`.

        Calls go out in the order that they are submitted. Cancelling the future cancels an operation.
        """
        self._caller.is_submitting = True
        try:
            future = method(*args, **kwargs)
        finally:
            self._caller.is_submitting = False
        if not isinstance(future, Future):
            raise TypeError("`submit` takes a method of the client that waits for one result")
        return future

    def _run(self, call: Coroutine[Any, Any, _T]) -> _T:
        """Under `submit`, what comes back through the client's method is the future itself."""
        return cast(_T, self._portal.submit(call)) if self._caller.is_submitting else self._portal.run(call)


_C = TypeVar("_C", bound=Connection[Any])


class Client(Generic[_C]):
    connection: _C
    """All that is not a method of the schema."""

    def __init__(self, connection: _C) -> None:
        self.connection = connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()


def for_asyncio(server: Server) -> AsyncServer:
    if not callable(server):
        return server

    async def dial() -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        return await asyncio.open_connection(sock=await _portal.on_own_thread(server))

    return dial
