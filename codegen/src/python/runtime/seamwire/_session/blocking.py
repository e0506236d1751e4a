"""The blocking handles on a session."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, Generic, Self, TypeVar, overload

from .. import _blocking, _calls, _portal
from .._blocking import Stream
from .._errors import NoConnection
from .._transport import Server
from .._values import Event, Json, Notification
from .connection import AsyncConnection
from .exports import Export, Versioned
from .protocol import Protocol, Settings, Yielding
from .streams import AsyncOperation, AsyncSubscription, Observed

_T = TypeVar("_T")
_R = TypeVar("_R")
_E = TypeVar("_E", bound=Event)
_N = TypeVar("_N", bound=Notification)


class Operation(Stream[_T], Generic[_T, _R]):
    """An operation that has been started. Iterating gives its items, and then raises its failure if it has one.

    Closing it cancels it.
    """

    _inner: AsyncOperation[_T, _R]

    def result(self) -> _R:
        """Waits for its end. Items that have not been taken are dropped."""
        return self._portal.run(self._inner.result())

    def cancel(self) -> None:
        """Asks the server to stop it. Its result then says whether it did, or had finished first."""
        self._portal.call(self._inner.cancel)


class Subscription(Stream[_T]):
    """Events, in order and with none missing. It carries on across a lost connection.

    If events were lost, as when the reader is too slow, it raises `StreamLost` and ends.
    """

    _inner: AsyncSubscription[_T]

    @property
    def versions(self) -> Mapping[str, int]:
        """Each export's version just before the first event. It is empty if `after` was given."""
        return self._inner.versions


class Connection(_blocking.Connection[AsyncConnection]):
    """A session with a server, and whichever socket carries it at the moment. Any thread may use it.

    It sends keepalives. When the socket is lost it resumes the session and sends every unanswered call again under the
    same ID, so that none runs twice. Once the session itself is gone, every call fails: connect again.
    """

    welcome: Any
    """The server's first answer to hello: the session's grants, the limits and the digests."""

    @classmethod
    def _connect(cls, client: Callable[[Self], _T], protocol: Protocol, server: Server, **settings: Any) -> _T:
        opening = AsyncConnection._open(protocol, _blocking.for_asyncio(server), Settings(**settings))
        connection = cls(_portal.shared().run(opening))
        connection.welcome = connection._inner.welcome
        return client(connection)

    @property
    def has_same_contract(self) -> bool | None:
        """Whether the server was built from the same schema as this client, or None if it does not say."""
        return self._inner.has_same_contract

    def call_json(self, method: str, params: Mapping[str, Json] | None = None) -> Any:
        """Calls a method or an operation by its name on the wire, and gives its result as plain JSON."""
        return self._run(self._inner.call_json(method, params))

    @overload
    def read(self, export: Export[_T]) -> Versioned[_T]: ...
    @overload
    def read(self, export: str) -> Versioned[Any]: ...
    def read(self, export: Export[Any] | str) -> Versioned[Any]:
        """Reads an export of any kind. A collection comes whole, and an export that is given by name as plain JSON."""
        return self._run(self._inner.read(export))

    @overload
    def follow(self, export: Export[_T]) -> Stream[Versioned[_T]]: ...
    @overload
    def follow(self, export: str) -> Stream[Versioned[Any]]: ...
    def follow(self, export: Export[Any] | str) -> Stream[Versioned[Any]]:
        """An export's value, and then each new one. A slow reader skips those between, but never the last."""
        return Stream(self._portal.call(lambda: self._inner.follow(export)))

    @overload
    def watch(self) -> Subscription[Event]: ...
    @overload
    def watch(self, event: type[_E], /, *events: type[_E]) -> Subscription[_E]: ...
    def watch(self, *events: type[Event]) -> Subscription[Any]:
        """Events of these classes from now on, or with none, all that the session may see."""
        return Subscription(self._portal.run(self._inner.watch(*events)._opening))

    @overload
    def subscribe(self, *, names: Collection[str] = (), after: int | None = None) -> Subscription[Observed[Event]]: ...
    @overload
    def subscribe(
        self, event: type[_E], /, *events: type[_E], names: Collection[str] = (), after: int | None = None
    ) -> Subscription[Observed[_E]]: ...
    def subscribe(
        self, *events: type[Event], names: Collection[str] = (), after: int | None = None
    ) -> Subscription[Any]:
        """Like `watch`, with each event's place in the log.

        Args:
            names: Of `state.changed`, only these exports.
            after: Start after this cursor, and not from now. 0 is the beginning of the log.
        """
        return Subscription(self._portal.run(self._inner.subscribe(*events, names=names, after=after)._opening))

    @overload
    def notifications(self) -> Stream[Notification]: ...
    @overload
    def notifications(self, kind: type[_N], /, *kinds: type[_N]) -> Stream[_N]: ...
    def notifications(self, *kinds: type[Notification]) -> Stream[Any]:
        """The server's notifications of these classes, or of all. The first reader also gets those that came before."""
        return Stream(self._portal.call(lambda: self._inner.notifications(*kinds)))

    def wait_closed(self) -> NoConnection:
        """Waits until the session is over, and says why."""
        return self._run(self._inner.wait_closed())

    def _call(self, method: _calls.Method[_R], /, **params: object) -> _R:
        return self._run(self._inner._call(method, **params))

    def _start(self, operation: Yielding[_T, _R], /, **params: object) -> Operation[_T, _R]:
        return Operation(self._portal.call(lambda: self._inner._start(operation, **params)))

    def _notify(self, notice: _calls.Notice, /, **params: object) -> None:
        return self._run(self._inner._notify(notice, **params))
