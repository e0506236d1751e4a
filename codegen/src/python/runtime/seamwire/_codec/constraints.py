"""The attributes that narrow a type."""

import dataclasses
import functools
import operator
import re
from collections.abc import Hashable, Iterable, Mapping, Sized
from typing import Any

from .base import Codec, Invalid, Walk
from .scalars import to_f32

_ESCAPE_CLASS_OR_END = re.compile(r"\\.|\[(?:\\.|[^\\\]])*\]|\$", re.DOTALL)


@functools.cache
def _compile(pattern: str) -> re.Pattern[str]:
    """Python's own `$` also matches before a last newline."""
    return re.compile(_ESCAPE_CLASS_OR_END.sub(lambda part: r"\Z" if part[0] == "$" else part[0], pattern), re.ASCII)


@dataclasses.dataclass(eq=False)
class Constrained(Codec):
    inner: Codec
    _: dataclasses.KW_ONLY
    least: float | None = None
    most: float | None = None
    above: float | None = None
    below: float | None = None
    is_f32: bool = False
    min_len: int = 0
    max_len: int | None = None
    max_bytes: int | None = None
    pattern: str | None = None
    is_unique: bool = False
    is_secret: bool = False

    def dump(self, value: Any, walk: Walk) -> Any:
        try:
            json = self.inner.dump(value, walk)
        except Invalid as invalid:
            raise self.censor(invalid) from None
        self.check(value)
        return json

    def load(self, json: Any, walk: Walk) -> Any:
        try:
            value = self.inner.load(json, walk)
        except Invalid as invalid:
            raise self.censor(invalid) from None
        self.check(value)
        return value

    def censor(self, invalid: Invalid) -> Invalid:
        """The path into a secret may have the keys of a map."""
        return Invalid("is secret, and does not fit its type") if self.is_secret and invalid.path else invalid

    def check(self, value: Any) -> None:
        """`value` must already be known to be of the inner type."""
        if isinstance(value, int | float):
            self._check_number(value)
        elif isinstance(value, Sized):
            self._check_size(value)
        if self.pattern is not None and value is not None and not _compile(self.pattern).search(value):
            raise Invalid(f"must match `{self.pattern}`")
        if self.is_unique and value is not None:
            _check_unique(value)

    def _check_number(self, value: float) -> None:
        for bound, holds, words in (
            (self.least, operator.ge, "at least"),
            (self.most, operator.le, "at most"),
            (self.above, operator.gt, "above"),
            (self.below, operator.lt, "below"),
        ):
            # The server compares an f32 after it has been rounded.
            if bound is not None and not (holds(to_f32(value), to_f32(bound)) if self.is_f32 else holds(value, bound)):
                raise Invalid(f"must be {words} {bound}")

    def _check_size(self, value: Any) -> None:
        unit = "characters" if isinstance(value, str) else "bytes" if isinstance(value, bytes | bytearray) else "items"
        if len(value) < self.min_len:
            raise Invalid(f"must have at least {self.min_len} {unit}{self._actual(len(value))}")
        if self.max_len is not None and len(value) > self.max_len:
            raise Invalid(f"must have at most {self.max_len} {unit}{self._actual(len(value))}")
        if self.max_bytes is not None:
            size = len(value.encode() if isinstance(value, str) else value)
            if size > self.max_bytes:
                raise Invalid(f"must have at most {self.max_bytes} bytes{self._actual(size)}")

    def _actual(self, size: int) -> str:
        return "" if self.is_secret else f", and has {size}"


def _check_unique(items: Iterable[object]) -> None:
    seen = set()
    for index, identity in enumerate(map(_identity, items)):
        if identity in seen:
            raise Invalid(f"must not repeat an item, and item {index} does")
        seen.add(identity)


def _identity(value: Any) -> Hashable:
    """Equal for equal values, even those that Python cannot hash."""
    if isinstance(value, list | tuple):
        return tuple(map(_identity, value))
    if isinstance(value, Mapping):
        return frozenset((key, _identity(item)) for key, item in value.items())
    if dataclasses.is_dataclass(value):
        return type(value).__name__, _identity([getattr(value, field.name) for field in dataclasses.fields(value)])
    if isinstance(value, bytearray):
        return _identity(bytes(value))
    return isinstance(value, bool), value
