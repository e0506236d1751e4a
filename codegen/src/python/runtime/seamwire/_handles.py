"""What asyncio code holds and closes: clients, connections and streams."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Coroutine, Generator
from typing import Any, Generic, Self, TypeVar

from ._tasks import from_finalizer

_T_co = TypeVar("_T_co", covariant=True)


class Handle(ABC):
    """It is closed at the end of an `async with`, by `aclose`, or when nothing refers to it any more."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()

    @abstractmethod
    def _release(self) -> None:
        """It may be called more than once."""

    async def aclose(self) -> None:
        """Closes it. Doing that again changes nothing."""
        self._release()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __del__(self) -> None:
        if hasattr(self, "_loop"):
            from_finalizer(self._loop, self._release)


class AsyncStream(Handle, Generic[_T_co]):
    """Values as they come, for `async for`. Cancelling a wait for one loses none."""

    def __aiter__(self) -> Self:
        return self

    @abstractmethod
    async def __anext__(self) -> _T_co: ...


_C = TypeVar("_C", bound=Handle)


class Client(Generic[_C]):
    connection: _C
    """All that is not a method of the schema."""

    def __init__(self, connection: _C) -> None:
        self.connection = connection

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.connection.aclose()


_H_co = TypeVar("_H_co", bound=Handle | Client[Any], covariant=True)


class Opening(Generic[_H_co]):
    """Something that is being opened. Await it, or enter it with `async with`, which also closes it."""

    def __init__(self, opening: Coroutine[Any, Any, _H_co]) -> None:
        self._opening = opening

    def __await__(self) -> Generator[Any, None, _H_co]:
        return self._opening.__await__()

    async def __aenter__(self) -> _H_co:
        self._opened = await self._opening
        return self._opened

    async def __aexit__(self, *_: object) -> None:
        await self._opened.__aexit__()
