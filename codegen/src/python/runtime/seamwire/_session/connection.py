"""The asyncio handle on a session."""

import asyncio
import copy
from collections.abc import Callable, Collection, Mapping
from typing import Any, Self, TypeVar, overload

from .. import _calls, _handles, _inbox
from .._codec import JSON, STRING, U64, Invalid, Keywords
from .._errors import Dropped, NoConnection, NotSent, OutcomeUnknown, TimedOut
from .._handles import AsyncStream, Opening
from .._tasks import spawn
from .._transport import AsyncServer
from .._values import Event, Json, Notification
from . import exports
from .driver import drive
from .exports import Export, Versioned
from .machine import Machine
from .protocol import Protocol, Settings, Yielding
from .requests import Style
from .streams import AsyncOperation, AsyncSubscription, Observed
from .watches import Watch

_T = TypeVar("_T")
_R = TypeVar("_R")
_E = TypeVar("_E", bound=Event)
_N = TypeVar("_N", bound=Notification)
_C = TypeVar("_C", bound=_handles.Client[Any])


class AsyncConnection(_handles.Handle):
    """A session with a server, and whichever socket carries it at the moment.

    It sends keepalives. When the socket is lost it resumes the session and sends every unanswered call again under the
    same ID, so that none runs twice. Once the session itself is gone, every call fails: connect again.
    """

    def __init__(self, protocol: Protocol, server: AsyncServer, settings: Settings) -> None:
        if settings.token is not None:
            try:
                STRING.to_json(settings.token)
            except Invalid as invalid:
                raise _calls.unsendable(invalid.within("token")) from None
        self._machine = Machine(protocol, settings)
        self._driver = spawn(drive(self._machine, server))
        self._machine.on_end = self._driver.cancel
        super().__init__()

    @classmethod
    async def _open(cls, protocol: Protocol, server: AsyncServer, settings: Settings) -> Self:
        connection = cls(protocol, server, settings)
        machine = connection._machine
        try:
            await machine.changed.until(lambda: machine.welcome or machine.ending)
        finally:
            if machine.welcome is None:
                await connection.aclose()
        if machine.welcome is None and machine.ending:
            raise machine.ending
        connection.welcome = machine.welcome
        return connection

    @classmethod
    def _connect(
        cls, client: Callable[[Self], _C], protocol: Protocol, server: AsyncServer, **settings: Any
    ) -> Opening[_C]:
        async def connect() -> _C:
            return client(await cls._open(protocol, server, Settings(**settings)))

        return Opening(connect())

    welcome: Any
    """The server's first answer to hello: the session's grants, the limits and the digests."""

    @property
    def has_same_contract(self) -> bool | None:
        """Whether the server was built from the same schema as this client, or None if it does not say."""
        return self._machine.has_same_contract

    async def call_json(self, method: str, params: Mapping[str, Json] | None = None) -> Any:
        """Calls a method or an operation by its name on the wire, and gives its result as plain JSON."""
        return await self._call_with(_calls.untyped(method), params or {})

    @overload
    async def read(self, export: Export[_T]) -> Versioned[_T]: ...
    @overload
    async def read(self, export: str) -> Versioned[Any]: ...
    async def read(self, export: Export[Any] | str) -> Versioned[Any]:
        """Reads an export of any kind. A collection comes whole, and an export that is given by name as plain JSON."""
        return await exports.read(self._machine, Export(export) if isinstance(export, str) else export)

    @overload
    def follow(self, export: Export[_T]) -> AsyncStream[Versioned[_T]]: ...
    @overload
    def follow(self, export: str) -> AsyncStream[Versioned[Any]]: ...
    def follow(self, export: Export[Any] | str) -> AsyncStream[Versioned[Any]]:
        """An export's value, and then each new one. A slow reader skips those between, but never the last."""
        return exports.Following(self._machine, Export(export) if isinstance(export, str) else export, self)

    @overload
    def watch(self) -> Opening[AsyncSubscription[Event]]: ...
    @overload
    def watch(self, event: type[_E], /, *events: type[_E]) -> Opening[AsyncSubscription[_E]]: ...
    def watch(self, *events: type[Event]) -> Opening[AsyncSubscription[Any]]:
        """Events of these classes from now on, or with none, all that the session may see."""
        return Opening(self._subscribe(events, (), None, lambda observed: observed.event))

    @overload
    def subscribe(
        self, *, names: Collection[str] = (), after: int | None = None
    ) -> Opening[AsyncSubscription[Observed[Event]]]: ...
    @overload
    def subscribe(
        self, event: type[_E], /, *events: type[_E], names: Collection[str] = (), after: int | None = None
    ) -> Opening[AsyncSubscription[Observed[_E]]]: ...
    def subscribe(
        self, *events: type[Event], names: Collection[str] = (), after: int | None = None
    ) -> Opening[AsyncSubscription[Any]]:
        """Like `watch`, with each event's place in the log.

        Args:
            names: Of `state.changed`, only these exports.
            after: Start after this cursor, and not from now. 0 is the beginning of the log.
        """
        return Opening(self._subscribe(events, names, after, lambda observed: observed))

    @overload
    def notifications(self) -> AsyncStream[Notification]: ...
    @overload
    def notifications(self, kind: type[_N], /, *kinds: type[_N]) -> AsyncStream[_N]: ...
    def notifications(self, *kinds: type[Notification]) -> AsyncStream[Any]:
        """The server's notifications of these classes, or of all. The first reader also gets those that came before."""
        return _inbox.Reader(self._machine.inbox, kinds, self)

    async def wait_closed(self) -> NoConnection:
        """Waits until the session is over, and says why."""
        await asyncio.wait([self._driver])
        assert self._machine.ending
        return copy.copy(self._machine.ending)

    async def aclose(self) -> None:
        """Ends the session, and waits up to a second for the server to free its place."""
        self._release()
        await self.wait_closed()

    def _release(self) -> None:
        self._machine.close()

    async def _call(self, method: _calls.Method[_R], /, **params: object) -> _R:
        return await self._call_with(method, Keywords(**params))

    async def _call_with(self, method: _calls.Method[_R], params: object) -> _R:
        machine, style = self._machine, Style.OPERATION if method.is_operation else Style.METHOD
        json = await machine.call(method.name, machine.encode(method.params, params), style)
        result: _R = machine.load(method.result, json)
        return result

    def _start(self, operation: Yielding[_T, _R], /, **params: object) -> AsyncOperation[_T, _R]:
        encoded = self._machine.encode(operation.params, Keywords(**params))
        return AsyncOperation(self._machine, operation, encoded, self)

    async def _notify(self, notice: _calls.Notice, /, **params: object) -> None:
        """It stays behind the calls that were made before it, and waits until it has been written."""
        machine, is_written = self._machine, False
        encoded = machine.encode(notice.params, Keywords(**params))
        try:
            async with asyncio.timeout(machine.settings.timeout):
                await machine.requests.drained.until(lambda: not machine.requests.unsent)
                machine.check_open()
                if not (machine.is_up and machine.link):
                    raise Dropped("the connection is lost, and a notification does not wait for the next")
                machine.send(notice.name, encoded)
                is_written = True
                await machine.link.flush()
        except (TimeoutError, NoConnection) as error:
            cause = error if isinstance(error, NoConnection) else TimedOut()
            raise (OutcomeUnknown(cause) if is_written else NotSent(cause)) from cause

    async def _subscribe(
        self,
        kinds: Collection[type[Event]],
        names: Collection[str],
        after: int | None,
        convert: Callable[[Observed[Any]], _T],
    ) -> AsyncSubscription[_T]:
        machine = self._machine
        events = _inbox.select(machine.protocol.events, kinds)
        parts = {"classes": list(events) if kinds else [], "names": [names] if isinstance(names, str) else list(names)}
        watch = Watch({key: part for key, part in parts.items() if part}, after)
        machine.encode(JSON, watch.filter)
        try:
            U64.check(after or 0)
        except Invalid as invalid:
            raise _calls.unsendable(invalid.within("after")) from None
        machine.check_open()
        machine.watches.add(watch)
        subscription = AsyncSubscription(machine, watch, events, convert, self)
        await watch.changed.until(lambda: watch.has_started or watch.failure)
        if watch.failure and not watch.has_started:
            raise machine.error_for(watch.failure)
        return subscription
