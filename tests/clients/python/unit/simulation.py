"""A loop whose clock jumps whenever nothing is ready, and a server that a test plays by hand."""

import asyncio
import functools
import json
import selectors
import socket
from collections.abc import Callable, Coroutine
from typing import Any, ParamSpec, Self

_P = ParamSpec("_P")


class _Selector(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        ready = super().select(0)
        if not ready:
            assert timeout is not None and self.now < 3600, "the test waits for what will never come"
            self.now += timeout
        return ready


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._clock = _Selector()
        super().__init__(self._clock)

    def time(self) -> float:
        return self._clock.now


def simulated(test: Callable[_P, Coroutine[Any, Any, None]]) -> Callable[_P, None]:
    @functools.wraps(test)
    def run(*args: _P.args, **kwargs: _P.kwargs) -> None:
        with asyncio.Runner(loop_factory=_Loop) as runner:
            runner.run(test(*args, **kwargs))

    return run


def now() -> float:
    return asyncio.get_running_loop().time()


class Server:
    """Give `dial` to a client. The rest is about its latest connection."""

    def __init__(self) -> None:
        self.is_listening = True
        self._dialled: asyncio.Queue[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = asyncio.Queue()
        self._writers: list[asyncio.StreamWriter] = []

    async def dial(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        if not self.is_listening:
            raise ConnectionRefusedError
        ours, theirs = socket.socketpair()
        streams = await asyncio.open_connection(sock=ours)
        self._writers.append(streams[1])
        self._dialled.put_nowait(streams)
        return await asyncio.open_connection(sock=theirs)

    async def accept(self) -> None:
        self._reader, self.writer = await self._dialled.get()

    async def receive(self) -> Any:
        return json.loads(await self._reader.readline())

    def send(self, **members: object) -> None:
        self.writer.write(json.dumps(members).encode() + b"\n")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for writer in self._writers:
            writer.transport.abort()
