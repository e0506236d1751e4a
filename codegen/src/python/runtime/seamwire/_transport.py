"""One byte stream to a server."""

import asyncio
import os
import socket
import sys
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from ._errors import Dropped, NoConnection, Unreachable

Server: TypeAlias = str | os.PathLike[str] | Callable[[], socket.socket]
"""The path of a socket, or a function that connects one each time that it is called."""
AsyncServer: TypeAlias = (
    str | os.PathLike[str] | Callable[[], Awaitable[tuple[asyncio.StreamReader, asyncio.StreamWriter]]]
)
"""The path of a socket, or a function that opens a pair of streams each time that it is called."""

_PATH_BYTES = 107 if sys.platform == "linux" else 103
_READ_BYTES = 1 << 20
_UNSENT_BYTES = 256 << 20


class Link:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        # So that `flush` waits for the whole buffer, and not only for room in it.
        writer.transport.set_write_buffer_limits(high=1, low=0)

    @classmethod
    async def open(cls, server: AsyncServer) -> "Link":
        if not callable(server):
            return cls(*await _connect(os.fspath(server)))
        try:
            streams = await server()
        except Exception as error:
            raise Unreachable(f"cannot open the stream: {error!r}") from error
        return cls(*streams)

    @property
    def unsent_bytes(self) -> int:
        return self._writer.transport.get_write_buffer_size()

    async def read(self) -> bytes:
        """Whatever has come, or nothing once the stream has ended."""
        try:
            return await self._reader.read(_READ_BYTES)
        except OSError as error:
            raise _failed(error) from error

    def write(self, data: bytes) -> None:
        """It never waits or fails. `read` tells when the stream is lost, as it is if the server takes nothing."""
        if self._writer.is_closing():
            return
        if self.unsent_bytes > _UNSENT_BYTES:
            self.close()
        else:
            self._writer.write(data)

    async def flush(self) -> None:
        try:
            await self._writer.drain()
        except OSError as error:
            raise _failed(error) from error

    def close(self) -> None:
        if self._writer.is_closing():
            return
        if self.unsent_bytes:
            self._writer.transport.abort()
        else:
            self._writer.close()


def _failed(error: OSError) -> NoConnection:
    return Dropped() if isinstance(error, ConnectionError) else Unreachable(f"the stream failed: {error}")


async def _connect(path: str) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    length = len(os.fsencode(path))
    if length > _PATH_BYTES:
        raise Unreachable(
            f"cannot use {path}: it has {length} bytes, and a socket's path may have {_PATH_BYTES}; use a shorter one"
        )
    try:
        return await asyncio.open_unix_connection(path)
    except OSError as error:
        raise unusable(path, error) from error


def unusable(path: str, error: OSError) -> Unreachable:
    advice = ""
    if isinstance(error, FileNotFoundError):
        advice = "; check the path, and that the server is running and turned on"
    elif isinstance(error, ConnectionRefusedError):
        advice = "; the server that made it is no longer running"
    return Unreachable(f"cannot use {path}: {error.strerror or error}{advice}")
