"""Values in postcard 1.x, where fields and variants go by position."""

import struct
from typing import Any

from .._codec import text
from .._codec.base import ITEMS, Codec, Invalid, Recursive, Walk, too_deep
from .._codec.choices import Choice, Enum, Union
from .._codec.constraints import Constrained
from .._codec.containers import Array, List, Map, Nullable, each_item
from .._codec.records import Record
from .._codec.scalars import BOOL, BYTES, STRING, AnyJson, Bool, Bytes, Float, Int, Literal, String
from .._values import Unrecognized

_FLOATS = {32: struct.Struct("<f"), 64: struct.Struct("<d")}


def encode(codec: Codec, value: object) -> bytearray:
    writer = _Writer()
    try:
        writer.value(codec, value)
    except RecursionError:
        raise too_deep() from None
    return writer.out


def decode(codec: Codec, data: bytes) -> Any:
    """Bytes after the value are ignored."""
    try:
        return _Reader(data).value(codec)
    except RecursionError:
        raise too_deep() from None


class _Writer:
    def __init__(self) -> None:
        self.out, self._walk = bytearray(), Walk()

    def value(self, codec: Codec, value: Any) -> None:
        walk = self._walk
        match codec:
            case Bool():
                self.out.append(codec.dump(value, walk))
            case Int(bits=8):
                self.out.append(codec.check(value) & 0xFF)
            case Int():
                whole = codec.check(value)
                self._varint((whole << 1) ^ (whole >> 63) if codec.is_signed else whole)
            case Float():
                self.out += _FLOATS[codec.bits].pack(codec.check(value))
            case String():
                self.value(BYTES, codec.dump(value, walk).encode())
            case Bytes():
                self._varint(len(codec.check(value)))
                self.out += value
            case AnyJson():
                self.value(BYTES, text.write(codec.dump(value, walk)))
            case Literal():
                codec.dump(value, walk)
            case List():
                items = codec.check(value)
                if not isinstance(codec, Array):
                    self._varint(len(items))
                each_item(lambda item, _: self.value(codec.item, item), items, walk)
            case Map():
                entries = codec.each_value(lambda item, _: item, value, walk)
                self._varint(len(entries))
                for key in sorted(entries):
                    self.value(STRING, key)
                    self._part(key, codec.item, entries[key])
            case Nullable():
                self.out.append(value is not None)
                if value is not None:
                    self.value(codec.inner, value)
            case Record():
                values = codec.values_of(value)
                for key, field in codec.fields.items():
                    if field.is_optional:
                        self.out.append(key in values)
                    if key in values:
                        self._part(key, field.codec, values[key])
            case Choice(is_open=True) if isinstance(value, Unrecognized):
                self._varint(len(codec.by_position))
                self.value(codec.unrecognized, value.value)
            case Enum():
                self._varint(codec.by_position.index(codec.check(value)))
            case Union():
                variant = codec.variant_of(value)
                self._varint(codec.by_position.index(variant))
                self._part(variant.name, variant.payload, variant.unwrap(value))
            case Constrained():
                try:
                    self.value(codec.inner, value)
                except Invalid as invalid:
                    raise codec.censor(invalid) from None
                codec.check(value)
            case Recursive():
                codec.descend(walk, self.value, codec.target(), value)

    def _part(self, step: str, codec: Codec, value: object) -> None:
        try:
            self.value(codec, value)
        except Invalid as invalid:
            raise invalid.within(step) from None

    def _varint(self, number: int) -> None:
        while number >= 0x80:
            self.out.append(number & 0x7F | 0x80)
            number >>= 7
        self.out.append(number)


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data, self._at, self._walk = data, 0, Walk()
        # An item can take no bytes, so the frame's length alone does not bound the work.
        self._items_left = ITEMS + len(data)

    def value(self, codec: Codec) -> Any:
        match codec:
            case Bool():
                [byte] = self._take(1)
                if byte > 1:
                    raise Invalid("is neither 0 nor 1")
                return byte == 1
            case Int(bits=8):
                return int.from_bytes(self._take(1), signed=codec.is_signed)
            case Int():
                number = self._varint(codec.bits)
                return codec.check((number >> 1) ^ -(number & 1) if codec.is_signed else number)
            case Float():
                return _FLOATS[codec.bits].unpack(self._take(codec.bits // 8))[0]
            case String():
                try:
                    return self.value(BYTES).decode()
                except UnicodeDecodeError:
                    raise Invalid("is not UTF-8") from None
            case Bytes():
                return self._take(self._varint(64))
            case AnyJson():
                return codec.load(text.parse(self.value(BYTES)), self._walk)
            case Literal():
                return codec.value
            case Array():
                return tuple(self._items(codec, codec.length))
            case List():
                return self._items(codec, self._varint(64))
            case Map():
                return self._entries(codec)
            case Nullable():
                return self.value(codec.inner) if self.value(BOOL) else None
            case Record():
                present = (field for field in codec.fields.values() if not field.is_optional or self.value(BOOL))
                return codec.build({field.key: self._part(field.key, field.codec) for field in present})
            case Choice():
                return self._variant(codec)
            case Constrained():
                try:
                    value = self.value(codec.inner)
                except Invalid as invalid:
                    raise codec.censor(invalid) from None
                codec.check(value)
                return value
            case Recursive():
                return codec.descend(self._walk, self.value, codec.target())

    def _items(self, codec: List, count: int) -> list[object]:
        codec.check_length(count)
        self._items_left -= count
        if self._items_left < 0:
            raise Invalid("has more items than one frame may")
        return each_item(lambda *_: self.value(codec.item), range(count), self._walk)

    def _entries(self, codec: Map) -> dict[str, object]:
        entries = {}
        for _ in range(self._varint(64)):
            key = self.value(STRING)
            if key in entries:
                raise Invalid("is given twice", (key,))
            entries[key] = self._part(key, codec.item)
        return entries

    def _variant(self, codec: Choice[Any]) -> object:
        position = self._varint(32)
        if codec.is_open and position == len(codec.by_position):
            return Unrecognized(self.value(codec.unrecognized))
        variant = codec.by_position[position] if position < len(codec.by_position) else None
        if variant is None:
            raise Invalid(f"has no variant at position {position}")
        return variant if isinstance(codec, Enum) else variant.wrap(self._part(variant.name, variant.payload))

    def _part(self, step: str, codec: Codec) -> Any:
        try:
            return self.value(codec)
        except Invalid as invalid:
            raise invalid.within(step) from None

    def _take(self, count: int) -> bytes:
        start, self._at = self._at, self._at + count
        if self._at > len(self._data):
            raise Invalid("is cut short")
        return self._data[start : self._at]

    def _varint(self, bits: int) -> int:
        number = 0
        for shift in range(0, bits, 7):
            [byte] = self._take(1)
            number |= (byte & 0x7F) << shift
            if byte < 0x80 and number >> bits == 0:
                return number
        raise Invalid(f"is a number of more than {bits} bits")
