"""A client's handlers for what its server asks."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from .._codec import JSON, Invalid
from .._errors import DeclaredError, ProtocolError
from .._tasks import spawn
from .._transport import Link
from . import envelope
from .protocol import Protocol, Request

logger = logging.getLogger(__name__.partition("._")[0])


class Answering:
    def __init__(self, protocol: Protocol, link: Link) -> None:
        self._protocol, self._link = protocol, link
        self.handlers: dict[str, tuple[Request[Any, Any], Callable[[Any], Awaitable[object]]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def start(self, message: dict[str, Any]) -> None:
        """With `requests_in_flight` handlers running, it first waits for one of them to end."""
        try:
            envelope.write(self._protocol, {"id": JSON.to_json(message["id"])})
        except Invalid as invalid:
            raise ProtocolError(f"it sent an ID that cannot be sent back: {invalid}") from None
        while len(self._tasks) >= self._protocol.requests_in_flight:
            await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)
        task = spawn(self._answer(message["id"], message["method"], message.get("params")))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def end(self) -> None:
        self.handlers.clear()
        for task in self._tasks:
            task.cancel()

    async def _answer(self, request_id: object, method: str, params: object) -> None:
        try:
            reply = envelope.write(self._protocol, {"id": request_id, **await self._run(method, params)})
        except Exception:
            logger.exception("cannot answer the server's request %r", method[:128])
            failure = envelope.failure(envelope.INTERNAL, "the handler failed, or its answer cannot be sent")
            try:
                reply = envelope.write(self._protocol, {"id": request_id, **failure})
            except Invalid:
                return self._link.close()
        self._link.write(reply)

    async def _run(self, method: str, params: object) -> dict[str, object]:
        if method not in self.handlers:
            return envelope.failure(envelope.UNKNOWN_METHOD, f"this client does not answer `{method[:128]}`")
        request, handler = self.handlers[method]
        try:
            loaded = request._params.from_json({} if params is None else params)
        except Invalid as invalid:
            return envelope.failure(envelope.INVALID_PARAMS, str(invalid))
        try:
            return {"result": request._result.to_json(await handler(loaded))}
        except DeclaredError as error:
            return envelope.declared_failure(self._protocol, error)
