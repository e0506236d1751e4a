"""The handles on an operation that yields, and on a subscription."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from .._codec import JSON, STRING, U64, Invalid, List, Record
from .._errors import Closed, InvalidReply, StreamLost
from .._handles import AsyncStream
from .._values import Json
from .envelope import member
from .machine import Machine
from .protocol import Yielding
from .requests import Style
from .watches import Watch

_T = TypeVar("_T")
_R = TypeVar("_R")
_E_co = TypeVar("_E_co", covariant=True)


class AsyncOperation(AsyncStream[_T], Generic[_T, _R]):
    """An operation that has been started. Iterating gives its items, and then raises its failure if it has one.

    Closing it cancels it.
    """

    def __init__(self, machine: Machine, operation: Yielding[_T, _R], params: bytes, owner: object) -> None:
        self._machine, self._operation, self._owner = machine, operation, owner
        self._request = machine.submit(operation.name, params, Style.STREAM)
        self._is_cancelled = False
        super().__init__()

    async def __anext__(self) -> _T:
        request = self._request
        await request.changed.until(lambda: request.items or request.outcome or request.style is not Style.STREAM)
        if request.items:
            item: _T = self._machine.load(self._operation.item, self._machine.requests.take_item(request))
            return item
        if request.style is Style.STREAM:
            await self._machine.result(request)
        raise StopAsyncIteration

    async def result(self) -> _R:
        """Waits for its end. Items that have not been taken are dropped."""
        self._machine.requests.drop_items(self._request)
        result: _R = self._machine.load(self._operation.result, await self._machine.result(self._request))
        return result

    def cancel(self) -> None:
        """Asks the server to stop it. Its result then says whether it did, or had finished first."""
        if not self._is_cancelled:
            self._is_cancelled = True
            self._machine.requests.cancel(self._request)

    def _release(self) -> None:
        self.cancel()
        self._machine.requests.drop_items(self._request)


@dataclass(frozen=True, slots=True, kw_only=True)
class Observed(Generic[_E_co]):
    """An event, and its place in the server's log."""

    event: _E_co
    name: str | None
    """The export or operation that it is about."""
    cursor: int
    """The cursor of its record, which `after` takes."""
    cut: int
    """How many changes the app had published."""
    stamp: Mapping[str, Json] = field(repr=False)
    """The cut and whatever the protocol adds to it, as they were on the wire."""


class AsyncSubscription(AsyncStream[_T]):
    """Events, in order and with none missing. It carries on across a lost connection.

    If events were lost, as when the reader is too slow, it raises `StreamLost` and ends.
    """

    def __init__(
        self,
        machine: Machine,
        watch: Watch,
        events: Mapping[str, Record],
        convert: Callable[[Observed[Any]], _T],
        owner: object,
    ) -> None:
        self._machine, self._watch, self._events, self._convert, self._owner = machine, watch, events, convert, owner
        # What is left of the last record taken.
        self._pending: deque[tuple[Record, object, dict[str, Any]]] = deque()
        self._has_ended = False
        super().__init__()

    @property
    def versions(self) -> Mapping[str, int]:
        """Each export's version just before the first event. It is empty if `after` was given."""
        return self._watch.versions

    async def __anext__(self) -> _T:
        watch = self._watch
        while not (self._pending or self._has_ended):
            await watch.changed.until(lambda: self._pending or watch.records or watch.failure)
            if not self._pending and not self._has_ended:
                self._advance()
        if not self._pending:
            raise StopAsyncIteration
        record, payload, place = self._pending.popleft()
        return self._convert(Observed(event=self._machine.load(record, payload), **place))

    def _advance(self) -> None:
        if self._watch.records:
            try:
                self._pending.extend(self._known_events(self._machine.watches.take_record(self._watch)))
            except Invalid as invalid:
                raise InvalidReply(f"the server sent a record of events that is not one: {invalid}") from None
        elif failure := self._watch.failure:
            self._has_ended = True
            if not (isinstance(failure, StreamLost) and isinstance(failure.cause, Closed)):
                raise self._machine.error_for(failure)

    def _known_events(self, record: dict[str, Any]) -> Iterator[tuple[Record, object, dict[str, Any]]]:
        stamp = {key: value for key, value in record.items() if key not in ("stream_id", "cursor", "events")}
        place = {"cursor": int(record["cursor"]), "cut": member(record, "cut", U64), "stamp": stamp}
        for event in member(record, "events", List(JSON)):
            if known := self._events.get(member(event, "class", STRING)):
                name = member(event, "name", STRING) if "name" in event else None
                yield known, member(event, "payload"), {"name": name, **place}

    def _release(self) -> None:
        self._has_ended = True
        self._pending.clear()
        self._machine.watches.remove(self._watch)
