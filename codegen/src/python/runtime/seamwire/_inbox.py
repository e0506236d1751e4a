"""What a server sends unasked, on its way to whoever reads it."""

from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from ._calls import load_reply
from ._codec import Record
from ._errors import Closed, Error, NoConnection, StreamLost
from ._handles import AsyncStream
from ._tasks import Signal

_T = TypeVar("_T")
_WAITING = 1024
"""How many messages wait for each reader. Past that, the oldest is lost."""


def select(known: Mapping[str, Record], kinds: Collection[type]) -> dict[str, Record]:
    """The part of `known` that has these classes, or with none, all of it."""
    chosen = {name: record for name, record in known.items() if not kinds or record.kind in kinds}
    for kind in set(kinds) - {record.kind for record in chosen.values()}:
        raise TypeError(f"{kind!r} is not among what this connection can wait for here")
    return chosen


@dataclass(eq=False)
class _Queue:
    names: set[str]
    messages: deque[tuple[str, object]] = field(default_factory=deque)
    lost: set[str] = field(default_factory=set)
    changed: Signal = field(default_factory=Signal)

    def put(self, name: str, params: object) -> None:
        if name in self.names:
            if len(self.messages) == _WAITING:
                self.lost.add(self.messages.popleft()[0])
            self.messages.append((name, params))
            self.changed.notify()

    def split_off(self, names: set[str]) -> "_Queue":
        taken = _Queue(names, deque(each for each in self.messages if each[0] in names), self.lost & names)
        self.messages = deque(each for each in self.messages if each[0] not in names)
        self.names -= names
        self.lost -= names
        return taken


class Inbox:
    """The first reader of a kind gets all of it since the connection opened, and later ones what comes after them."""

    def __init__(self, known: Mapping[str, Record]) -> None:
        self.known = known
        self.ending: NoConnection | None = None
        self.unclaimed = _Queue(set(known))
        self.queues = {self.unclaimed}

    def put(self, name: str, params: object) -> None:
        for queue in self.queues:
            queue.put(name, params)

    def end(self, cause: NoConnection) -> None:
        self.ending = cause
        for queue in self.queues:
            queue.changed.notify()


class Reader(AsyncStream[_T]):
    def __init__(self, inbox: Inbox, kinds: Collection[type[_T]], owner: object) -> None:
        # The owner is the connection, which stays open for as long as something refers to it.
        self._inbox, self._owner = inbox, owner
        self._queue = inbox.unclaimed.split_off(set(select(inbox.known, kinds)))
        inbox.queues.add(self._queue)
        super().__init__()

    async def __anext__(self) -> _T:
        inbox, queue = self._inbox, self._queue
        await queue.changed.until(lambda: queue.messages or queue.lost or inbox.ending or queue not in inbox.queues)
        if queue not in inbox.queues:
            raise StopAsyncIteration
        if queue.lost:
            queue.lost.clear()
            raise StreamLost(Error(f"its reader fell more than {_WAITING} messages behind"))
        if queue.messages:
            name, params = queue.messages.popleft()
            message: _T = load_reply(inbox.known[name], params)
            return message
        self._release()
        if inbox.ending is None or isinstance(inbox.ending, Closed):
            raise StopAsyncIteration
        raise StreamLost(inbox.ending)

    def _release(self) -> None:
        self._inbox.queues.discard(self._queue)
        self._queue.changed.notify()
