"""`wire jsonrpc`"""

import asyncio

import calc_client as calc
import narrow_client as narrow
import rig_rpc_client as rpc

from ..report import failure, name_of, say


async def rpc_calls(socket: str) -> None:
    async with rpc.connect_async(socket) as client:
        say(len((await client.text(chars=1_000_000)).encode()))
        try:
            await client.refuse()
        except rpc.Refused as error:
            say(name_of(error, rpc.seamwire), error.why)
        with failure(rpc):
            await client.text(chars=4_000_001)
        await client.poke(n=5)
        say((await anext(client.connection.watch(rpc.PokedNotification))).n)


async def rpc_byte_by_byte(socket: str) -> None:
    async with rpc.connect_async(socket) as client:
        say(await client.text(chars=8))


async def rpc_asked_back(socket: str) -> None:
    async def ask(params: rpc.AskParams) -> str:
        if params.question == "no":
            raise rpc.Refused(why="never")
        return f"{params.question}?"

    async with rpc.connect_async(socket) as client:
        say(await client.ask_back(question="who"))
        client.connection.answer(rpc.requests.ASK, ask)
        say(await client.ask_back(question="who"))
        say(await client.ask_back(question="no"))


async def rpc_replica(socket: str) -> None:
    def add(total: int, delta: rpc.DeltaEvent) -> int:
        return total + delta.add

    async with rpc.connect_async(socket) as client, client.connection.watch(rpc.DeltaEvent) as deltas:
        snapshot = await client.subscribe()
        replica = rpc.seamwire.Replica(snapshot.total, revision=snapshot.revision, apply=add)
        for number in range(1, 6):
            delta = await anext(deltas)
            say(replica.receive(delta, base=delta.base, revision=delta.revision))
            if number == 4:
                snapshot = await client.snapshot()
                replica.resynchronise(snapshot.total, revision=snapshot.revision)
        say(replica.revision, replica.state)


async def rpc_dead_reader(socket: str) -> None:
    async with rpc.connect_async(socket) as client:
        hanging = asyncio.create_task(client.hang())
        await asyncio.create_task(client.vanish())
        with failure(rpc):
            await hanging
        with failure(rpc):
            await client.text(chars=1)


async def rpc_lines(socket: str) -> None:
    async with calc.connect_async(socket) as client:
        say(await client.subtract(minuend=5, subtrahend=3))
        with failure(calc):
            await client.set(to=1)
        await asyncio.gather(client.wait(), client.open())
        say("passed")


async def rpc_profile(socket: str) -> None:
    async with narrow.connect_async(socket) as client, client.connection.watch(narrow.TickEvent) as ticks:
        await client.greet(grants=["look"])
        await client.watch()
        say((await anext(ticks)).count)
    async with narrow.connect_async(socket) as client:
        with failure(narrow):
            await client.greet(grants=["other"])
