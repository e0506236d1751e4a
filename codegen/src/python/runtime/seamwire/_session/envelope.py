"""The lines of the wire. What is not as the wire says raises `Invalid`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .._codec import STRING, Codec, Invalid, text
from .._codec.base import expected
from .._errors import Refused
from .._values import Json


def line(version: int, method: str, params: bytes, request_id: int | None = None) -> bytes:
    """A request, or with no ID a notification."""
    numbered = b"" if request_id is None else b'"id":"%d",' % request_id
    return b'{"v":%d,%b"method":%b,"params":%b}\n' % (version, numbered, text.write(method), params)


def member(json: object, key: str, codec: Codec | None = None) -> Any:
    """A member that an object must have. With no codec, it is not looked into."""
    if not isinstance(json, dict):
        raise expected("an object", json)
    if key not in json:
        raise Invalid("is missing", (key,))
    try:
        return json[key] if codec is None else codec.from_json(json[key])
    except Invalid as invalid:
        raise invalid.within(key) from None


@dataclass(frozen=True, slots=True, repr=False)
class Fault:
    code: str
    detail: str | None = None
    details: Json = None
    is_retryable: bool = False
    was_not_admitted: bool = False

    @classmethod
    def within(cls, holder: dict[str, Any]) -> "Fault":
        """The `error` of a response or of an operation's outcome."""
        error = member(holder, "error")
        return cls(
            member(error, "code", STRING),
            member(error, "detail", STRING) if "detail" in error else None,
            error.get("details"),
            error.get("retryable") is True,
            error.get("non_admitted") is True or holder.get("non_admitted") is True,
        )

    def refusal(self) -> Refused:
        return Refused(self.code, self.detail)


class Lines:
    """Splits what one connection brings. It holds one unfinished line and one read at most."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes, limit: int) -> Iterator[bytes]:
        searched = len(self._buffer)
        self._buffer += data
        while 0 <= (end := self._buffer.find(b"\n", searched)) <= limit:
            whole, searched = bytes(self._buffer[:end]), 0
            del self._buffer[: end + 1]
            yield whole
        if len(self._buffer) > limit:
            raise Invalid(f"has more than {limit} bytes")
