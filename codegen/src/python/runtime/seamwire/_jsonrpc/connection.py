"""The asyncio handle on a connection."""

import asyncio
import copy
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Self, TypeVar, overload

from .. import _calls, _handles, _inbox
from .._codec import Keywords
from .._errors import Closed, NoConnection, TimedOut
from .._handles import AsyncStream, Opening
from .._transport import AsyncServer, Link
from .._values import Event, Json, Notification
from .peer import Peer
from .protocol import Protocol, Request

_P = TypeVar("_P")
_R = TypeVar("_R")
_E = TypeVar("_E", bound=Event | Notification)
_C = TypeVar("_C", bound=_handles.Client[Any])


class AsyncConnection(_handles.Handle):
    """A connection to a server. It never reconnects, and never sends a call twice."""

    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        super().__init__()

    @classmethod
    async def _open(cls, protocol: Protocol, server: AsyncServer, timeout: float | None) -> Self:
        try:
            async with asyncio.timeout(timeout):
                link = await Link.open(server)
        except TimeoutError:
            raise TimedOut() from None
        return cls(Peer(protocol, link, timeout))

    @classmethod
    def _connect(
        cls, client: Callable[[Self], _C], protocol: Protocol, server: AsyncServer, timeout: float | None
    ) -> Opening[_C]:
        async def connect() -> _C:
            return client(await cls._open(protocol, server, timeout))

        return Opening(connect())

    async def call_json(self, method: str, params: Mapping[str, Json] | None = None) -> Any:
        """Calls a method by its name on the wire, and gives its result as plain JSON."""
        return await self._call_with(_calls.untyped(method), params or {})

    @overload
    def watch(self) -> AsyncStream[Event | Notification]: ...
    @overload
    def watch(self, kind: type[_E], /, *kinds: type[_E]) -> AsyncStream[_E]: ...
    def watch(self, *kinds: type[Any]) -> AsyncStream[Any]:
        """Events and notifications of these classes, or of all. The first reader also gets those that came before.

        A reader that falls too far behind raises `StreamLost` once, and can go on with those that are left.
        """
        return _inbox.Reader(self._peer.inbox, kinds, self)

    def answer(self, request: Request[_P, _R], handler: Callable[[_P], Awaitable[_R]]) -> None:
        """From now on, answers the server's `request` with `handler`, which may raise a declared error.

        Each answer runs as a task of its own. A request that has no handler gets -32601.
        """
        self._peer.answering.handlers[request.name] = request, handler

    async def wait_closed(self) -> NoConnection:
        """Waits until the connection has ended, and says why."""
        await asyncio.wait([self._peer.reader])
        return copy.copy(self._peer.ending) or Closed()

    async def aclose(self) -> None:
        """Closes it. Calls that are under way fail."""
        self._release()
        await self.wait_closed()

    def _release(self) -> None:
        self._peer.end(Closed())

    async def _call(self, method: _calls.Method[_R], /, **params: object) -> _R:
        return await self._call_with(method, Keywords(**params))

    async def _call_with(self, method: _calls.Method[_R], params: object) -> _R:
        json = await self._peer.call(method.name, _calls.dump_params(method.params, params))
        result: _R = _calls.load_reply(method.result, json)
        return result

    async def _notify(self, notice: _calls.Notice, /, **params: object) -> None:
        await self._peer.notify(notice.name, _calls.dump_params(notice.params, Keywords(**params)))
