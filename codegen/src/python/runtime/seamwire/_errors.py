"""How a call or a connection fails."""

import dataclasses
import re
from typing import Any

from ._values import Json

_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, most: int = 1024) -> str:
    """What a peer sent, made fit to quote in a message."""
    return _INVISIBLE.sub("\ufffd", text[:most]) + ("…" if len(text) > most else "")


class Error(Exception):
    """The base of every failure of this package."""

    def __reduce__(self) -> tuple[Any, ...]:
        # The default calls the class with `args`, which few of these constructors take.
        return _revive, (type(self), self.args), vars(self)


def _revive(kind: type[Error], args: tuple[object, ...]) -> Error:
    return kind.__new__(kind, *args)


class ServerError(Error):
    """The server answered with an error. One that the schema knows comes as a subclass."""

    code: str | int
    """The error's name. On JSON-RPC, an error that the schema does not declare has its number."""
    detail: str | None
    """An explanation for people."""
    data: Json = None
    """What came with it, as it was on the wire."""
    _advice = ""

    def __init__(self, code: str | int, detail: str | None = None, data: Json = None) -> None:
        super().__init__(code, detail)
        self.code, self.detail, self.data = code, detail, data

    def __str__(self) -> str:
        return printable(self._title() + (f": {self.detail}" if self.detail else "")) + self._advice

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.code!r}, {self.detail!r})"

    def _title(self) -> str:
        return str(self.code)


@dataclasses.dataclass(kw_only=True, eq=False)
class KnownError(ServerError):
    """An error that has a class of its own: one of the wire's, or a declared one."""

    detail: str | None = None

    def _title(self) -> str:
        names = [field.name for field in dataclasses.fields(self) if field.repr and field.name != "detail"]
        shown = ", ".join(f"{name}={getattr(self, name)!r}" for name in names)
        return f"{self.code} ({printable(shown, 300)})" if shown else str(self.code)


class DeclaredError(KnownError):
    """The base of the errors that the schema declares. Each has its fields as attributes."""


class InvalidParams(Error, ValueError):
    """The parameters break the schema or a limit of the wire. Nothing was sent."""


class InvalidReply(Error, ValueError):
    """The call ran, and its answer does not fit this client's schema."""


class _Consequence(Error):
    cause: Error
    """What led to it."""

    def __init__(self, what: str, cause: Error) -> None:
        super().__init__(f"{what}: {cause}")
        self.cause = self.__cause__ = cause


class NotSent(_Consequence):
    """The call did not run, so it is safe to make it again."""

    def __init__(self, cause: Error) -> None:
        super().__init__("the call was not made", cause)


class OutcomeUnknown(_Consequence):
    """The call ran once or not at all, and may still be running. Check before you make it again."""

    operation_id: str | None
    """On `wire session`, what `op.status` knows it by."""

    def __init__(self, cause: Error, operation_id: str | None = None) -> None:
        super().__init__(f"the outcome of {operation_id or 'the call'} is unknown", cause)
        self.operation_id = operation_id


class StreamLost(_Consequence):
    """Items or events are missing. Start again from a fresh read."""

    def __init__(self, cause: Error) -> None:
        super().__init__("part of the stream is lost", cause)


class NoConnection(Error):
    """There is no connection, or no answer over it."""


class Unreachable(NoConnection):
    """The socket, the token file or the program's own stream cannot be used."""


class Refused(NoConnection):
    """The server said no: to the token, to a session that is gone, or to an ID that it has forgotten."""

    def __init__(self, code: str, detail: str | None = None) -> None:
        super().__init__(str(ServerError(code, detail)))
        self.code, self.detail = code, detail


class VersionMismatch(NoConnection):
    """The server speaks another version."""

    def __init__(self, client: int, server: int) -> None:
        super().__init__(f"the server speaks version {server} and this client {client}; build both from one schema")
        self.client, self.server = client, server


class ProtocolError(NoConnection):
    """The server sent something that the wire does not allow."""

    def __init__(self, what: str) -> None:
        super().__init__(f"the server broke the protocol: {printable(what)}")


class Dropped(NoConnection):
    """The server closed the connection."""

    def __init__(self, why: str = "the server closed the connection; it may be full, or be another user's") -> None:
        super().__init__(why)


class Closed(NoConnection):
    """This side closed the connection."""

    def __init__(self, why: str = "the connection was closed") -> None:
        super().__init__(why)


class TimedOut(NoConnection):
    """The time ran out."""

    def __init__(self, why: str = "the server did not answer in time; `timeout` says how long to wait") -> None:
        super().__init__(why)
