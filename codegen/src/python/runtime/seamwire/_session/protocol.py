"""What generated code says of a protocol, and what a program says of one connection."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from .._codec import Codec, Record

_I = TypeVar("_I")
_R = TypeVar("_R")


@dataclass(frozen=True, slots=True, kw_only=True)
class Protocol:
    version: int
    contract_digest: str
    welcome: Codec
    urgent: Collection[str]
    """The built-in methods that the server answers even when the session's window is full."""
    errors: Mapping[str, Record]
    events: Mapping[str, Record]
    notifications: Mapping[str, Record]


@dataclass(frozen=True, slots=True)
class Yielding(Generic[_I, _R]):
    """An operation that yields."""

    name: str
    params: Codec
    item: Codec
    result: Codec


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    token: str | None = field(repr=False)
    token_file: str | os.PathLike[str] | None
    name: str | None
    timeout: float | None
    reconnect_for: float
