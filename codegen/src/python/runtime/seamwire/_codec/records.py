"""Structs, parameters, and the fields of a variant."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import NoneType, SimpleNamespace
from typing import Any

from .._values import ABSENT
from .base import Codec, Invalid, Walk, expected
from .scalars import Literal

_NEVER = object()


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    """Its attribute. A constant has none."""
    key: str
    """Its name on the wire."""
    codec: Codec
    is_required: bool = False
    absent: object = _NEVER
    """What the attribute holds when an optional field is left out."""
    constant: object = _NEVER

    @property
    def is_optional(self) -> bool:
        return self.absent is not _NEVER


def required(name: str, codec: Codec, key: str | None = None) -> Field:
    return Field(name, name if key is None else key, codec, is_required=True)


def defaulted(name: str, codec: Codec, key: str | None = None) -> Field:
    """The class itself fills it in."""
    return Field(name, name if key is None else key, codec)


def optional(name: str, codec: Codec, key: str | None = None) -> Field:
    return Field(name, name if key is None else key, codec, absent=None)


def three_state(name: str, codec: Codec, key: str | None = None) -> Field:
    """An optional field that may also be null."""
    return Field(name, name if key is None else key, codec, absent=ABSENT)


def flag(name: str, key: str | None = None) -> Field:
    """`name?: true`"""
    return Field(name, name if key is None else key, Literal(True), absent=False)


def constant(key: str, value: object, *, is_required: bool = True) -> Field:
    return Field("", key, Literal(value), is_required, constant=value)


@dataclass(frozen=True, slots=True)
class Rule:
    phrase: str
    allows: Callable[[int], bool]
    groups: Iterable[Sequence[str]]

    def check(self, keys: Container[str]) -> None:
        started = [group for group in self.groups if any(key in keys for key in group)]
        if not self.allows(len(started)) or not all(key in keys for group in started for key in group):
            raise Invalid(f"must have {self.phrase} ({', '.join(' + '.join(group) for group in self.groups)})")


def exactly_one_of(*groups: Sequence[str]) -> Rule:
    return Rule("exactly one of", lambda count: count == 1, groups)


def at_most_one_of(*groups: Sequence[str]) -> Rule:
    return Rule("at most one of", lambda count: count <= 1, groups)


def at_least_one_of(*groups: Sequence[str]) -> Rule:
    return Rule("at least one of", lambda count: count >= 1, groups)


class Record(Codec):
    def __init__(self, kind: type[Any], *members: Field | Rule, is_open: bool = False) -> None:
        self.kind, self.is_open = kind, is_open
        self.fields = {member.key: member for member in members if isinstance(member, Field)}
        self.rules = [member for member in members if isinstance(member, Rule)]

    def values_of(self, instance: object) -> dict[str, Any]:
        """The values of the fields that are there, by key."""
        if not isinstance(instance, (self.kind, Keywords)):
            raise expected(self.kind.__name__, instance)
        values = {}
        for key, field in self.fields.items():
            value = getattr(instance, field.name) if field.name else field.constant
            if value is not field.absent:
                values[key] = value
        for rule in self.rules:
            rule.check(values)
        return values

    def build(self, values: Mapping[str, object]) -> Any:
        for rule in self.rules:
            rule.check(values)
        return self.kind(**{name: value for key, value in values.items() if (name := self.fields[key].name)})

    def dump(self, value: Any, walk: Walk) -> dict[str, Any]:
        json = self.values_of(value)
        for key, part in json.items():
            try:
                json[key] = self.fields[key].codec.dump(part, walk)
            except Invalid as invalid:
                raise invalid.within(key) from None
        return json

    def load(self, json: Any, walk: Walk) -> Any:
        if not isinstance(json, dict):
            raise expected("an object", json)
        if walk.is_exact and not self.is_open and not json.keys() <= self.fields.keys():
            raise Invalid("has a field that is not known")
        values = {}
        for key, field in self.fields.items():
            if key in json:
                try:
                    values[key] = field.codec.load(json[key], walk)
                except Invalid as invalid:
                    raise invalid.within(key) from None
            elif field.is_required:
                raise Invalid("is missing", (key,))
        return self.build(values)


class Keywords(SimpleNamespace):
    """A method's keyword arguments, which stand in for an instance of any record."""


EMPTY = Record(NoneType)
"""`{}`, which is `None` in Python."""
