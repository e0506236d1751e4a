"""The client's side of a session. It opens and reads nothing: the driver tells it of each connection and line."""

import asyncio
from collections.abc import Callable
from typing import Any

from .._calls import dump_params, load_error, load_reply, unsendable
from .._codec import BOOL, STRING, U32, U64, Codec, Invalid, text
from .._errors import Closed, Dropped, Error, NoConnection, NotSent, ServerError, TimedOut, VersionMismatch
from .._inbox import Inbox
from .._tasks import Signal
from .._transport import Link
from . import envelope
from .envelope import Fault, member
from .protocol import Protocol, Settings
from .requests import QUEUED, Request, Requests, Style, Success
from .watches import CREDIT, Watches

_KEEPALIVE_SECONDS = 2
_CLOSE_SECONDS = 1
_LINE_BYTES = 4 << 20
_ENVELOPE_BYTES = 512
_PARAMS_DEPTH = 32
_NAME_BYTES = 128
_WINDOW = 32
_OTHER_SCHEMA = "; the server was built from another version of the schema, so generate this client again from its own"


class Machine:
    def __init__(self, protocol: Protocol, settings: Settings) -> None:
        self.protocol, self.settings = protocol, settings
        self.is_up = self.is_seamwire = False
        self.window, self.line_bytes = _WINDOW, _LINE_BYTES
        self.welcome: Any = None
        self.ending: NoConnection | None = None
        self.changed = Signal()
        self.on_end: Callable[[], object] = lambda: None
        self.requests = Requests(self, protocol.urgent, settings.timeout)
        self.watches = Watches(self, self.requests)
        self.inbox = Inbox(protocol.notifications)
        self.link: Link | None = None
        self._resume: dict[str, str] | None = None
        self._loop = asyncio.get_running_loop()
        # The next keepalive while the session is up, and otherwise the time to give up on a connection.
        self._timer: asyncio.TimerHandle | None = None
        self._closing: asyncio.TimerHandle | None = None
        self._last_failure: NoConnection = TimedOut()
        if settings.timeout is not None:
            self._set_timer(max(settings.timeout, settings.reconnect_for), self._give_up)

    @property
    def has_same_contract(self) -> bool | None:
        digest: str | None = self.welcome.contract_digest
        return None if digest is None else digest == self.protocol.contract_digest

    @property
    def read_limit(self) -> int:
        return max(self.line_bytes, _LINE_BYTES)

    def operation_id(self, request_id: int) -> str:
        return f"{self.welcome.instance_id}/{self.welcome.session_id}/{request_id}"

    def send(self, method: str, params: bytes, request_id: int | None = None) -> None:
        """What finds no connection is dropped: a resume sends requests again, and the rest does not matter to it."""
        if self.is_up and self.link:
            self.link.write(envelope.line(self.protocol.version, method, params, request_id))

    def handle_connected(self, link: Link, token: str) -> None:
        hello: dict[str, object] = {"resume": self._resume} if self._resume else {"create_session": True}
        if self.settings.name is not None:
            hello["client_name"] = self.settings.name.encode(errors="replace")[:_NAME_BYTES].decode(errors="ignore")
        self.link = link
        link.write(envelope.line(self.protocol.version, "sys.hello", text.write({"token": token, **hello}), 1))

    def handle_disconnected(self, cause: NoConnection) -> None:
        """Also for an attempt to connect that failed."""
        was_up, self.is_up, self.link, self._last_failure = self.is_up, False, None, cause
        self.watches.lose_streams()
        if self._resume is None or self.settings.reconnect_for <= 0:
            self.end(cause)
        elif was_up:
            self._set_timer(self.settings.reconnect_for, self._give_up)

    def handle_line(self, line: bytes) -> None:
        """It raises `Invalid` or `NoConnection` for what must end the session."""
        message = text.parse(line)
        if isinstance(message, dict) and "method" in message:
            self._handle_notification(member(message, "method", STRING), message.get("params", {}))
        else:
            answer = Success(message.get("result")) if member(message, "ok", BOOL) else Fault.within(message)
            if not self.is_up:
                self._handle_welcome(message, answer)
            # With no ID it refuses a notification, which nothing waits for.
            elif message.get("id"):
                self.requests.handle_answer(member(message, "id", U64), answer)
        self.requests.send_what_fits()

    def _handle_welcome(self, message: object, answer: Success | Fault) -> None:
        if isinstance(answer, Fault):
            if answer.code == "protocol.version_mismatch":
                raise VersionMismatch(self.protocol.version, member(message, "v", U32))
            raise answer.refusal()
        result = answer.result
        if isinstance(result, dict) and "resume_credential" in result:
            self._resume = {
                key: member(result, key, STRING) for key in ("instance_id", "session_id", "resume_credential")
            }
            del result["resume_credential"]
        welcome = self.welcome = self.protocol.welcome.from_json(result)
        self.is_up, self.is_seamwire = True, "seamwire/1" in (welcome.extensions or ())
        self.window = welcome.requests_in_flight or _WINDOW
        self.line_bytes = welcome.limits.get("line_bytes", _LINE_BYTES)
        self.watches.credit = min(welcome.limits.get("stream_credit_max", CREDIT), CREDIT)
        self._set_timer(_KEEPALIVE_SECONDS, self._keep_alive)
        self.requests.resend_all(welcome.next_id)
        self.watches.reopen_streams()
        self.changed.notify()

    def _handle_notification(self, method: str, params: Any) -> None:
        match method:
            case "op.completed":
                outcome = member(params, "outcome")
                success = Success(member(outcome, "result"))
                self.requests.settle(_request_id(params), Fault.within(outcome) if outcome.get("error") else success)
            case "op.item":
                self.requests.handle_item(_request_id(params), member(params, "item"))
            case "sub.data":
                self.watches.handle_record(params)
            case "sub.expired":
                self.watches.handle_stream_ended(params)
            case "sys.shutdown":
                raise Dropped("the server has stopped")
            case _:
                self.inbox.put(method, params)

    def _set_timer(self, seconds: float, action: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_later(seconds, action)

    def _keep_alive(self) -> None:
        self._set_timer(_KEEPALIVE_SECONDS, self._keep_alive)
        if self.link and not self.link.unsent_bytes:
            self.send("sys.keepalive", b"{}")
            self.watches.nudge_streams()

    def _give_up(self) -> None:
        self.end(self._last_failure)

    def check_open(self) -> None:
        if self.ending or self._closing:
            raise NotSent(self.ending or Closed())

    def encode(self, codec: Codec, params: object) -> bytes:
        """The server answers a line that breaks the wire's own limits with no ID, so none may be sent."""
        json = dump_params(codec, params)
        if text.parts_at(json, _PARAMS_DEPTH + 1):
            raise unsendable(f"they nest more than {_PARAMS_DEPTH} levels deep")
        encoded = text.write(json)
        if len(encoded) + _ENVELOPE_BYTES > self.line_bytes:
            raise unsendable(f"they take {len(encoded)} bytes, and a whole line may take {self.line_bytes}")
        return encoded

    def submit(self, method: str, params: bytes, style: Style) -> Request:
        self.check_open()
        if self.requests.unsent >= QUEUED:
            raise NotSent(Error("too many calls are waiting to be sent; wait for some first"))
        return self.requests.add(Request(method, params, style), is_timed=True)

    async def result(self, request: Request) -> Any:
        """Waits for its outcome, and gives that as plain JSON or raises it."""
        await request.changed.until(lambda: request.outcome)
        assert request.outcome is not None
        if isinstance(request.outcome, Success):
            return request.outcome.result
        raise self.error_for(request.outcome)

    async def call(self, method: str, params: bytes, style: Style = Style.METHOD) -> Any:
        request = self.submit(method, params, style)
        try:
            return await self.result(request)
        finally:
            self.requests.cancel(request)

    def load(self, codec: Codec, json: object) -> Any:
        return load_reply(codec, json, _OTHER_SCHEMA if self.has_same_contract is False else "")

    def error_for(self, failure: Fault | Error) -> Error:
        if isinstance(failure, Error):
            return failure
        record = self.protocol.errors.get(failure.code)
        known = record and load_error(record, failure.details, failure.detail, failure.details)
        error = known or ServerError(failure.code, failure.detail, failure.details)
        if self.has_same_contract is False and failure.code in ("protocol.unknown_method", "protocol.invalid_params"):
            error._advice = _OTHER_SCHEMA
        return error

    def close(self) -> None:
        """Ends the session on the server too, if the server can do that."""
        if self.ending or self._closing:
            return
        if not self.is_seamwire:
            return self.end(Closed())
        self._closing = self._loop.call_later(_CLOSE_SECONDS, self.end, Closed())
        self.requests.add(Request("session.close", b"{}", on_outcome=lambda _: self.end(Closed())))

    def end(self, cause: NoConnection) -> None:
        if self.ending:
            return
        self.ending, self.is_up = cause, False
        for timer in filter(None, (self._timer, self._closing)):
            timer.cancel()
        self.requests.fail_all(cause)
        self.watches.fail_all(cause)
        self.inbox.end(cause)
        self.changed.notify()
        self.on_end()


def _request_id(params: object) -> int:
    """An operation's ID ends in its request's. No request has the ID 0."""
    try:
        request_id: int = U64.from_json(member(params, "operation_id", STRING).rpartition("/")[2])
    except Invalid:
        return 0
    return request_id
