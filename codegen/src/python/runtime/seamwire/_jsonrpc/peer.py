"""The calls under way on one connection, and the task that reads it."""

import asyncio
from typing import Any

from .._calls import unsendable
from .._codec import Invalid
from .._errors import Closed, Dropped, NoConnection, NotSent, OutcomeUnknown, ProtocolError, ServerError, TimedOut
from .._inbox import Inbox
from .._tasks import spawn
from .._transport import Link
from . import envelope
from .answering import Answering
from .framing import Frames
from .protocol import Protocol

_BURST = 64
"""Messages that are handled before their readers get a turn."""


class Peer:
    def __init__(self, protocol: Protocol, link: Link, timeout: float | None) -> None:
        self._protocol, self._link, self._timeout = protocol, link, timeout
        self.inbox, self.answering = Inbox(protocol.events), Answering(protocol, link)
        self.ending: NoConnection | None = None
        self._last_id = 0
        # A call that has timed out or been cancelled keeps its place until its reply has come.
        self._places = asyncio.Semaphore(protocol.requests_in_flight)
        self._waiting: dict[str, asyncio.Future[Any]] = {}
        self.reader = spawn(self._read())
        self.reader.add_done_callback(lambda _: self.end(Closed()))

    async def call(self, method: str, params: dict[str, Any]) -> Any:
        self._last_id += 1
        request_id = str(self._last_id)
        request = self._write({"id": request_id, "method": method, "params": params})
        reply = None
        try:
            async with asyncio.timeout(self._timeout):
                await self._places.acquire()
                if self.ending:
                    self._places.release()
                    raise NotSent(self.ending)
                reply = self._waiting[request_id] = asyncio.get_running_loop().create_future()
                self._link.write(request)
                outcome = await reply
        except TimeoutError:
            raise (OutcomeUnknown if reply else NotSent)(TimedOut()) from None
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def notify(self, name: str, params: dict[str, Any]) -> None:
        """Nothing answers it, so a program that ended before it was written would lose it."""
        message = self._write({"method": name, "params": params})
        if self.ending:
            raise NotSent(self.ending)
        self._link.write(message)
        try:
            async with asyncio.timeout(self._timeout):
                await self._link.flush()
        except TimeoutError:
            raise OutcomeUnknown(TimedOut()) from None
        except NoConnection as cause:
            raise OutcomeUnknown(cause) from cause

    def _write(self, members: dict[str, object]) -> bytes:
        try:
            return envelope.write(self._protocol, members)
        except Invalid as invalid:
            raise unsendable(invalid) from None

    async def _read(self) -> None:
        frames, handled = Frames(self._protocol), 0
        try:
            while True:
                message = envelope.parse(await self._next_body(frames))
                if "method" not in message:
                    self._handle_reply(message)
                elif "id" in message:
                    await self.answering.start(message)
                else:
                    self.inbox.put(message["method"], message.get("params") or {})
                handled += 1
                if handled % _BURST == 0:
                    await asyncio.sleep(0)
        except NoConnection as cause:
            self.end(cause)

    async def _next_body(self, frames: Frames) -> bytes:
        while (body := frames.take()) is None:
            try:
                async with asyncio.timeout(self._protocol.frame_seconds if frames.is_inside_frame else None):
                    data = await self._link.read()
            except TimeoutError:
                raise TimedOut("the server stalled inside a frame for longer than `frame_seconds`") from None
            if data:
                frames.feed(data)
            elif frames.is_inside_frame and self._protocol.framing == "lines":
                frames.feed(b"\n")
            else:
                raise Dropped()
        return body

    def _handle_reply(self, message: dict[str, Any]) -> None:
        outcome = message["result"] if "result" in message else envelope.read_error(self._protocol, message["error"])
        if not (isinstance(message["id"], str) and message["id"] in self._waiting):
            said = f": {outcome}" if isinstance(outcome, ServerError) else ""
            raise ProtocolError(f"it answered what was not asked{said}")
        self._settle(message["id"], outcome)

    def _settle(self, request_id: str, outcome: object) -> None:
        reply = self._waiting.pop(request_id)
        self._places.release()
        if not reply.cancelled():
            reply.set_result(outcome)

    def end(self, cause: NoConnection) -> None:
        if self.ending:
            return
        self.ending = cause
        for request_id in list(self._waiting):
            self._settle(request_id, OutcomeUnknown(cause))
        self.inbox.end(cause)
        self.answering.end()
        self._link.close()
        self.reader.cancel()
