"""Sockets, and sessions that outlast them."""

import asyncio
import os

import rig_client as rig

from ..report import PATH_LIMIT, failure, say


async def other_major(socket: str) -> None:
    with failure(rig):
        await rig.connect_async(socket)


async def wrong_token(socket: str) -> None:
    with failure(rig):
        await rig.connect_async(socket, token="wrong")


async def dead_socket(socket: str) -> None:
    with failure(rig, socket):
        await rig.connect_async(socket)


async def long_path(socket: str) -> None:
    with failure(rig, socket, len(os.fsencode(socket)), PATH_LIMIT):
        await rig.connect_async(socket)


async def byte_by_byte(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        say(await client.rig_text(chars=8))


async def large_reply(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        say(len((await client.rig_text(chars=1_600_000)).encode()))
        with failure(rig):
            await client.rig_text(chars=2_000_000)
        say(await client.rig_bump())


async def bump_together(client: rig.AsyncClient, times: int) -> list[int]:
    return await asyncio.gather(*(client.rig_bump() for _ in range(times)))


async def pipelining(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        results = await bump_together(client, 200)
        say(len(set(results)), max(results))


async def random_disconnects(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        results = {result for _ in range(20) for result in await bump_together(client, 10)}
        say(len(results), await client.rig_runs())


async def lost_reply(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        say(await client.rig_cut())
        say(await client.rig_runs())


async def forgotten_outcome(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        with failure(rig):
            await client.rig_cut()
        say(await client.rig_runs())


async def dead_reader(socket: str) -> None:
    async with rig.connect_async(socket, reconnect_for=0.2) as client:
        for call in [asyncio.create_task(method()) for method in (client.rig_hang, client.rig_hang, client.rig_vanish)]:
            with failure(rig):
                await call
        with failure(rig):
            await client.rig_bump()


async def restarted_server(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        with failure(rig):
            await client.rig_restart()
        with failure(rig):
            await client.rig_bump()


async def timeout(socket: str) -> None:
    async with rig.connect_async(socket, timeout=1) as client:
        with failure(rig):
            await client.rig_hang()
        say(await client.rig_runs())


async def keepalive(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        await client.rig_listen()
        say("heard")


async def closing(socket: str) -> None:
    for _ in range(40):
        async with rig.connect_async(socket) as client:
            last = await client.rig_bump()
    say(last)
