"""Testing an app through its GUI: launch it, find widgets, act on them, and expect things of them.

An action waits until exactly one widget matches, is enabled and holds still, and scrolls to it first. An expectation
tries until it holds.
"""

import collections
import contextlib
import dataclasses
import math
import os
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, Self, overload

import drive_client as drive
from drive_client.seamwire import Json

__all__ = ["App", "AppExpectations", "LaunchError", "Locator", "LocatorExpectations", "expect", "launch"]

_START_SECONDS = 60
_FRAME_NS = 16_666_667
_PLAN_FRAMES = 4096
_LOG_LINES = 1000
_LINE_BYTES = 4096


class LaunchError(drive.seamwire.Error):
    """The app did not start, or serves no LDP."""


def launch(
    program: str | os.PathLike[str],
    *args: str,
    env: Mapping[str, str] | None = None,
    window: bool = False,
    virtual_time: bool = False,
    timeout: float = 10,
) -> "App":
    """Starts an app with every grant, and waits until it answers.

    Args:
        env: Added to this process's environment.
        window: Run it in a real window, and not headless.
        virtual_time: Time passes only in the test's own calls, so each run sees the same frames.
        timeout: The seconds for which each action and expectation tries.
    """
    with contextlib.ExitStack() as cleanup:
        socket = Path(cleanup.enter_context(tempfile.TemporaryDirectory()), "drive.sock")
        switches = {
            "LURPIC_DRIVE": f"unix:{socket}:read,input,command,time,admin",
            "SEAMWIRE_HEADLESS": "0" if window else "1",
            "SEAMWIRE_CLOCK": "virtual" if virtual_time else "wall",
        }
        environment = {**os.environ, **(env or {}), **switches}
        try:
            process = subprocess.Popen(
                [program, *args], env=environment, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE
            )
        except OSError as error:
            raise LaunchError(f"cannot start {program}: {error.strerror}") from error
        cleanup.callback(process.wait)
        cleanup.callback(process.kill)
        assert process.stderr
        log = _Log(process.stderr)
        if not log.wait_for_socket():
            advice = "start it through seamwire-egui, with the feature `drive`"
            raise LaunchError(f"{program} serves no LDP; {advice}\n{log}")
        client = cleanup.enter_context(drive.connect(socket, name="test", timeout=_START_SECONDS))
        if virtual_time:
            client.time_mode(mode=drive.Mode.VIRTUAL)
        return App(client, socket, log, round(timeout * 1000), virtual_time, cleanup.pop_all())


class _Log:
    """The last lines of an app's stderr."""

    def __init__(self, stderr: IO[bytes]) -> None:
        self._lines: collections.deque[bytes] = collections.deque(maxlen=_LOG_LINES)
        self._has_socket = False
        self._is_settled = threading.Event()
        threading.Thread(target=self._follow, args=[stderr], daemon=True).start()

    def _follow(self, stderr: IO[bytes]) -> None:
        with stderr:
            while line := stderr.readline(_LINE_BYTES):
                self._lines.append(line)
                if b"drive: socket=" in line:
                    self._has_socket = True
                    self._is_settled.set()
        self._is_settled.set()

    def wait_for_socket(self) -> bool:
        return self._is_settled.wait(_START_SECONDS) and self._has_socket

    def __str__(self) -> str:
        return b"".join(self._lines.copy()).decode(errors="replace")


class _Scope:
    """Where widgets are looked for: the whole window, or what one widget holds."""

    def __init__(self, app: "App", selector: drive.Selector | None) -> None:
        self._app, self._selector = app, selector

    def locator(self, selector: drive.Selector) -> "Locator":
        """The widgets that fit every part of `selector`."""
        outer = self.locator(selector.within) if selector.within else self
        return Locator(self._app, dataclasses.replace(selector, within=outer._selector))

    def get_by_test_id(self, test_id: str) -> "Locator":
        return self.locator(drive.Selector(testid=test_id))

    def get_by_role(self, role: str, *, name: str | None = None) -> "Locator":
        return self.locator(drive.Selector(role=role, name=name))

    def get_by_text(self, text: str, *, exact: bool = True) -> "Locator":
        """The widgets whose name is `text`, or else has it."""
        return self.locator(drive.Selector(name=text) if exact else drive.Selector(contains=text))

    def screenshot(self) -> bytes:
        """A PNG of it, now."""
        return self._app.client.ui_screenshot(target=self._selector).png

    def outline(self) -> str:
        """Its widgets as indented text, now."""
        return self._app.client.ui_outline(from_=self._selector).text


class App(_Scope):
    """An app that `launch` has started. Closing it, or the end of a `with`, kills the app."""

    client: drive.Client
    """The test's own session, for all that is not here."""
    socket: Path
    """Where other clients can connect."""

    def __init__(
        self,
        client: drive.Client,
        socket: Path,
        log: _Log,
        timeout_ms: int,
        is_virtual: bool,
        cleanup: contextlib.ExitStack,
    ) -> None:
        super().__init__(self, None)
        self.client, self.socket, self._log, self._cleanup = client, socket, log, cleanup
        self._timeout_ms, self._is_virtual = timeout_ms, is_virtual

    def type(self, text: str) -> None:
        """Types into the widget that has focus."""
        self.client.ui_type(text=text)

    def press(self, *chords: str) -> None:
        """Presses each key or chord in turn, such as `enter` or `primary+z`."""
        self.client.ui_keys(chords=list(chords))

    def resize(self, width: int, height: int) -> None:
        self.client.ui_resize(width=width, height=height, timeout_ms=self._timeout_ms)

    def execute(self, command: str, *, version: int = 1) -> None:
        """Runs one of the app's commands, and waits until its jobs have committed."""
        if self._is_virtual:
            step = drive.Step_CmdExecute(params=drive.Execute(name=command, version=version))
            self.client.frame_run(step_duration_ns=_FRAME_NS, max_frames=_PLAN_FRAMES, steps=[step])
        else:
            self.client.cmd_execute(name=command, version=version)

    def advance(self, seconds: float) -> None:
        """Lets at least this much virtual time pass, at 60 frames a second."""
        for left in range(math.ceil(seconds * 1e9 / _FRAME_NS), 0, -_PLAN_FRAMES):
            frames = drive.Tail_Frames(min(left, _PLAN_FRAMES))
            self.client.frame_run(step_duration_ns=_FRAME_NS, max_frames=_PLAN_FRAMES, advance=frames)

    def read(self, export: str) -> Any:
        """An export as plain JSON, now. A collection comes as the list of its items."""
        return self.client.connection.read(export).value

    def log(self) -> str:
        """The last lines that the app wrote to stderr."""
        return str(self._log)

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _expect(self, condition: drive.Condition) -> None:
        """A wait runs no frame, so on virtual time this runs them, for as long as the timeout."""
        __tracebackhide__ = True
        frames_left = self._timeout_ms * 1_000_000 // _FRAME_NS if self._is_virtual else 0
        while True:
            try:
                return self.client.ui_wait(until=condition, timeout_ms=0 if self._is_virtual else self._timeout_ms)
            except drive.WaitTimeout as timeout:
                if frames_left == 0:
                    seen = timeout.detail or str(timeout)
                    raise AssertionError(
                        seen.replace("0 ms", f"{self._timeout_ms} ms", 1) if self._is_virtual else seen
                    ) from None
            frames_left -= 1
            self.client.time_advance(duration_ns=_FRAME_NS)


class Locator(_Scope):
    """A way to find widgets, which is followed anew at each use. Several matches fail an action at once."""

    _selector: drive.Selector

    def nth(self, index: int) -> "Locator":
        """One of several matches, counting from 0."""
        return Locator(self._app, dataclasses.replace(self._selector, nth=index))

    def click(self, *, button: drive.Button = drive.Button.LEFT, count: int = 1) -> None:
        """A `count` of 2 is a double click."""
        self._app.client.ui_click(**self._aim(), button=button, count=count)

    def hover(self) -> None:
        self._app.client.ui_hover(**self._aim())

    def reveal(self) -> None:
        """Scrolls until it is in view."""
        self._app.client.ui_reveal(**self._aim())

    def fill(self, text: str) -> None:
        """Replaces its text, and leaves it with focus."""
        self._app.client.ui_fill(**self._aim(), text=text)

    def drag_to(self, other: "Locator") -> None:
        self._app.client.ui_drag(**self._aim(), to=other._selector)

    def scroll(self, *, x: float = 0, y: float = 0) -> None:
        """Scrolls what lies under it. A positive `y` shows what is further down."""
        self._app.client.ui_scroll(**self._aim(), delta_x=x, delta_y=y)

    def count(self) -> int:
        """How many widgets match, now."""
        return self._app.client.ui_find(target=self._selector, limit=1).total

    def widgets(self) -> list[drive.Widget]:
        """The first 256 matches, now."""
        return self._app.client.ui_find(target=self._selector, limit=256).widgets

    def _aim(self) -> dict[str, Any]:
        return {"target": self._selector, "timeout_ms": self._app._timeout_ms}


class LocatorExpectations:
    """Each waits until it holds, or raises `AssertionError` with what it last saw."""

    def __init__(self, locator: Locator) -> None:
        self._expect, self._target = locator._app._expect, locator._selector

    def to_be(self, *states: drive.State) -> None:
        self._expect(drive.Condition_Widget(target=self._target, states=list(states)))

    def to_be_visible(self) -> None:
        self.to_be(drive.State.VISIBLE)

    def to_be_hidden(self) -> None:
        """It is out of view, or there is none."""
        self.to_be(drive.State.HIDDEN)

    def to_have_text(self, text: str) -> None:
        """It has this name, which for a label is its text."""
        self._expect(drive.Condition_Widget(target=self._target, states=[], name=text))

    def to_have_value(self, value: str) -> None:
        self._expect(drive.Condition_Widget(target=self._target, states=[], value=value))

    def to_have_count(self, count: int) -> None:
        self._expect(drive.Condition_Count(target=self._target, is_=count))


class AppExpectations:
    """Each waits until it holds, or raises `AssertionError` with what it last saw."""

    def __init__(self, app: App) -> None:
        self._expect = app._expect

    def to_have_export(self, name: str, value: Json, *, at: str = "") -> None:
        """`at` is a JSON Pointer to a part of the export, such as `/0/title`."""
        self._expect(drive.Condition_Export(name=name, at=at, equals=value))

    def to_be_idle(self) -> None:
        """Nothing is animating, and no job is pending."""
        self._expect(drive.Condition_Idle())


@overload
def expect(subject: Locator) -> LocatorExpectations: ...
@overload
def expect(subject: App) -> AppExpectations: ...
def expect(subject: Locator | App) -> LocatorExpectations | AppExpectations:
    """Starts an expectation: `expect(app.get_by_text("Saved")).to_be_visible()`."""
    return LocatorExpectations(subject) if isinstance(subject, Locator) else AppExpectations(subject)
