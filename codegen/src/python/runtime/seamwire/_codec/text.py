"""JSON as it is on the wire."""

import json
from typing import Any, NoReturn

from .base import Invalid, too_deep


def _refuse(_constant: str) -> NoReturn:
    raise ValueError


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))
_DECODER = json.JSONDecoder(parse_constant=_refuse)


def write(value: object) -> bytes:
    """`value` must be plain JSON, as a codec gives it."""
    try:
        return _ENCODER.encode(value).encode()
    except RecursionError:
        raise too_deep() from None


def parse(data: bytes) -> Any:
    try:
        return _DECODER.decode(data.decode())
    except RecursionError:
        raise too_deep() from None
    except ValueError:
        raise Invalid("is not JSON in UTF-8") from None


def parts_at(value: object, depth: int) -> list[object]:
    """All that lies this many levels below `value`."""
    parts = [value]
    for _ in range(depth):
        holders = [part.values() if isinstance(part, dict) else part for part in parts if isinstance(part, dict | list)]
        if not holders:
            return []
        parts = [part for holder in holders for part in holder]
    return parts
