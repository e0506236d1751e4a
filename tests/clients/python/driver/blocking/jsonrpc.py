"""`wire jsonrpc`"""

import calc_client as calc
import narrow_client as narrow
import rig_rpc_client as rpc

from ..report import failure, name_of, say


def rpc_calls(socket: str) -> None:
    with rpc.connect(socket) as client:
        say(len(client.text(chars=1_000_000).encode()))
        try:
            client.refuse()
        except rpc.Refused as error:
            say(name_of(error, rpc.seamwire), error.why)
        with failure(rpc):
            client.text(chars=4_000_001)
        client.poke(n=5)
        say((next(client.connection.watch(rpc.PokedNotification))).n)


def rpc_byte_by_byte(socket: str) -> None:
    with rpc.connect(socket) as client:
        say(client.text(chars=8))


def rpc_asked_back(socket: str) -> None:
    def ask(params: rpc.AskParams) -> str:
        if params.question == "no":
            raise rpc.Refused(why="never")
        return f"{params.question}?"

    with rpc.connect(socket) as client:
        say(client.ask_back(question="who"))
        client.connection.answer(rpc.requests.ASK, ask)
        say(client.ask_back(question="who"))
        say(client.ask_back(question="no"))


def rpc_replica(socket: str) -> None:
    def add(total: int, delta: rpc.DeltaEvent) -> int:
        return total + delta.add

    with rpc.connect(socket) as client, client.connection.watch(rpc.DeltaEvent) as deltas:
        snapshot = client.subscribe()
        replica = rpc.seamwire.Replica(snapshot.total, revision=snapshot.revision, apply=add)
        for number in range(1, 6):
            delta = next(deltas)
            say(replica.receive(delta, base=delta.base, revision=delta.revision))
            if number == 4:
                snapshot = client.snapshot()
                replica.resynchronise(snapshot.total, revision=snapshot.revision)
        say(replica.revision, replica.state)


def rpc_dead_reader(socket: str) -> None:
    with rpc.connect(socket) as client:
        hanging = client.connection.submit(client.hang)
        client.vanish()
        with failure(rpc):
            hanging.result()
        with failure(rpc):
            client.text(chars=1)


def rpc_lines(socket: str) -> None:
    with calc.connect(socket) as client:
        say(client.subtract(minuend=5, subtrahend=3))
        with failure(calc):
            client.set(to=1)
        waiting = client.connection.submit(client.wait)
        client.open()
        waiting.result()
        say("passed")


def rpc_profile(socket: str) -> None:
    with narrow.connect(socket) as client, client.connection.watch(narrow.TickEvent) as ticks:
        client.greet(grants=["look"])
        client.watch()
        say(next(ticks).count)
    with narrow.connect(socket) as client, failure(narrow):
        client.greet(grants=["other"])
