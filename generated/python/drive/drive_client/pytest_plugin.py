"""The fixture `launch`. Turn it on with `pytest_plugins = ["drive_client.pytest_plugin"]`."""

import contextlib
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from . import seamwire, testing

_LAUNCHED = pytest.StashKey[list[tuple[testing.App, Path]]]()
"""A test's apps, each with the folder for what it last showed."""


@pytest.fixture
def launch(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Callable[..., testing.App]]:
    """`drive_client.testing.launch`, for apps that end with the test."""
    launched = request.node.stash.setdefault(_LAUNCHED, [])
    with contextlib.ExitStack() as cleanup:

        def start(*args: Any, **options: Any) -> testing.App:
            app = cleanup.enter_context(testing.launch(*args, **options))
            launched.append((app, tmp_path / f"app-{len(launched)}"))
            return app

        yield start


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and report.when != "teardown":
        for app, folder in item.stash.get(_LAUNCHED, []):
            report.sections.append(("What the app last showed and wrote", _leave_evidence(app, folder)))
    return report


def _leave_evidence(app: testing.App, folder: Path) -> str:
    """It cannot fail, since the test is failing already."""
    try:
        folder.mkdir()
        (folder / "stderr.txt").write_bytes(app.log().encode())
        # The app may have gone.
        with contextlib.suppress(seamwire.Error):
            (folder / "outline.txt").write_bytes(app.outline().encode())
            (folder / "screenshot.png").write_bytes(app.screenshot())
    except OSError as error:
        return f"cannot write to {folder}: {error}"
    return str(folder)
