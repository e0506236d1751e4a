"""Reading and following exports."""

from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from .._codec import JSON, STRING, U64, Codec, Invalid, List
from .._codec.base import ITEMS
from .._errors import Closed, Dropped, Error, InvalidReply, NotSent, OutcomeUnknown, ServerError, StreamLost
from .._handles import AsyncStream
from .envelope import member
from .machine import Machine
from .protocol import Yielding
from .streams import AsyncOperation

_T = TypeVar("_T")
_T_co = TypeVar("_T_co", covariant=True)
_PAGE_ITEMS = 256
_STORE_WATCH: Yielding[Any, Any] = Yielding("store.watch", JSON, JSON, JSON)


@dataclass(frozen=True, slots=True)
class Export(Generic[_T_co]):
    """Names an export and its type. Those of the schema are in the module `exports`."""

    name: str
    _codec: Codec = field(default=JSON, repr=False)
    is_derived: bool = False
    is_secret: bool = False


@dataclass(frozen=True)
class Versioned(Generic[_T_co]):
    """The value of an export."""

    value: _T_co
    version: int
    """It rises with each change."""
    dirty: bool = False
    """It is derived, and its inputs have changed since it was computed."""


class _VersionedSecret(Versioned[_T_co]):
    def __repr__(self) -> str:
        return f"Versioned(version={self.version}, dirty={self.dirty})"


def _versioned(machine: Machine, export: Export[_T], reading: dict[str, Any]) -> Versioned[_T]:
    value, version = machine.load(export._codec, member(reading, "value")), member(reading, "version", U64)
    return (_VersionedSecret if export.is_secret else Versioned)(value, version, reading.get("dirty") is True)


def _no_reading(invalid: Invalid) -> InvalidReply:
    return InvalidReply(f"the server's answer is no reading of an export: {invalid}")


async def read(machine: Machine, export: Export[_T]) -> Versioned[_T]:
    try:
        reading = None if export.is_derived else await _read_stored(machine, export.name)
        if reading is None:
            reading = await machine.call("derived.read", machine.encode(JSON, {"name": export.name}))
        return _versioned(machine, export, reading)
    except Invalid as invalid:
        raise _no_reading(invalid) from None


async def _read_stored(machine: Machine, name: str) -> Any:
    """A value, or all pages of one version of a collection. None if the export is neither."""
    place: dict[str, str] = {"name": name}
    items: list[object] = []
    limit = _PAGE_ITEMS
    while True:
        try:
            reading = await machine.call("store.read", machine.encode(JSON, {**place, "limit": limit}))
        except ServerError as error:
            if error.code == "state.wrong_kind":
                return None
            # Large items can make a full page too large. A smaller one may fit.
            if error.code != "resource.limit" or limit == 1:
                raise
            limit //= 2
            continue
        value = member(reading, "value")
        if "offset" not in reading:
            return reading
        page = member(value, "items", List(JSON))
        items += page
        if "next" not in reading:
            return {**reading, "value": items}
        if not page or len(items) > ITEMS or member(reading, "next", U64) != len(items):
            raise Invalid("does not follow on from the pages so far", ("next",))
        place = {"snapshot": member(reading, "snapshot", STRING), "offset": reading["next"]}


class Following(AsyncStream[Versioned[_T]]):
    def __init__(self, machine: Machine, export: Export[_T], owner: object) -> None:
        self._machine, self._export, self._owner = machine, export, owner
        self._operation = self._ask()
        # A new connection starts with the present value again.
        self._last_given: tuple[int, bool] | None = None
        self._has_ended = False
        super().__init__()

    def _ask(self) -> AsyncOperation[Any, Any]:
        params = self._machine.encode(JSON, {"names": [self._export.name]})
        return AsyncOperation(self._machine, _STORE_WATCH, params, self._owner)

    async def __anext__(self) -> Versioned[_T]:
        while not self._has_ended:
            operation = self._operation
            try:
                latest = _versioned(self._machine, self._export, await anext(operation))
            except Invalid as invalid:
                raise _no_reading(invalid) from None
            except (StreamLost, OutcomeUnknown, NotSent) as error:
                if operation is self._operation:
                    self._carry_on(error.cause)
                continue
            if self._last_given != (latest.version, latest.dirty):
                self._last_given = latest.version, latest.dirty
                return latest
        raise StopAsyncIteration

    def _carry_on(self, cause: Error) -> None:
        if isinstance(cause, Dropped):
            try:
                self._operation = self._ask()
                return
            except NotSent as error:
                cause = error.cause
        self._release()
        if not isinstance(cause, Closed):
            raise StreamLost(cause)

    def _release(self) -> None:
        self._has_ended = True
        self._operation._release()
