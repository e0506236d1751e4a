"""The blocking handle on a connection."""

from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar, overload

from .. import _blocking, _calls, _portal
from .._blocking import Stream
from .._errors import NoConnection
from .._transport import Server
from .._values import Event, Json, Notification
from .connection import AsyncConnection
from .protocol import Protocol, Request

_P = TypeVar("_P")
_R = TypeVar("_R")
_E = TypeVar("_E", bound=Event | Notification)


class Connection(_blocking.Connection[AsyncConnection]):
    """A connection to a server, which any thread may use. It never reconnects, and never sends a call twice."""

    @classmethod
    def _connect(cls, client: Callable[[Self], _R], protocol: Protocol, server: Server, timeout: float | None) -> _R:
        return client(
            cls(_portal.shared().run(AsyncConnection._open(protocol, _blocking.for_asyncio(server), timeout)))
        )

    def call_json(self, method: str, params: Mapping[str, Json] | None = None) -> Any:
        """Calls a method by its name on the wire, and gives its result as plain JSON."""
        return self._run(self._inner.call_json(method, params))

    @overload
    def watch(self) -> Stream[Event | Notification]: ...
    @overload
    def watch(self, kind: type[_E], /, *kinds: type[_E]) -> Stream[_E]: ...
    def watch(self, *kinds: type[Any]) -> Stream[Any]:
        """Events and notifications of these classes, or of all. The first reader also gets those that came before.

        A reader that falls too far behind raises `StreamLost` once, and can go on with those that are left.
        """
        return Stream(self._portal.call(lambda: self._inner.watch(*kinds)))

    def answer(self, request: Request[_P, _R], handler: Callable[[_P], _R]) -> None:
        """From now on, answers the server's `request` with `handler`, which may raise a declared error.

        Each answer runs on a thread of its own, and may call the client. A request that has no handler gets -32601.
        """

        async def answer(params: _P) -> _R:
            return await _portal.on_own_thread(lambda: handler(params))

        self._portal.call(lambda: self._inner.answer(request, answer))

    def wait_closed(self) -> NoConnection:
        """Waits until the connection has ended, and says why."""
        return self._run(self._inner.wait_closed())

    def _call(self, method: _calls.Method[_R], /, **params: object) -> _R:
        return self._run(self._inner._call(method, **params))

    def _notify(self, notice: _calls.Notice, /, **params: object) -> None:
        return self._run(self._inner._notify(notice, **params))
