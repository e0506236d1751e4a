"""Subscriptions that outlast their streams.

A stream ends with its connection. A watch remembers the last cursor that it was sent, and opens a new stream from
there, so its reader sees one sequence or else an error.
"""

import contextlib
from collections import deque
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from .._codec import STRING, U64, Invalid, Map, text
from .._errors import Closed, Error, NoConnection, NotSent, OutcomeUnknown, ProtocolError, Refused, StreamLost
from .._tasks import Signal
from .envelope import Fault, member
from .requests import Request, Requests, Session, Success

CREDIT = 8
"""What a watch asks for, if the server allows as much."""
_RECORDS = 4096
"""Records that may wait to be taken. A server that keeps to its credit stays far below it."""
_FELL_BEHIND = "events were not handled in time, and have left the server's log"


@dataclass(eq=False, slots=True)
class Watch:
    filter: dict[str, list[str]]
    cursor: int | None
    """The last one received. None before the first answer, when starting from now."""
    stream_id: str | None = None
    is_opening: bool = False
    has_started: bool = False
    versions: dict[str, int] = field(default_factory=dict)
    records: deque[dict[str, Any]] = field(default_factory=deque)
    failure: Fault | Error | None = None
    changed: Signal = field(default_factory=Signal)


class Watches:
    def __init__(self, session: Session, requests: Requests) -> None:
        self._session, self._requests = session, requests
        self._watches: list[Watch] = []
        self.credit = CREDIT

    def add(self, watch: Watch) -> None:
        self._watches.append(watch)
        self._open(watch)

    def fail(self, watch: Watch, failure: Fault | Error) -> None:
        """The reader gets the failure after every record before it."""
        if watch.failure is None:
            watch.failure = failure
            watch.changed.notify()
            self._watches.remove(watch)
            if watch.stream_id is not None:
                self._cancel(watch.stream_id)
                watch.stream_id = None

    def fail_all(self, cause: NoConnection) -> None:
        for watch in list(self._watches):
            self.fail(watch, StreamLost(cause))

    def lose_streams(self) -> None:
        for watch in self._watches:
            watch.stream_id = None

    def reopen_streams(self) -> None:
        for watch in self._watches:
            self._open(watch)

    def _open(self, watch: Watch) -> None:
        """A new stream waits until the old one's records are taken, which keeps them within one credit."""
        if not self._session.is_up or watch.stream_id is not None or watch.is_opening or watch.records or watch.failure:
            return
        watch.is_opening = True
        start = {"snapshot": True} if watch.cursor is None else {"after": str(watch.cursor)}
        params = text.write({**start, "credit": self.credit, "filter": watch.filter})
        self._requests.add(Request("sub.watch", params, on_outcome=partial(self._handle_answer, watch)), is_timed=True)

    def _cancel(self, stream_id: str) -> None:
        if self._session.is_up:
            self._requests.add(Request("sub.cancel", text.write({"stream_id": stream_id})))

    def _handle_answer(self, watch: Watch, request: Request) -> None:
        watch.is_opening = False
        match request.outcome:
            case Success(answer):
                try:
                    self._start(watch, answer, is_replay=request.was_admitted)
                except Invalid as invalid:
                    self.fail(watch, StreamLost(ProtocolError(f"its answer to `sub.watch` is not one: {invalid}")))
            case Fault("stream.invalid_cursor") if watch.has_started:
                self.fail(watch, StreamLost(Error(_FELL_BEHIND)))
            case OutcomeUnknown(cause=cause) | NotSent(cause=cause):
                self.fail(watch, StreamLost(cause))
            case Fault() | Error() as failure:
                self.fail(watch, failure)

    def _start(self, watch: Watch, answer: dict[str, Any], *, is_replay: bool) -> None:
        """A replayed answer is about a stream of an earlier connection."""
        stream_id, position = member(answer, "stream_id", STRING), member(answer, "position", U64)
        if watch.cursor is None:
            watch.cursor = member(member(answer, "bounds"), "retained_head", U64)
            watch.versions = member(answer["snapshot"], "stores", Map(U64)) if "snapshot" in answer else {}
        watch.has_started = True
        watch.changed.notify()
        # Some servers start a snapshot's stream at the beginning of the log, not at its head.
        if position == watch.cursor and not is_replay and watch.failure is None:
            watch.stream_id = stream_id
            return
        if not is_replay:
            self._cancel(stream_id)
        self._open(watch)

    def _reader_of(self, params: object) -> Watch | None:
        stream_id = member(params, "stream_id", STRING)
        return next((watch for watch in self._watches if watch.stream_id == stream_id), None)

    def handle_record(self, record: dict[str, Any]) -> None:
        if watch := self._reader_of(record):
            if len(watch.records) >= _RECORDS:
                raise ProtocolError("it sends records without waiting for credit")
            watch.cursor = member(record, "cursor", U64)
            watch.records.append(record)
            watch.changed.notify()

    def handle_stream_ended(self, status: dict[str, Any]) -> None:
        if watch := self._reader_of(status):
            causes = {
                "retention.exhausted": Error(_FELL_BEHIND),
                "session.revoked": Refused("session.expired", "the session was revoked"),
                "connection.lost": Refused("session.fenced", "the session was resumed elsewhere"),
            }
            cause = causes.get(member(status, "reason", STRING), Error("the stream was cancelled"))
            watch.stream_id = None
            self.fail(watch, StreamLost(cause))

    def take_record(self, watch: Watch) -> dict[str, Any]:
        record = watch.records.popleft()
        if record["stream_id"] == watch.stream_id:
            self._acknowledge(record["stream_id"], int(record["cursor"]))
        self._open(watch)
        return record

    def remove(self, watch: Watch) -> None:
        watch.records.clear()
        self.fail(watch, StreamLost(Closed()))

    def _acknowledge(self, stream_id: str, position: int) -> None:
        self._session.send("sub.ack", text.write({"stream_id": stream_id, "position": str(position)}))

    def nudge_streams(self) -> None:
        """Other servers charge credit for records that a filter skips, and then stall.

        Acknowledging what they say they have sent gets them going again.
        """
        if self._session.is_seamwire or len(self._requests.sent) >= self._session.window:
            return
        for watch in self._watches:
            if watch.stream_id is not None and not watch.records:
                params = text.write({"stream_id": watch.stream_id})
                self._requests.add(Request("sub.state", params, on_outcome=self._handle_state))

    def _handle_state(self, request: Request) -> None:
        if isinstance(request.outcome, Success):
            state = request.outcome.result
            with contextlib.suppress(Invalid):
                if (watch := self._reader_of(state)) and not watch.records:
                    self._acknowledge(state["stream_id"], member(state, "sent", U64))
