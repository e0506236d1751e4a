"""What every codec shares. No message here or in a codec quotes a value, since it may be a secret."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from .._errors import printable

DEPTH = 128
"""How often a type may hold itself."""
ITEMS = 1 << 24
"""The most items in a list."""
_SHOWN_STEPS = 16


class Invalid(Exception):
    """A value does not fit its type."""

    def __init__(self, cause: str, path: tuple[str | int, ...] = ()) -> None:
        super().__init__()
        self.cause, self.path = printable(cause, 300), path

    def within(self, step: str | int) -> "Invalid":
        return Invalid(self.cause, (step, *self.path))

    def __str__(self) -> str:
        steps = [f"[{step}]" if isinstance(step, int) else f".{printable(step, 64)}" for step in self.path]
        place = "".join(steps[:_SHOWN_STEPS]).removeprefix(".") + ("…" if len(steps) > _SHOWN_STEPS else "")
        return f"`{place}`: {self.cause}" if steps else self.cause


def expected(what: str, found: object) -> Invalid:
    return Invalid(f"expected {what}, found {'None' if found is None else type(found).__name__}")


def too_deep() -> Invalid:
    return Invalid("nests too deeply")


class Walk:
    """The state of one pass over a value."""

    __slots__ = ("depth", "is_exact", "tried")

    def __init__(self) -> None:
        self.depth = 0
        # Unknown fields are refused, as they are while an untagged union looks for an exact fit.
        self.is_exact = False
        # What untagged unions have made of each part so far, so that none is tried twice.
        self.tried: dict[tuple[Codec, int, bool], object] = {}


class Codec(ABC):
    """Turns a type's values into plain JSON values and back, and checks them either way."""

    @abstractmethod
    def dump(self, value: Any, walk: Walk) -> Any: ...

    @abstractmethod
    def load(self, json: Any, walk: Walk) -> Any: ...

    def to_json(self, value: object) -> Any:
        try:
            return self.dump(value, Walk())
        except RecursionError:
            raise too_deep() from None

    def from_json(self, json: object) -> Any:
        try:
            return self.load(json, Walk())
        except RecursionError:
            raise too_deep() from None


class Recursive(Codec):
    """A type that is used inside its own definition."""

    def __init__(self, target: Callable[[], Codec]) -> None:
        self.target = target

    def dump(self, value: Any, walk: Walk) -> Any:
        return self.descend(walk, self.target().dump, value, walk)

    def load(self, json: Any, walk: Walk) -> Any:
        return self.descend(walk, self.target().load, json, walk)

    @staticmethod
    def descend(walk: Walk, step: Callable[..., Any], *arguments: object) -> Any:
        if walk.depth >= DEPTH:
            raise too_deep()
        walk.depth += 1
        try:
            return step(*arguments)
        finally:
            walk.depth -= 1
