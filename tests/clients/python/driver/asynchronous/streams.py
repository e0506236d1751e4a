"""Operations, events and exports."""

import asyncio
import itertools

import rig_client as rig

from ..report import failure, say


async def streamed_reply(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        async with client.rig_count(to=100) as counting:
            items = [item async for item in counting]
            say(len(items), items == list(range(100)), (await counting.result()).sent)
        say((await client.rig_count(to=100).result()).sent)


async def slow_reader(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        async with client.rig_count(to=100_000) as counting:
            await anext(counting)
            runs = [await client.rig_runs() for _ in range(20)]
            say(runs[-1] <= 10)
        await client.rig_await_cancel()
        say("cancelled")


async def cancel(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        forever = asyncio.create_task(client.rig_forever())
        while await client.rig_runs() != 1:
            pass
        forever.cancel()
        await client.rig_await_cancel()
        say("cancelled")


async def lost_stream(socket: str) -> None:
    async with rig.connect_async(socket) as client, client.rig_count(to=100_000) as counting:
        await anext(counting)
        await client.rig_cut()
        with failure(rig):
            async for _ in counting:
                pass


async def between_two_writes(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        with failure(rig):
            await client.rig_two_writes()
        say(await client.rig_runs())


async def events(socket: str) -> None:
    async with rig.connect_async(socket) as client, client.connection.watch(rig.RigTickedEvent) as ticks:
        await client.rig_tick(times=20)
        seen = [(await anext(ticks)).n for _ in range(3)]
        await client.rig_cut()
        await client.rig_tick(times=20)
        seen += [(await anext(ticks)).n for _ in range(37)]
        say(seen == list(range(1, 41)))


async def stalled_subscriber(socket: str) -> None:
    async with rig.connect_async(socket) as client, client.connection.watch(rig.RigTickedEvent) as ticks:
        await client.rig_tick(times=5000)
        say(await client.rig_bump())
        count, is_whole = 0, True
        with failure(rig):
            try:
                async for tick in ticks:
                    count += 1
                    is_whole &= tick.n == count
            finally:
                say(is_whole and count < 5000)


async def notifications(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        await client.rig_poke(n=5)
        say((await anext(client.connection.notifications(rig.RigPokedNotification))).n)


async def exports(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        await client.rig_tick(times=3)
        say((await client.connection.read(rig.exports.RIG_TICKS)).value)
        total = await client.connection.read(rig.exports.RIG_SUM)
        say(total.value, total.dirty)
        items = (await client.connection.read(rig.exports.RIG_ITEMS)).value
        say(len(items), items[-1][:4])


async def following(socket: str) -> None:
    async with rig.connect_async(socket) as client, client.connection.follow(rig.exports.RIG_TICKS) as ticks:
        seen = [(await anext(ticks)).value]
        say(seen[0])
        await client.rig_tick(times=100)
        await client.rig_cut()
        await client.rig_tick(times=100)
        while seen[-1] < 200:
            seen.append((await anext(ticks)).value)
        say(all(earlier < later for earlier, later in itertools.pairwise(seen)))
