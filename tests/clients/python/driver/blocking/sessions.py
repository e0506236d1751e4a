"""Sockets, and sessions that outlast them."""

import os

import rig_client as rig

from ..report import PATH_LIMIT, failure, say


def other_major(socket: str) -> None:
    with failure(rig):
        rig.connect(socket)


def wrong_token(socket: str) -> None:
    with failure(rig):
        rig.connect(socket, token="wrong")


def dead_socket(socket: str) -> None:
    with failure(rig, socket):
        rig.connect(socket)


def long_path(socket: str) -> None:
    with failure(rig, socket, len(os.fsencode(socket)), PATH_LIMIT):
        rig.connect(socket)


def byte_by_byte(socket: str) -> None:
    with rig.connect(socket) as client:
        say(client.rig_text(chars=8))


def large_reply(socket: str) -> None:
    with rig.connect(socket) as client:
        say(len(client.rig_text(chars=1_600_000).encode()))
        with failure(rig):
            client.rig_text(chars=2_000_000)
        say(client.rig_bump())


def bump_together(client: rig.Client, times: int) -> list[int]:
    calls = [client.connection.submit(client.rig_bump) for _ in range(times)]
    return [call.result() for call in calls]


def pipelining(socket: str) -> None:
    with rig.connect(socket) as client:
        results = bump_together(client, 200)
        say(len(set(results)), max(results))


def random_disconnects(socket: str) -> None:
    with rig.connect(socket) as client:
        results = {result for _ in range(20) for result in bump_together(client, 10)}
        say(len(results), client.rig_runs())


def lost_reply(socket: str) -> None:
    with rig.connect(socket) as client:
        say(client.rig_cut())
        say(client.rig_runs())


def forgotten_outcome(socket: str) -> None:
    with rig.connect(socket) as client:
        with failure(rig):
            client.rig_cut()
        say(client.rig_runs())


def dead_reader(socket: str) -> None:
    with rig.connect(socket, reconnect_for=0.2) as client:
        methods = (client.rig_hang, client.rig_hang, client.rig_vanish)
        for call in [client.connection.submit(method) for method in methods]:
            with failure(rig):
                call.result()
        with failure(rig):
            client.rig_bump()


def restarted_server(socket: str) -> None:
    with rig.connect(socket) as client:
        with failure(rig):
            client.rig_restart()
        with failure(rig):
            client.rig_bump()


def timeout(socket: str) -> None:
    with rig.connect(socket, timeout=1) as client:
        with failure(rig):
            client.rig_hang()
        say(client.rig_runs())


def keepalive(socket: str) -> None:
    with rig.connect(socket) as client:
        client.rig_listen()
        say("heard")


def closing(socket: str) -> None:
    for _ in range(40):
        with rig.connect(socket) as client:
            last = client.rig_bump()
    say(last)
