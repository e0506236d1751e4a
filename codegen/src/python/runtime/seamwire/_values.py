"""What a schema's types are made of, beside Python's own."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Final, TypeAlias, TypeVar

_T = TypeVar("_T")

if TYPE_CHECKING:
    Json: TypeAlias = bool | int | float | str | Sequence["Json"] | Mapping[str, "Json"] | None
    """Any JSON value. Arrays arrive as lists, and objects as dicts."""
else:
    # `typing.get_type_hints` would look for a quoted name in whichever module uses this.
    Json = bool | int | float | str | Sequence[object] | Mapping[str, object] | None


class Absent(enum.Enum):
    """The type of `ABSENT`."""

    ABSENT = enum.auto()

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "ABSENT"

    __str__ = __repr__


ABSENT: Final = Absent.ABSENT
"""An optional field is left out, where `None` would stand for null."""


def given_or(argument: _T | Absent, default: _T) -> _T:
    """A default that can change has no place in a signature, where all calls would share it."""
    return default if argument is ABSENT else argument


@dataclass(frozen=True, slots=True)
class Unrecognized:
    """A variant of an open enum or union that this client does not know. It can be sent back as it is."""

    value: Json


class Event:
    """The base of every event."""

    __slots__ = ()


class Notification:
    """The base of every notification from the server."""

    __slots__ = ()
