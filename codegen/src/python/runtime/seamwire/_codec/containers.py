"""The types that hold any number of one other."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from .base import ITEMS, Codec, Invalid, Walk, expected
from .scalars import STRING


def each_item(convert: Callable[[Any, Walk], Any], items: Iterable[object], walk: Walk) -> list[Any]:
    converted: list[object] = []
    try:
        for item in items:
            converted.append(convert(item, walk))
    except Invalid as invalid:
        raise invalid.within(len(converted)) from None
    return converted


class List(Codec):
    def __init__(self, item: Codec) -> None:
        self.item = item

    def check(self, value: object) -> Sequence[object]:
        if not isinstance(value, list | tuple):
            raise expected("a list", value)
        self.check_length(len(value))
        return value

    def check_length(self, length: int) -> None:
        if length > ITEMS:
            raise Invalid(f"has more than {ITEMS} items")

    def dump(self, value: Any, walk: Walk) -> list[Any]:
        return each_item(self.item.dump, self.check(value), walk)

    def load(self, json: Any, walk: Walk) -> Sequence[Any]:
        return each_item(self.item.load, self.check(json), walk)


class Array(List):
    def __init__(self, item: Codec, length: int) -> None:
        super().__init__(item)
        self.length = length

    def check_length(self, length: int) -> None:
        if length != self.length:
            raise Invalid(f"must have {self.length} items, and has {length}")

    def load(self, json: Any, walk: Walk) -> Sequence[Any]:
        return tuple(super().load(json, walk))


class Map(Codec):
    def __init__(self, item: Codec) -> None:
        self.item = item

    def each_value(self, convert: Callable[[Any, Walk], Any], entries: object, walk: Walk) -> dict[str, Any]:
        if not isinstance(entries, Mapping):
            raise expected("a dict", entries)
        converted = {}
        for key, value in entries.items():
            try:
                name = STRING.dump(key, walk)
            except Invalid as invalid:
                raise Invalid(f"has a bad key: {invalid}") from None
            try:
                converted[name] = convert(value, walk)
            except Invalid as invalid:
                raise invalid.within(name) from None
        return converted

    def dump(self, value: Any, walk: Walk) -> dict[str, Any]:
        return self.each_value(self.item.dump, value, walk)

    def load(self, json: Any, walk: Walk) -> dict[str, Any]:
        return self.each_value(self.item.load, json, walk)


class Nullable(Codec):
    def __init__(self, inner: Codec) -> None:
        self.inner = inner

    def dump(self, value: Any, walk: Walk) -> Any:
        return None if value is None else self.inner.dump(value, walk)

    def load(self, json: Any, walk: Walk) -> Any:
        return None if json is None else self.inner.load(json, walk)
