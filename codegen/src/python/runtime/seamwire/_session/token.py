"""Where the token comes from."""

import os
import stat

from .._errors import Unreachable
from .._transport import AsyncServer, unusable
from .protocol import Settings

_TOKEN_BYTES = 4096


def read_token(server: AsyncServer, settings: Settings) -> str:
    """It is read for each connection: with a restarted server's token, hello says that it has restarted."""
    if settings.token is not None:
        return settings.token
    if settings.token_file is not None:
        return _read_file(os.fspath(settings.token_file))
    return "" if callable(server) else _read_beside(os.fspath(server))


def _read_file(path: str) -> str:
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            return os.read(file.fileno(), _TOKEN_BYTES).decode().strip()
    except OSError as error:
        raise unusable(path, error) from error
    except UnicodeDecodeError:
        raise Unreachable(f"cannot use {path}: it is not UTF-8, so it is no token file") from None


def _read_beside(socket: str) -> str:
    """Whoever can write to the socket's folder must not be able to make this send another file, or wait for one.

    A server with a policy may have no token, or keep it from this user.
    """
    try:
        descriptor = os.open(f"{socket}.token", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            found = os.fstat(descriptor)
            is_trusted = stat.S_ISREG(found.st_mode) and found.st_uid in (os.geteuid(), os.stat(socket).st_uid)
            return os.read(descriptor, _TOKEN_BYTES).decode().strip() if is_trusted else ""
        finally:
            os.close(descriptor)
    except (OSError, UnicodeDecodeError):
        return ""
