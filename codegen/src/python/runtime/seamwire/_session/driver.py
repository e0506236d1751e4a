"""The one task that owns a session's socket, and connects again when it is lost."""

import asyncio

from .._codec import Invalid
from .._errors import Closed, Dropped, NoConnection, ProtocolError
from .._transport import AsyncServer, Link
from .envelope import Lines
from .machine import Machine
from .token import read_token

_FIRST_PAUSE = 0.002
_LONGEST_PAUSE = 0.5


async def drive(machine: Machine, server: AsyncServer) -> None:
    """Whatever ends this, its loop's end included, no call is left waiting."""
    pause = _FIRST_PAUSE
    try:
        while not machine.ending:
            try:
                await _exchange(machine, await Link.open(server), server)
            except NoConnection as cause:
                pause = _FIRST_PAUSE if machine.is_up else min(2 * pause, _LONGEST_PAUSE)
                machine.handle_disconnected(cause)
                await asyncio.sleep(pause)
    finally:
        machine.end(Closed())


async def _exchange(machine: Machine, link: Link, server: AsyncServer) -> None:
    """It returns once the session has ended, and raises `NoConnection` if only the link has."""
    try:
        machine.handle_connected(link, read_token(server, machine.settings))
        lines = Lines()
        while not machine.ending:
            data = await link.read()
            if not data:
                raise Dropped()
            _handle_input(machine, lines, data)
    except asyncio.CancelledError:
        # The program is ending, with no time to wait for the answer.
        machine.close()
        raise
    finally:
        link.close()


def _handle_input(machine: Machine, lines: Lines, data: bytes) -> None:
    try:
        for line in lines.feed(data, machine.read_limit):
            machine.handle_line(line)
            if machine.ending:
                return
    except Invalid as invalid:
        machine.end(ProtocolError(f"it sent a line that is no message: {invalid}"))
    except NoConnection as cause:
        machine.end(cause)
