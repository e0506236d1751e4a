"""A session's timers and retries, and a server that breaks the wire."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any

import pytest
import rig_client as rig
from rig_client import seamwire

from .simulation import Server, now, simulated

WELCOME = {
    "instance_id": "a" * 32,
    "session_id": "b" * 16,
    "resume_credential": "hush",
    "connection_generation": "1",
    "grants": [],
    "schema_digest": "",
    "export_schema_digest": "",
    "limits": {},
}


async def greet(server: Server, next_id: int = 1) -> Any:
    await server.accept()
    hello = await server.receive()
    server.send(v=1, id="1", ok=True, result={**WELCOME, "next_id": str(next_id)})
    return hello["params"]


@contextlib.asynccontextmanager
async def session() -> AsyncIterator[tuple[rig.AsyncClient, Server]]:
    with Server() as server:
        client, _ = await asyncio.gather(rig.connect_async(server.dial), greet(server))
        async with client:
            yield client, server


@simulated
async def test_keepalives_go_every_two_seconds() -> None:
    async with session() as (client, server):
        assert [((await server.receive())["method"], now()) for _ in range(2)] == [
            ("sys.keepalive", 2),
            ("sys.keepalive", 4),
        ]
        assert "hush" not in repr(client.connection.welcome)


@simulated
async def test_a_silent_server_times_the_hello_out() -> None:
    with Server() as server, pytest.raises(seamwire.TimedOut):
        await rig.connect_async(server.dial)
    assert now() == 30


@simulated
async def test_a_method_has_a_deadline_and_an_accepted_operation_has_none() -> None:
    async with session() as (client, server):
        forever = asyncio.create_task(client.rig_forever())
        await server.receive()
        operation_id = f"{'a' * 32}/{'b' * 16}/1"
        server.send(v=1, id="1", ok=True, result={"operation_id": operation_id, "state": "accepted"})
        with pytest.raises(seamwire.OutcomeUnknown, match="/2 is unknown"):
            await client.rig_bump()
        assert now() == 30 and not forever.done()
        server.send(v=1, method="op.completed", params={"operation_id": operation_id, "outcome": {"result": {}}})
        await forever


@simulated
async def test_a_busy_answer_and_a_lost_connection_both_repeat_the_same_id() -> None:
    async with session() as (client, server):
        call = asyncio.create_task(client.rig_bump())
        request = await server.receive()
        server.send(v=1, id="1", ok=False, non_admitted=True, error={"code": "capacity.busy", "retryable": True})
        assert await server.receive() == request
        server.writer.close()
        assert (await greet(server, next_id=2))["resume"]["resume_credential"] == "hush"
        assert await server.receive() == request
        server.send(v=1, id="1", ok=True, result=7)
        assert await call == 7


@simulated
async def test_reconnecting_ends_after_five_seconds() -> None:
    async with session() as (client, server):
        server.is_listening = False
        server.writer.close()
        assert isinstance(await client.connection.wait_closed(), seamwire.Unreachable)
        assert now() == 5


@simulated
async def test_an_answer_that_does_not_fit_fails_its_call_alone() -> None:
    async with session() as (client, server):
        calls = asyncio.gather(client.rig_bump(), client.rig_bump(), return_exceptions=True)
        for result in ("seven", 8):
            server.send(v=1, id=(await server.receive())["id"], ok=True, result=result)
        first, second = await calls
        assert isinstance(first, seamwire.InvalidReply) and second == 8


BAD_LINES = [
    b"\xff",
    b"[]",
    b"{}",
    b"[" * 100_000,
    b"1" * 5000,
    b'{"id":"1","ok":false,"error":7}',
    b'{"id":1,"ok":true}',
    b'{"id":"1","ok":true,"result":NaN}',
    b'{"method":"op.completed","params":[]}',
    b'{"method":"sub.data","params":null}',
    b'{"method":7}',
    b" " * (5 << 20),
]


@pytest.mark.parametrize("line", BAD_LINES, ids=range(len(BAD_LINES)))
@simulated
async def test_a_bad_line_ends_the_session(line: bytes) -> None:
    async with session() as (client, server):
        call = asyncio.create_task(client.rig_bump())
        await server.receive()
        server.writer.write(line + b"\n")
        with pytest.raises(seamwire.OutcomeUnknown) as failure:
            await call
        assert isinstance(failure.value.cause, seamwire.ProtocolError)
