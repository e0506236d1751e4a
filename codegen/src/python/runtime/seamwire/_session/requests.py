"""Requests, from their making to their outcome.

A request gets its ID when it is first sent, and keeps it. After a resume every unanswered request goes out again
under that ID, and the server's ledger decides whether it runs.
"""

import asyncio
import enum
import itertools
from collections import OrderedDict, deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

from .._codec import text
from .._errors import Dropped, Error, NoConnection, NotSent, OutcomeUnknown, ProtocolError, StreamLost, TimedOut
from .._tasks import Signal
from .envelope import Fault

QUEUED = 65_536
"""Requests that may wait for an ID, and items that may wait to be taken."""
_BUSY_PAUSE = 0.05
_BUSY_RETRIES = 20
"""Some servers answer the retry of a refused request with "busy" for good."""


class Style(enum.Enum):
    METHOD = enum.auto()
    OPERATION = enum.auto()
    """It may be answered with a receipt. Any items are dropped."""
    STREAM = enum.auto()
    """An operation whose items are wanted."""


@dataclass(frozen=True, slots=True, repr=False)
class Success:
    result: Any


Outcome: TypeAlias = Success | Fault | Error


@dataclass(eq=False, slots=True, repr=False)
class Request:
    method: str
    params: bytes
    style: Style = Style.METHOD
    on_outcome: "Callable[[Request], None] | None" = None
    id: int | None = None
    was_admitted: bool = False
    """The server had admitted it before the present connection."""
    is_turned_away: bool = False
    busy_answers: int = 0
    deadline: asyncio.TimerHandle | None = None
    items: deque[Any] = field(default_factory=deque)
    items_taken: int = 0
    outcome: Outcome | None = None
    changed: Signal = field(default_factory=Signal)


class Session(Protocol):
    """What requests need of the session that they are in."""

    is_up: bool
    is_seamwire: bool
    window: int

    def operation_id(self, request_id: int) -> str: ...

    def send(self, method: str, params: bytes, request_id: int | None = None) -> None: ...


class Requests:
    def __init__(self, session: Session, urgent: Collection[str], timeout: float | None) -> None:
        self._session, self._urgent_methods, self._timeout = session, urgent, timeout
        self._loop = asyncio.get_running_loop()
        self._places, self._next_id = itertools.count(), 1
        # Those with no ID yet, and their place in the order of making. Urgent ones pass those that wait for the window.
        self._ordinary: OrderedDict[Request, int] = OrderedDict()
        self._urgent: OrderedDict[Request, int] = OrderedDict()
        self._retry: asyncio.TimerHandle | None = None
        self.sent: dict[int, Request] = {}
        self.drained = Signal()

    @property
    def unsent(self) -> int:
        return len(self._ordinary) + len(self._urgent)

    def add(self, request: Request, *, is_timed: bool = False) -> Request:
        # Closing stays behind the calls that were made before it.
        passes = request.method in self._urgent_methods and request.method != "session.close"
        (self._urgent if passes else self._ordinary)[request] = next(self._places)
        if is_timed and self._timeout is not None:
            request.deadline = self._loop.call_later(self._timeout, self._expire, request)
        self.send_what_fits()
        return request

    def send_what_fits(self) -> None:
        while self._session.is_up and self._retry is None and (request := self._take_next()):
            request.id, self._next_id = self._next_id, self._next_id + 1
            self.sent[request.id] = request
            self._transmit(request)
        self.drained.notify()

    def _take_next(self) -> Request | None:
        ordinary, urgent = next(iter(self._ordinary), None), next(iter(self._urgent), None)
        has_room = len(self.sent) < self._session.window
        may_go = ordinary and (has_room or ordinary.method == "session.close")
        if ordinary and may_go and not (urgent and self._urgent[urgent] < self._ordinary[ordinary]):
            return self._ordinary.popitem(last=False)[0]
        return urgent and self._urgent.popitem(last=False)[0]

    def _transmit(self, request: Request) -> None:
        request.is_turned_away = False
        self._session.send(request.method, request.params, request.id)

    def resend_all(self, first_unadmitted: int) -> None:
        if first_unadmitted > self._next_id and self.sent:
            raise ProtocolError("another client has used this session")
        self._next_id = max(self._next_id, first_unadmitted)
        self._stop_retrying()
        for request_id, request in list(self.sent.items()):
            request.was_admitted = request_id < first_unadmitted
            # Items are not kept for a retry, so even a stream that ran to its end may have a hole.
            if request.was_admitted and request.style is Style.STREAM:
                self.settle(request_id, StreamLost(Dropped("the connection was lost")))
            else:
                self._transmit(request)

    def handle_answer(self, request_id: int, answer: Success | Fault) -> None:
        request = self.sent.get(request_id)
        if request is None:
            return
        if isinstance(answer, Fault) and self._is_refusal(request, answer):
            self._handle_refusal(request_id, request, answer)
        elif isinstance(answer, Fault) or not self._is_receipt(request_id, request, answer.result):
            self.settle(request_id, answer)
        elif request.deadline:
            request.deadline.cancel()

    def _is_receipt(self, request_id: int, request: Request, result: object) -> bool:
        if request.style is Style.METHOD or not isinstance(result, dict):
            return False
        is_about_it = result.get("operation_id") == self._session.operation_id(request_id)
        return bool(is_about_it and result.get("state") == "accepted")

    def _is_refusal(self, request: Request, fault: Fault) -> bool:
        """Whether the server says nothing of what the request did, only that this sending of it did nothing."""
        if fault.was_not_admitted or fault.code in ("request.expired", "request.conflict"):
            return True
        is_busy = fault.is_retryable and fault.code == "capacity.busy"
        return is_busy and request.was_admitted and not self._session.is_seamwire

    def _handle_refusal(self, request_id: int, request: Request, fault: Fault) -> None:
        may_pass, is_expired = fault.code in ("capacity.busy", "request.gap"), fault.code == "request.expired"
        request.busy_answers += request.was_admitted
        if may_pass and request.busy_answers <= _BUSY_RETRIES:
            request.is_turned_away = True
            self._retry = self._retry or self._loop.call_later(_BUSY_PAUSE, self._send_again)
            return
        cause = fault.refusal()
        may_have_run = request.was_admitted or is_expired
        self.settle(request_id, self._unknown(request_id, cause) if may_have_run else NotSent(cause))
        if not (may_pass or is_expired):
            raise cause

    def _send_again(self) -> None:
        self._retry = None
        for request in self.sent.values():
            if request.is_turned_away:
                self._transmit(request)
        self.send_what_fits()

    def _stop_retrying(self) -> None:
        if self._retry:
            self._retry.cancel()
        self._retry = None

    def handle_item(self, request_id: int, item: object) -> None:
        if request := self.sent.get(request_id):
            if len(request.items) >= QUEUED:
                raise ProtocolError("it sends items without waiting for credit")
            request.items.append(item)
            request.changed.notify()
            if request.style is not Style.STREAM:
                self.take_item(request)

    def take_item(self, request: Request) -> Any:
        request.items_taken += 1
        if request.id in self.sent:
            taken = {"operation_id": self._session.operation_id(request.id), "count": str(request.items_taken)}
            self._session.send("op.ack", text.write(taken))
        return request.items.popleft()

    def drop_items(self, request: Request) -> None:
        """From now on, its items are acknowledged and dropped as they come."""
        if request.style is Style.STREAM:
            request.style = Style.OPERATION
            while request.items:
                self.take_item(request)
            request.changed.notify()

    def cancel(self, request: Request) -> None:
        """One that has not been sent never is. Of the rest, an operation is asked to stop."""
        if request.id is None:
            self._withdraw(request, Fault("operation.cancelled", "it was cancelled before it was sent"))
        elif request.id in self.sent and request.style is not Style.METHOD:
            self.add(Request("op.cancel", text.write({"operation_id": self._session.operation_id(request.id)})))

    def settle(self, request_id: int, outcome: Outcome) -> None:
        """The wire is done with the request under this ID."""
        if request := self.sent.pop(request_id, None):
            self._deliver(request, outcome)

    def fail_all(self, cause: NoConnection) -> None:
        self._stop_retrying()
        for request_id in list(self.sent):
            self.settle(request_id, self._unknown(request_id, cause))
        for request in [*self._urgent, *self._ordinary]:
            self._withdraw(request, NotSent(cause))

    def _expire(self, request: Request) -> None:
        """One that has an ID stays on the wire after its deadline, since IDs may have no gap."""
        if request.id is None:
            self._withdraw(request, NotSent(TimedOut()))
        else:
            self._deliver(request, self._unknown(request.id, TimedOut()))

    def _withdraw(self, request: Request, outcome: Outcome) -> None:
        self._ordinary.pop(request, None)
        self._urgent.pop(request, None)
        self._deliver(request, outcome)
        self.drained.notify()

    def _unknown(self, request_id: int, cause: NoConnection) -> OutcomeUnknown:
        return OutcomeUnknown(cause, self._session.operation_id(request_id))

    def _deliver(self, request: Request, outcome: Outcome) -> None:
        if request.deadline:
            request.deadline.cancel()
        if request.outcome is None:
            request.outcome = outcome
            request.changed.notify()
            if request.on_outcome:
                request.on_outcome(request)
