"""The asyncio handle on a server of conversations."""

import asyncio
import weakref
from collections.abc import Callable
from typing import Any, Self, TypeVar

from .. import _handles
from .._errors import Closed, NoConnection, NotSent, OutcomeUnknown, StreamLost, TimedOut
from .._handles import AsyncStream, Opening
from .._transport import AsyncServer, Link
from .protocol import Conversation, Protocol
from .replies import Replies

_M = TypeVar("_M")
_C = TypeVar("_C", bound=_handles.Client[Any])


class AsyncConnection(_handles.Handle):
    """The way to a server. Each conversation opens a socket of its own, and closing this closes them all."""

    def __init__(self, protocol: Protocol, server: AsyncServer, timeout: float | None) -> None:
        self._protocol, self._server, self._timeout = protocol, server, timeout
        self._conversations: weakref.WeakSet[Replies[Any]] = weakref.WeakSet()
        self._is_closed = False
        super().__init__()

    @classmethod
    def _connect(
        cls, client: Callable[[Self], _C], protocol: Protocol, server: AsyncServer, timeout: float | None
    ) -> Opening[_C]:
        async def connect() -> _C:
            return client(cls(protocol, server, timeout))

        return Opening(connect())

    def _release(self) -> None:
        self._is_closed = True
        for replies in self._conversations:
            replies.abort()

    def _converse(self, conversation: Conversation[_M], request: object) -> Opening[AsyncStream[_M]]:
        return Opening(self._open(conversation, request))

    async def _ask(self, conversation: Conversation[_M], request: object) -> _M:
        """For a conversation that always has one reply."""
        async with self._converse(conversation, request) as replies:
            try:
                return await anext(replies)
            except StreamLost as lost:
                raise OutcomeUnknown(lost.cause) from lost.cause

    async def _open(self, conversation: Conversation[_M], request: object) -> Replies[_M]:
        frame = self._protocol.client.encode(request)
        self._check_open()
        replies, is_written = None, False
        try:
            async with asyncio.timeout(self._timeout):
                link = await Link.open(self._server)
                replies = Replies(self._protocol, conversation, link, self)
                self._conversations.add(replies)
                await replies.shake_hands()
                self._check_open()
                link.write(frame)
                is_written = True
                await link.flush()
                return replies
        except BaseException as error:
            if replies:
                replies.abort()
            cause = TimedOut() if isinstance(error, TimeoutError) else error
            if is_written and isinstance(cause, NoConnection):
                raise OutcomeUnknown(cause) from cause
            if cause is error:
                raise
            raise cause from None

    def _check_open(self) -> None:
        if self._is_closed:
            raise NotSent(Closed())
