"""The client's side of one conversation, which holds the server to the declared order."""

import asyncio
from typing import TypeVar

from .._codec import Invalid
from .._errors import Closed, Dropped, NoConnection, ProtocolError, StreamLost, VersionMismatch
from .._handles import AsyncStream
from .._transport import Link
from .protocol import COUNT_BYTES, Conversation, Protocol, frame

_M = TypeVar("_M")
_NUMBER_BYTES = 4


class Replies(AsyncStream[_M]):
    def __init__(self, protocol: Protocol, conversation: Conversation[_M], link: Link, owner: object) -> None:
        self._protocol, self._stages, self._link, self._owner = protocol, conversation.stages, link, owner
        self._stage = self._stages[0]
        # One unfinished frame and one read at most.
        self._buffer = bytearray()
        self._reading = asyncio.Lock()
        self._has_ended = False
        self.failure: NoConnection | None = None
        super().__init__()

    async def shake_hands(self) -> None:
        ours = self._protocol.version
        self._link.write(frame(ours.to_bytes(_NUMBER_BYTES, "little")))
        count = await self._count()
        if count is None:
            raise Dropped("the server closed the connection before it sent its number, as it does while it is full")
        if count != _NUMBER_BYTES:
            raise ProtocolError(f"it sent no number first, so it does not speak `{self._protocol.name}`")
        theirs = int.from_bytes((await self._frame(count))[COUNT_BYTES:], "little")
        if theirs != ours:
            raise VersionMismatch(ours, theirs)

    async def __anext__(self) -> _M:
        async with self._reading:
            try:
                return await self._next_reply()
            except Dropped as cause:
                self._release()
                raise StreamLost(self.failure or cause) from cause
            except Exception:
                self._release()
                raise

    async def _next_reply(self) -> _M:
        if self.failure:
            raise StreamLost(self.failure)
        count = None if self._has_ended else await self._count()
        if count is None:
            if self.failure or not (self._stage.may_end or self._has_ended):
                raise Dropped("the server closed the connection before its last reply")
            raise StopAsyncIteration
        try:
            self._protocol.server._check_size(count)
        except Invalid as invalid:
            raise ProtocolError(str(invalid)) from None
        reply: _M = self._protocol.server.decode(await self._frame(count))
        if type(reply) not in self._stage.next:
            raise ProtocolError(f"it sent {type(reply).__name__}, which may not come here")
        self._stage = self._stages[self._stage.next[type(reply)]]
        if not self._stage.next:
            self._release()
        return reply

    async def _count(self) -> int | None:
        """The next frame's, or None if the stream has ended between frames."""
        if not self._buffer:
            self._buffer += await self._link.read()
            if not self._buffer:
                return None
        await self._fill(COUNT_BYTES)
        return int.from_bytes(self._buffer[:COUNT_BYTES], "little")

    async def _frame(self, count: int) -> bytes:
        await self._fill(COUNT_BYTES + count)
        whole = bytes(self._buffer[: COUNT_BYTES + count])
        del self._buffer[: COUNT_BYTES + count]
        return whole

    async def _fill(self, length: int) -> None:
        while len(self._buffer) < length:
            data = await self._link.read()
            if not data:
                raise Dropped("the server closed the connection inside a frame")
            self._buffer += data

    def abort(self) -> None:
        """Its reader has not asked for this, and so is told that replies are missing."""
        if not self._has_ended:
            self.failure = Closed()
            self._release()

    def _release(self) -> None:
        self._has_ended = True
        self._link.close()
