"""The types that hold no other."""

import base64
import math
import re
import struct
from collections.abc import Mapping
from typing import Any

from . import text
from .base import Codec, Invalid, Walk, expected

_DECIMAL = re.compile(r"0|-?[1-9][0-9]{0,19}")
_SAFE_INTEGER = (1 << 53) - 1


class Plain(Codec):
    """A type whose values are the same in Python and in JSON."""

    def load(self, json: Any, walk: Walk) -> Any:
        return self.dump(json, walk)


class Bool(Plain):
    def dump(self, value: Any, walk: Walk) -> bool:
        if not isinstance(value, bool):
            raise expected("bool", value)
        return value


class Int(Codec):
    def __init__(self, bits: int, *, is_signed: bool, is_number: bool = False) -> None:
        self.bits, self.is_signed = bits, is_signed
        self.is_decimal = bits == 64 and not is_number
        self.least, self.most = (-(1 << bits - 1), (1 << bits - 1) - 1) if is_signed else (0, (1 << bits) - 1)
        if is_number:
            self.least, self.most = max(self.least, -_SAFE_INTEGER), _SAFE_INTEGER

    def check(self, value: object) -> int:
        if not isinstance(value, int) or isinstance(value, bool):
            raise expected("int", value)
        if not self.least <= value <= self.most:
            raise Invalid(f"must be from {self.least} to {self.most}")
        return int(value)

    def dump(self, value: Any, walk: Walk) -> int | str:
        return str(self.check(value)) if self.is_decimal else self.check(value)

    def load(self, json: Any, walk: Walk) -> int:
        if not self.is_decimal:
            return self.check(json)
        if not (isinstance(json, str) and _DECIMAL.fullmatch(json)):
            raise Invalid('expected a decimal string, such as "42"')
        return self.check(int(json))


def to_f32(value: float) -> float:
    rounded: float = struct.unpack("<f", struct.pack("<f", value))[0]
    return rounded


class Float(Plain):
    def __init__(self, bits: int) -> None:
        self.bits = bits

    def check(self, value: object) -> float:
        if not isinstance(value, int | float) or isinstance(value, bool):
            raise expected("float", value)
        try:
            real = float(value)
            if self.bits == 32:
                to_f32(real)
        except OverflowError:
            raise Invalid(f"is too large for f{self.bits}") from None
        return real

    def dump(self, value: Any, walk: Walk) -> float:
        real = self.check(value)
        if not math.isfinite(real):
            raise Invalid("is not finite, and JSON cannot carry that")
        return real


class String(Plain):
    def dump(self, value: Any, walk: Walk) -> str:
        if not isinstance(value, str):
            raise expected("str", value)
        if not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError:
                raise Invalid("has a lone surrogate, and UTF-8 cannot carry that") from None
        return value


class Bytes(Codec):
    def check(self, value: object) -> bytes | bytearray:
        if not isinstance(value, bytes | bytearray):
            raise expected("bytes", value)
        return value

    def dump(self, value: Any, walk: Walk) -> str:
        return base64.b64encode(self.check(value)).decode()

    def load(self, json: Any, walk: Walk) -> bytes:
        try:
            return base64.b64decode(STRING.load(json, walk), validate=True)
        except ValueError:
            raise Invalid("is not padded standard base64") from None


class AnyJson(Plain):
    def dump(self, value: Any, walk: Walk) -> Any:
        match value:
            case None | bool():
                return value
            case int():
                F64.check(value)
                return value
            case float():
                return F64.dump(value, walk)
            case str():
                return STRING.dump(value, walk)
            case list() | tuple():
                return [self._dump_part(index, item, walk) for index, item in enumerate(value)]
            case Mapping():
                return {STRING.dump(key, walk): self._dump_part(key, item, walk) for key, item in value.items()}
        raise expected("a JSON value", value)

    def _dump_part(self, step: str | int, part: object, walk: Walk) -> Any:
        try:
            return self.dump(part, walk)
        except Invalid as invalid:
            raise invalid.within(step) from None


class Literal(Plain):
    """A type with one value."""

    def __init__(self, value: object) -> None:
        self.value = value

    def dump(self, value: Any, walk: Walk) -> Any:
        if not _is_same(value, self.value):
            raise Invalid(f"must be {text.write(self.value).decode()}")
        return value


def _is_same(value: Any, literal: object) -> bool:
    """Unlike `==`, it tells `True`, `1` and `1.0` apart."""
    if isinstance(literal, list):
        return isinstance(value, list) and len(value) == len(literal) and all(map(_is_same, value, literal))
    return type(value) is type(literal) and bool(value == literal)


BOOL = Bool()
U8, U16, U32, U64 = (Int(bits, is_signed=False) for bits in (8, 16, 32, 64))
I8, I16, I32, I64 = (Int(bits, is_signed=True) for bits in (8, 16, 32, 64))
U64_NUMBER = Int(64, is_signed=False, is_number=True)
I64_NUMBER = Int(64, is_signed=True, is_number=True)
F32, F64 = Float(32), Float(64)
STRING = String()
BYTES = Bytes()
JSON = AnyJson()
