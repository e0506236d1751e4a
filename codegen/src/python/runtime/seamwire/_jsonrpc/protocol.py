"""What generated code says of a protocol."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from .._codec import Codec, Record

_P = TypeVar("_P")
_R = TypeVar("_R")


@dataclass(frozen=True, slots=True, kw_only=True)
class Protocol:
    errors: Mapping[str, Record]
    codes: Mapping[str, int]
    """The numbers of the errors that have one."""
    events: Mapping[str, Record]
    """Notifications from the server too."""
    framing: Literal["lines", "length_prefix", "content_length"] = "lines"
    error_data: Literal["fields", "retryable"] = "fields"
    frame_bytes: int = 4 << 20
    frame_seconds: int = 10
    json_depth: int = 64
    requests_in_flight: int = 64


@dataclass(frozen=True, slots=True)
class Request(Generic[_P, _R]):
    """Names a method that the server calls and the client answers."""

    name: str
    _params: Codec = field(repr=False)
    _result: Codec = field(repr=False)
