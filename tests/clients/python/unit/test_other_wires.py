"""JSON-RPC and conversations, with a server that misbehaves."""

import asyncio

import calc_client as calc
import pytest
import rig_rpc_client as rpc
import talk_client as talk

from .simulation import Server, now, simulated

BAD_LINES = [
    b"\xff",
    b"[]",
    b'{"jsonrpc":"2.0"}',
    b'{"jsonrpc":"2.0","id":"9","result":1}',
    b'{"jsonrpc":"2.0","id":[],"result":1}',
    b'{"jsonrpc":"2.0","id":"1","error":{}}',
    b"1" * (5 << 20),
]


@pytest.mark.parametrize("line", BAD_LINES, ids=range(len(BAD_LINES)))
@simulated
async def test_a_bad_message_fails_the_calls_under_way(line: bytes) -> None:
    with Server() as server:
        async with calc.connect_async(server.dial) as client:
            await server.accept()
            server.writer.write(line + b"\n")
            with pytest.raises(calc.seamwire.OutcomeUnknown, match="broke the protocol"):
                await client.subtract(minuend=1)


@simulated
async def test_a_stall_inside_a_frame_ends_the_connection() -> None:
    with Server() as server:
        async with rpc.connect_async(server.dial) as client:
            await server.accept()
            server.writer.write(b"Content-Length: 9\r\n\r\n{")
            assert isinstance(await client.connection.wait_closed(), rpc.seamwire.TimedOut)
            assert now() == 10


@simulated
async def test_a_reader_that_falls_behind_is_told_once() -> None:
    with Server() as server:
        async with calc.connect_async(server.dial) as client, client.connection.watch(calc.ChangedEvent) as events:
            await server.accept()
            call = asyncio.create_task(client.open())
            request = await server.receive()
            for number in range(1030):
                server.send(jsonrpc="2.0", method="changed", params={"to": number})
            server.send(jsonrpc="2.0", id=request["id"], result={})
            await call
            with pytest.raises(calc.seamwire.StreamLost):
                await anext(events)
            assert await anext(events) == calc.ChangedEvent(to=6)


NUMBER = b"\4\0\0\0\7\0\0\0"


@pytest.mark.parametrize(
    ("sent", "failure"),
    [
        (b"HTTP/1.1 400", talk.seamwire.ProtocolError),
        (NUMBER, talk.seamwire.StreamLost),
        (NUMBER + b"\5\0\0\0\0", talk.seamwire.StreamLost),
        (NUMBER + b"\xff\xff\xff\xff", talk.seamwire.ProtocolError),
        (NUMBER + b"\1\0\0\0\x63", talk.seamwire.InvalidReply),
    ],
)
@simulated
async def test_a_conversation_that_goes_wrong_says_so(sent: bytes, failure: type[Exception]) -> None:
    async def recite() -> None:
        await server.accept()
        server.writer.write(sent)
        server.writer.write_eof()

    with Server() as server:
        reciting = asyncio.create_task(recite())
        with pytest.raises(failure):
            async with talk.connect_async(server.dial) as client, client.count(1) as replies:
                await anext(replies)
        await reciting
