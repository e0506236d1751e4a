"""Enums and unions."""

import enum
import operator
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from .._values import Unrecognized
from .base import Codec, Invalid, Walk, expected
from .records import EMPTY, Record
from .scalars import I32, JSON, STRING, Literal

_V = TypeVar("_V")


class Choice(Codec, Generic[_V]):
    unrecognized: Codec
    """The type of what an `Unrecognized` holds."""

    def __init__(self, variants: Iterable[_V], is_open: bool, reserved: Collection[int]) -> None:
        self.is_open = is_open
        self.by_position: list[_V | None] = list(variants)
        for position in sorted(reserved):
            self.by_position.insert(position, None)

    def unknown(self, json: object, walk: Walk) -> Unrecognized:
        if not self.is_open:
            raise Invalid("is not a variant that this client knows")
        return Unrecognized(self.unrecognized.load(json, walk))


class Enum(Choice[enum.Enum]):
    def __init__(self, kind: type[enum.Enum], *, is_open: bool = False, reserved: Collection[int] = ()) -> None:
        super().__init__(kind, is_open, reserved)
        self.kind = kind
        self.unrecognized = I32 if issubclass(kind, int) else STRING
        self._by_value = {member.value: member for member in kind}

    def check(self, value: object) -> enum.Enum:
        if not isinstance(value, self.kind):
            raise expected(self.kind.__name__, value)
        return value

    def dump(self, value: Any, walk: Walk) -> Any:
        if self.is_open and isinstance(value, Unrecognized):
            return self.unrecognized.dump(value.value, walk)
        return self.check(value).value

    def load(self, json: Any, walk: Walk) -> Any:
        member = self._by_value.get(self.unrecognized.load(json, walk))
        return self.unknown(json, walk) if member is None else member


@dataclass(frozen=True, slots=True, eq=False)
class Variant:
    name: str
    kind: type[Any]
    payload: Codec
    wrap: Callable[[Any], Any]
    unwrap: Callable[[Any], Any]

    @property
    def is_bare(self) -> bool:
        return self.payload is EMPTY


def bare(name: str, kind: type[Any]) -> Variant:
    """`name`"""
    return Variant(name, kind, EMPTY, lambda _: kind(), lambda _: None)


def carrying(name: str, kind: type[Any], payload: Codec) -> Variant:
    """`name(T)`"""
    return Variant(name, kind, payload, kind, operator.attrgetter("value"))


def fixed(name: str, kind: type[Any], value: object) -> Variant:
    """`name("literal")`"""
    return Variant(name, kind, Literal(value), lambda _: kind(), lambda _: value)


def with_fields(name: str, record: Record) -> Variant:
    """`name { … }`"""
    return Variant(name, record.kind, record, lambda value: value, lambda value: value)


class Union(Choice[Variant]):
    """`"name"`, or `{"name": payload}`."""

    unrecognized = JSON

    def __init__(self, *variants: Variant, is_open: bool = False, reserved: Collection[int] = ()) -> None:
        super().__init__(variants, is_open, reserved)
        self.by_name = {variant.name: variant for variant in variants}
        self._by_kind = {variant.kind: variant for variant in variants}

    def variant_of(self, value: object) -> Variant:
        for kind in type(value).__mro__:
            if variant := self._by_kind.get(kind):
                return variant
        raise expected(f"a variant such as {next(iter(self._by_kind)).__name__}", value)

    def dump(self, value: Any, walk: Walk) -> Any:
        if self.is_open and isinstance(value, Unrecognized):
            return JSON.dump(value.value, walk)
        variant = self.variant_of(value)
        try:
            return self.label(variant, variant.payload.dump(variant.unwrap(value), walk))
        except Invalid as invalid:
            raise invalid.within(variant.name) from None

    def label(self, variant: Variant, payload: Any) -> Any:
        return variant.name if variant.is_bare else {variant.name: payload}

    def load(self, json: Any, walk: Walk) -> Any:
        payload: object = {}
        if isinstance(json, str):
            name = json
        elif isinstance(json, dict) and len(json) == 1:
            [(name, payload)] = json.items()
        else:
            raise expected("a variant's name, or an object with that as its one key", json)
        variant = self.by_name.get(name)
        if variant is None:
            return self.unknown(json, walk)
        try:
            if variant.is_bare != isinstance(json, str):
                raise Invalid("carries nothing" if variant.is_bare else "must carry a value")
            return variant.wrap(variant.payload.load(payload, walk))
        except Invalid as invalid:
            raise invalid.within(name) from None


class Tagged(Union):
    """The name stands under a key, beside the payload's fields."""

    def __init__(self, tag: str, *variants: Variant, is_open: bool = False, reserved: Collection[int] = ()) -> None:
        super().__init__(*variants, is_open=is_open, reserved=reserved)
        self._tag = tag

    def label(self, variant: Variant, payload: Any) -> Any:
        return {self._tag: variant.name, **payload}

    def load(self, json: Any, walk: Walk) -> Any:
        if not isinstance(json, dict):
            raise expected("an object", json)
        fields = dict(json)
        name = fields.pop(self._tag, None)
        if not isinstance(name, str):
            raise expected("a variant's name", name).within(self._tag)
        variant = self.by_name.get(name)
        return self.unknown(json, walk) if variant is None else variant.wrap(variant.payload.load(fields, walk))


class Untagged(Union):
    """The payload alone. The first variant that fits exactly is taken, or else the first that fits."""

    def label(self, variant: Variant, payload: Any) -> Any:
        return payload

    def load(self, json: Any, walk: Walk) -> Any:
        is_outermost = not walk.tried
        try:
            found = self._first_fit(json, walk, is_exact=True)
            if isinstance(found, Invalid) and not walk.is_exact:
                found = self._first_fit(json, walk, is_exact=False)
        finally:
            if is_outermost:
                walk.tried.clear()
        if not isinstance(found, Invalid):
            return found
        if self.is_open:
            return self.unknown(json, walk)
        raise Invalid(found.cause)

    def _first_fit(self, json: object, walk: Walk, *, is_exact: bool) -> object:
        """The value, or else why there is none."""
        attempt = (self, id(json), is_exact)
        if attempt in walk.tried:
            return walk.tried[attempt]
        # A union that is its own variant finds this, and moves on to the next.
        walk.tried[attempt] = Invalid("fits no variant")
        was_exact, walk.is_exact = walk.is_exact, is_exact
        misfits = []
        for variant in self.by_name.values():
            try:
                found = variant.wrap(variant.payload.load(json, walk))
                break
            except Invalid as invalid:
                misfits.append((variant.name, invalid))
        else:
            name, nearest = max(misfits, key=lambda misfit: len(misfit[1].path))
            found = Invalid(f"fits no variant; as `{name}`, {nearest}")
        walk.is_exact, walk.tried[attempt] = was_exact, found
        return found
