"""Values, errors and versions."""

import math

import drive_client as drive
import rig_client as rig
from rig_client.seamwire import ABSENT, Unrecognized

from ..report import failure, name_of, say


async def wide_integers(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        say((await client.rig_echo(big=9007199254740993)).big)
        say((await client.rig_echo(big=2**64 - 1)).big)
        say((await client.rig_echo(least=-(2**63))).least)


async def three_states(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        for state in (ABSENT, None, "x"):
            say(await client.rig_see(state=state))
            echoed = (await client.rig_echo(state=state)).state
            say("absent" if echoed is ABSENT else "null" if echoed is None else echoed)


async def zero_and_false(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        say(await client.rig_see(number=0, flag=False))
        echoed = await client.rig_echo(number=0, flag=False)
        say(echoed.number, echoed.flag)


async def empty_collections(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        say(await client.rig_sizes(items=[], table={}))


async def not_finite(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        with failure(rig):
            say(await client.rig_nan())
        with failure(rig):
            say(await client.rig_echo(real=math.inf))


async def constraints(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        say((await client.rig_echo(note="🦀" * 3)).note)
        with failure(rig, "note"):
            await client.rig_echo(note="abcd")


async def secrets(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        echoed = await client.rig_echo(password="hunter2")
        say(echoed.password == "hunter2", "hunter2" in repr(echoed))


async def errors(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        try:
            await client.rig_refuse()
        except rig.RigRefused as error:
            say(name_of(error, rig.seamwire), error.why, error.detail)
        with failure(rig):
            await client.rig_forbidden()


async def random_values(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        same = 0
        for seed in range(100):
            if difference := await client.rig_compare(seed=seed, value=await client.rig_random(seed=seed)):
                say(difference)
            else:
                same += 1
        say(same)


async def newer_server(socket: str) -> None:
    async with rig.connect_async(socket) as client:
        report = await client.rig_report()
        say(isinstance(report.level, Unrecognized), isinstance(report.growing, Unrecognized))
        say(await client.rig_name_level(level=report.level))
        async with client.connection.watch() as events:
            await client.rig_tick(times=1)
            async for event in events:
                if isinstance(event, rig.RigTickedEvent):
                    say(event.n)
                    break
        with failure(rig, "another version of the schema"):
            await client.rig_bump()


async def demo(socket: str) -> None:
    async with drive.connect_async(socket) as client:
        await client.ui_fill(target=drive.Selector(testid="draft"), text="Water the plants")
        await client.ui_click(target=drive.Selector(testid="add"))
        say((await client.ui_find(target=drive.Selector(role="checkbox", name="Water the plants"))).total)
        say((await client.ui_screenshot()).png[1:4].decode())
