"""Values, errors and versions."""

import math

import drive_client as drive
import rig_client as rig
from rig_client.seamwire import ABSENT, Unrecognized

from ..report import failure, name_of, say


def wide_integers(socket: str) -> None:
    with rig.connect(socket) as client:
        say(client.rig_echo(big=9007199254740993).big)
        say(client.rig_echo(big=2**64 - 1).big)
        say((client.rig_echo(least=-(2**63))).least)


def three_states(socket: str) -> None:
    with rig.connect(socket) as client:
        for state in (ABSENT, None, "x"):
            say(client.rig_see(state=state))
            echoed = client.rig_echo(state=state).state
            say("absent" if echoed is ABSENT else "null" if echoed is None else echoed)


def zero_and_false(socket: str) -> None:
    with rig.connect(socket) as client:
        say(client.rig_see(number=0, flag=False))
        echoed = client.rig_echo(number=0, flag=False)
        say(echoed.number, echoed.flag)


def empty_collections(socket: str) -> None:
    with rig.connect(socket) as client:
        say(client.rig_sizes(items=[], table={}))


def not_finite(socket: str) -> None:
    with rig.connect(socket) as client:
        with failure(rig):
            say(client.rig_nan())
        with failure(rig):
            say(client.rig_echo(real=math.inf))


def constraints(socket: str) -> None:
    with rig.connect(socket) as client:
        say(client.rig_echo(note="🦀" * 3).note)
        with failure(rig, "note"):
            client.rig_echo(note="abcd")


def secrets(socket: str) -> None:
    with rig.connect(socket) as client:
        echoed = client.rig_echo(password="hunter2")
        say(echoed.password == "hunter2", "hunter2" in repr(echoed))


def errors(socket: str) -> None:
    with rig.connect(socket) as client:
        try:
            client.rig_refuse()
        except rig.RigRefused as error:
            say(name_of(error, rig.seamwire), error.why, error.detail)
        with failure(rig):
            client.rig_forbidden()


def random_values(socket: str) -> None:
    with rig.connect(socket) as client:
        same = 0
        for seed in range(100):
            if difference := client.rig_compare(seed=seed, value=client.rig_random(seed=seed)):
                say(difference)
            else:
                same += 1
        say(same)


def newer_server(socket: str) -> None:
    with rig.connect(socket) as client:
        report = client.rig_report()
        say(isinstance(report.level, Unrecognized), isinstance(report.growing, Unrecognized))
        say(client.rig_name_level(level=report.level))
        with client.connection.watch() as events:
            client.rig_tick(times=1)
            for event in events:
                if isinstance(event, rig.RigTickedEvent):
                    say(event.n)
                    break
        with failure(rig, "another version of the schema"):
            client.rig_bump()


def demo(socket: str) -> None:
    with drive.connect(socket) as client:
        client.ui_fill(target=drive.Selector(testid="draft"), text="Water the plants")
        client.ui_click(target=drive.Selector(testid="add"))
        say((client.ui_find(target=drive.Selector(role="checkbox", name="Water the plants"))).total)
        say(client.ui_screenshot().png[1:4].decode())
