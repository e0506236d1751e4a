"""`wire messages`"""

from typing import assert_never

import rig_talk_client as talk

from ..report import failure, name_of, say


async def talk_conversation(socket: str) -> None:
    async with talk.connect_async(socket) as client, client.count(3) as replies:
        async for reply in replies:
            match reply:
                case talk.Tell_Line(line):
                    say(line)
                case talk.Tell_Done():
                    say("done")
                case _:
                    assert_never(reply)


async def talk_random_values(socket: str) -> None:
    async with talk.connect_async(socket) as client:
        same = 0
        for seed in range(100):
            match await client.compare(seed=seed, value=(await client.random(seed)).value):
                case talk.Tell_Line(line):
                    say(line)
                case talk.Tell_Done():
                    same += 1
        say(same)


async def talk_other_number(socket: str) -> None:
    try:
        await talk_conversation(socket)
    except talk.seamwire.Error as error:
        say(name_of(error, talk.seamwire), "7" in str(error) and "258" in str(error))


async def talk_out_of_order(socket: str) -> None:
    with failure(talk):
        await talk_conversation(socket)
