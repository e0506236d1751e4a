"""What generated code says of a protocol."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from .._codec import Codec, Invalid
from .._errors import InvalidParams, InvalidReply
from . import postcard

_M = TypeVar("_M")
COUNT_BYTES = 4


def frame(body: bytes | bytearray) -> bytes:
    return len(body).to_bytes(COUNT_BYTES, "little") + body


class Frames(Generic[_M]):
    """The frames that one side sends: a count of four bytes, and then one message."""

    def __init__(self, union: Codec, frame_bytes: int = 16 << 20) -> None:
        self._union, self._frame_bytes = union, min(frame_bytes, 0xFFFF_FFFF)

    def encode(self, message: _M) -> bytes:
        """A whole frame. It raises `InvalidParams` for a message that breaks the schema or is too large."""
        try:
            body = postcard.encode(self._union, message)
            self._check_size(len(body))
        except Invalid as invalid:
            raise InvalidParams(f"the message cannot be sent: {invalid}") from None
        return frame(body)

    def decode(self, frame: bytes) -> _M:
        """The message in a whole frame. It raises `InvalidReply` if there is none."""
        try:
            count = int.from_bytes(frame[:COUNT_BYTES], "little")
            self._check_size(count)
            if len(frame) != COUNT_BYTES + count:
                raise Invalid(f"its count is {count}, and it has {len(frame)} bytes in all")
            message: _M = postcard.decode(self._union, bytes(frame[COUNT_BYTES:]))
        except Invalid as invalid:
            raise InvalidReply(f"the frame does not fit the schema: {invalid}") from None
        return message

    def _check_size(self, size: int) -> None:
        if size > self._frame_bytes:
            raise Invalid(f"a frame of {size} bytes is over the {self._frame_bytes} of `frame_bytes`")


@dataclass(frozen=True, slots=True, kw_only=True)
class Protocol:
    name: str
    version: int
    client: Frames[Any]
    server: Frames[Any]


@dataclass(frozen=True, slots=True)
class Stage:
    """A point that a conversation can come to."""

    next: Mapping[type, int]
    """Each reply that may come next, and the stage that it leads to."""
    may_end: bool = False


@dataclass(frozen=True, slots=True)
class Conversation(Generic[_M]):
    stages: Sequence[Stage]
    """It starts at the first."""
