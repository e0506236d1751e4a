"""Where one message ends and the next begins."""

import re

from .._errors import ProtocolError
from .protocol import Protocol

_HEADER_BYTES = 1024
_COUNT_BYTES = 4
_CONTENT_LENGTH = re.compile(rb"^content-length:(.*)$", re.IGNORECASE | re.MULTILINE)


def frame(protocol: Protocol, body: bytes) -> bytes:
    match protocol.framing:
        case "lines":
            return body + b"\n"
        case "length_prefix":
            return len(body).to_bytes(_COUNT_BYTES, "big") + body
        case "content_length":
            return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


class Frames:
    """Splits what a connection brings. It holds one unfinished frame and one read at most."""

    def __init__(self, protocol: Protocol) -> None:
        self._protocol = protocol
        self._buffer = bytearray()
        # So much of the buffer is known to hold no line's end.
        self._searched = 0

    @property
    def is_inside_frame(self) -> bool:
        return bool(self._buffer)

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def take(self) -> bytes | None:
        """The next body, if all of it has come."""
        while (span := self._find()) and len(self._buffer) >= span[1]:
            body, self._searched = bytes(self._buffer[span[0] : span[1]]), 0
            del self._buffer[: span[1]]
            if not (self._protocol.framing == "lines" and body.isspace()):
                return body
        return None

    def _find(self) -> tuple[int, int] | None:
        buffer = self._buffer
        match self._protocol.framing:
            case "lines":
                end, self._searched = buffer.find(b"\n", self._searched), len(buffer)
                self._check(max(len(buffer) if end < 0 else end, 1))
                return None if end < 0 else (0, end + 1)
            case "length_prefix":
                if len(buffer) < _COUNT_BYTES:
                    return None
                return _COUNT_BYTES, _COUNT_BYTES + self._check(int.from_bytes(buffer[:_COUNT_BYTES], "big"))
            case "content_length":
                header, gap, _ = buffer[:_HEADER_BYTES].partition(b"\r\n\r\n")
                if gap:
                    start = len(header) + len(gap)
                    return start, start + self._check(_content_length(bytes(header)))
                if len(header) == _HEADER_BYTES:
                    raise ProtocolError(f"a header is over {_HEADER_BYTES} bytes")
                return None

    def _check(self, length: int) -> int:
        if not 1 <= length <= self._protocol.frame_bytes:
            raise ProtocolError(f"a frame must have from 1 to {self._protocol.frame_bytes} bytes, by `frame_bytes`")
        return length


def _content_length(header: bytes) -> int:
    lengths = _CONTENT_LENGTH.findall(header)
    if len(lengths) != 1 or not lengths[0].strip().isdigit():
        raise ProtocolError("a header must have one `Content-Length`, with a number")
    return int(lengths[0])
