"""The blocking handle on a server of conversations."""

from collections.abc import Callable
from typing import Self, TypeVar

from .. import _blocking, _portal
from .._blocking import Stream
from .._transport import Server
from .connection import AsyncConnection
from .protocol import Conversation, Protocol

_T = TypeVar("_T")


class Connection(_blocking.Connection[AsyncConnection]):
    """The way to a server. Each conversation opens a socket of its own, and closing this closes them all."""

    @classmethod
    def _connect(cls, client: Callable[[Self], _T], protocol: Protocol, server: Server, timeout: float | None) -> _T:
        inner = _portal.shared().call(lambda: AsyncConnection(protocol, _blocking.for_asyncio(server), timeout))
        return client(cls(inner))

    def _converse(self, conversation: Conversation[_T], request: object) -> Stream[_T]:
        return Stream(self._portal.run(self._inner._open(conversation, request)))

    def _ask(self, conversation: Conversation[_T], request: object) -> _T:
        return self._run(self._inner._ask(conversation, request))
