"""Operations, events and exports."""

import itertools

import rig_client as rig

from ..report import failure, say


def streamed_reply(socket: str) -> None:
    with rig.connect(socket) as client:
        with client.rig_count(to=100) as counting:
            items = list(counting)
            say(len(items), items == list(range(100)), counting.result().sent)
        say(client.rig_count(to=100).result().sent)


def slow_reader(socket: str) -> None:
    with rig.connect(socket) as client:
        with client.rig_count(to=100_000) as counting:
            next(counting)
            runs = [client.rig_runs() for _ in range(20)]
            say(runs[-1] <= 10)
        client.rig_await_cancel()
        say("cancelled")


def cancel(socket: str) -> None:
    with rig.connect(socket) as client:
        forever = client.connection.submit(client.rig_forever)
        while client.rig_runs() != 1:
            pass
        forever.cancel()
        client.rig_await_cancel()
        say("cancelled")


def lost_stream(socket: str) -> None:
    with rig.connect(socket) as client, client.rig_count(to=100_000) as counting:
        next(counting)
        client.rig_cut()
        with failure(rig):
            for _ in counting:
                pass


def between_two_writes(socket: str) -> None:
    with rig.connect(socket) as client:
        with failure(rig):
            client.rig_two_writes()
        say(client.rig_runs())


def events(socket: str) -> None:
    with rig.connect(socket) as client, client.connection.watch(rig.RigTickedEvent) as ticks:
        client.rig_tick(times=20)
        seen = [next(ticks).n for _ in range(3)]
        client.rig_cut()
        client.rig_tick(times=20)
        seen += [next(ticks).n for _ in range(37)]
        say(seen == list(range(1, 41)))


def stalled_subscriber(socket: str) -> None:
    with rig.connect(socket) as client, client.connection.watch(rig.RigTickedEvent) as ticks:
        client.rig_tick(times=5000)
        say(client.rig_bump())
        count, is_whole = 0, True
        with failure(rig):
            try:
                for tick in ticks:
                    count += 1
                    is_whole &= tick.n == count
            finally:
                say(is_whole and count < 5000)


def notifications(socket: str) -> None:
    with rig.connect(socket) as client:
        client.rig_poke(n=5)
        say((next(client.connection.notifications(rig.RigPokedNotification))).n)


def exports(socket: str) -> None:
    with rig.connect(socket) as client:
        client.rig_tick(times=3)
        say(client.connection.read(rig.exports.RIG_TICKS).value)
        total = client.connection.read(rig.exports.RIG_SUM)
        say(total.value, total.dirty)
        items = client.connection.read(rig.exports.RIG_ITEMS).value
        say(len(items), items[-1][:4])


def following(socket: str) -> None:
    with rig.connect(socket) as client, client.connection.follow(rig.exports.RIG_TICKS) as ticks:
        seen = [next(ticks).value]
        say(seen[0])
        client.rig_tick(times=100)
        client.rig_cut()
        client.rig_tick(times=100)
        while seen[-1] < 200:
            seen.append(next(ticks).value)
        say(all(earlier < later for earlier, later in itertools.pairwise(seen)))
