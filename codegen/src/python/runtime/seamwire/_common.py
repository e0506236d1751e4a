"""The public names that every wire has."""

from ._blocking import Stream
from ._errors import (
    Closed,
    DeclaredError,
    Dropped,
    Error,
    InvalidParams,
    InvalidReply,
    NoConnection,
    NotSent,
    OutcomeUnknown,
    ProtocolError,
    Refused,
    ServerError,
    StreamLost,
    TimedOut,
    Unreachable,
    VersionMismatch,
)
from ._handles import AsyncStream, Opening
from ._transport import AsyncServer, Server
from ._values import ABSENT, Absent, Event, Json, Notification, Unrecognized

__all__ = [
    "ABSENT",
    "Absent",
    "AsyncServer",
    "AsyncStream",
    "Closed",
    "DeclaredError",
    "Dropped",
    "Error",
    "Event",
    "InvalidParams",
    "InvalidReply",
    "Json",
    "NoConnection",
    "NotSent",
    "Notification",
    "Opening",
    "OutcomeUnknown",
    "ProtocolError",
    "Refused",
    "Server",
    "ServerError",
    "Stream",
    "StreamLost",
    "TimedOut",
    "Unreachable",
    "Unrecognized",
    "VersionMismatch",
]
