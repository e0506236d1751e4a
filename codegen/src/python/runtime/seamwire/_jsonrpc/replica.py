"""A client's copy of revisioned state. It does no I/O."""

import enum
from collections.abc import Callable
from typing import Generic, TypeVar

_S = TypeVar("_S")
_D = TypeVar("_D")


class Received(enum.StrEnum):
    """What a `Replica` made of a delta."""

    APPLIED = enum.auto()
    """The copy has changed."""
    IGNORED = enum.auto()
    """The copy has it already, or is waiting for a snapshot."""
    GAP = enum.auto()
    """Something was missed. Ask for a snapshot, and give it to `resynchronise`. This comes once for each gap."""


class Replica(Generic[_S, _D]):
    """It only ever holds a state that the server had. `apply` gives the state that a delta leads to."""

    def __init__(self, state: _S, *, revision: int, apply: Callable[[_S, _D], _S]) -> None:
        self._apply = apply
        self.state = state
        self.revision = revision
        self.is_behind = False
        """It is waiting for a snapshot."""

    def receive(self, delta: _D, *, base: int, revision: int) -> Received:
        """Applies a delta only if it starts from the copy's own revision."""
        if self.is_behind or revision <= self.revision:
            return Received.IGNORED
        if base != self.revision:
            self.is_behind = True
            return Received.GAP
        self.state, self.revision = self._apply(self.state, delta), revision
        return Received.APPLIED

    def resynchronise(self, state: _S, *, revision: int) -> None:
        """Takes the snapshot that was asked for."""
        self.state, self.revision, self.is_behind = state, revision, False
