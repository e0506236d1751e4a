"""`drive_client.testing` and its fixture, against the demo."""

import drive_client as drive
import pytest
from drive_client import testing
from drive_client.testing import expect

pytest_plugins = ["drive_client.pytest_plugin", "pytester"]

DEMO = "seamwire-demo"
PATIENCE = 60
either_clock = pytest.mark.parametrize("virtual_time", [False, True])


@either_clock
def test_a_test_uses_the_app(launch, virtual_time):
    app = launch(DEMO, virtual_time=virtual_time, timeout=PATIENCE)
    app.get_by_test_id("draft").fill("Water the")
    app.type(" plants")
    expect(app.get_by_test_id("draft")).to_have_value("Water the plants")
    app.press("enter")
    app.execute("tasks.import")
    expect(app.get_by_text("of 61", exact=False)).to_have_text("61 of 61 left")
    app.get_by_role("checkbox", name="Ship the changelog").click()
    expect(app.locator(drive.Selector(key="61")).get_by_test_id("done")).to_be(drive.State.CHECKED)
    app.get_by_test_id("handle").nth(0).drag_to(app.locator(drive.Selector(key="2")))
    expect(app).to_have_export("tasks", "Water the plants", at="/1/title")
    app.get_by_text("Done").click()
    expect(app.get_by_role("checkbox")).to_have_count(1)
    assert [widget.name for widget in app.get_by_role("checkbox").widgets()] == ["Ship the changelog"]
    expect(app).to_be_idle()
    assert (len(app.read("tasks")), app.read("remaining"), app.read("filter")) == (61, 60, "done")


def test_scrolling_resizing_and_time(launch):
    app = launch(DEMO, virtual_time=True)
    app.execute("tasks.import")
    rows = app.get_by_test_id("list").get_by_role("checkbox")
    assert rows.count() == 60
    expect(rows.nth(59)).to_be_hidden()
    rows.nth(59).reveal()
    expect(rows.nth(59)).to_be_visible()
    rows.nth(59).scroll(y=-10_000)
    expect(rows.nth(0)).to_be_visible()
    rows.nth(0).hover()
    app.resize(600, 400)
    assert app.screenshot()[16:24] == (600).to_bytes(4) + (400).to_bytes(4)
    assert len(rows.nth(0).screenshot()) < len(app.screenshot())
    before = app.client.own_state().frame
    app.advance(0.5)
    assert app.client.own_state().frame == before + 30


@either_clock
def test_a_failed_expectation_says_what_it_saw(launch, virtual_time):
    app = launch(DEMO, virtual_time=virtual_time, timeout=0.1)
    with pytest.raises(AssertionError, match=r'after 100 ms, label "0 of 0 left" .* is not named "1 of 1 left"'):
        expect(app.get_by_test_id("summary")).to_have_text("1 of 1 left")
    with pytest.raises(drive.WaitTimeout, match="nowhere"):
        app.get_by_test_id("nowhere").click()


def test_several_matches_fail_an_action(launch):
    with pytest.raises(drive.LocatorAmbiguous) as failure:
        launch(DEMO, timeout=PATIENCE).get_by_role("button").click()
    assert len(failure.value.candidates) > 1


def test_an_app_that_does_not_start_says_why():
    with pytest.raises(testing.LaunchError, match=r"(?s)serves no LDP.*unknown argument"):
        testing.launch(DEMO, "--nonsense")
    with pytest.raises(testing.LaunchError, match="cannot start ./missing: No such file"):
        testing.launch("./missing")


def test_closing_ends_the_app():
    with testing.launch(DEMO) as app:
        other = drive.connect(app.socket, reconnect_for=0)
    with other:
        assert isinstance(other.connection.wait_closed(), drive.seamwire.Dropped)
    assert not app.socket.parent.exists()


def test_a_failed_test_leaves_evidence(pytester):
    pytester.makepyfile(f"def test_fails(launch): assert not launch({DEMO!r})")
    result = pytester.runpytest_subprocess("-p", "drive_client.pytest_plugin")
    result.assert_outcomes(failed=1)
    [folder] = {path.resolve() for path in pytester.path.glob("**/app-0")}
    assert str(folder) in result.stdout.str()
    assert (folder / "screenshot.png").read_bytes().startswith(b"\x89PNG")
    assert "testid=draft" in (folder / "outline.txt").read_text("utf-8")
    assert "drive: socket=" in (folder / "stderr.txt").read_text("utf-8")
