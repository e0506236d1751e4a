//! The reference shell, driven over LDP. It reads the daemon as strictly as the suite does.

use std::fs;

use rustix::process::Signal;
use seamwire_drive::testing::{App, Launch, State};
use serde_json::json;

use crate::support::{Daemon, HYPRUNE, ends, hyprune, in_crate};

struct Desk {
    shell: App,
    daemon: Daemon,
    _folder: tempfile::TempDir,
}

/// The shell has one token, in a file.
fn desk(flags: &[&str]) -> Desk {
    let folder = tempfile::tempdir().unwrap();
    let (daemon, tokens) =
        (Daemon::start(&folder.path().join("c.sock"), &[]), folder.path().join("tokens"));
    let token = daemon.script("token.issue", json!({ "seconds": 600 }));
    fs::write(&tokens, format!("{}\n", token["token"].as_str().unwrap())).unwrap();
    let launch = Launch::new("sh")
        .arg("-c")
        .arg(r#"exec "$@" 3<"$0""#)
        .arg(&tokens)
        .arg(HYPRUNE)
        .arg("shell");
    let launch = flags
        .iter()
        .fold(launch, Launch::arg)
        .env("HYPRUNE_SOCKET", &daemon.socket)
        .env("HYPRUNE_TOKEN_FD", "3");
    let shell = launch.start();
    shell.get("outputs").expect_text("o1");
    Desk { shell, daemon, _folder: folder }
}

#[test]
fn it_shows_the_world_and_who_has_the_input_in_both_themes() {
    let Desk { shell, daemon, _folder } = desk(&[]);
    shell.get("keyboard").expect_text("The world");
    shell.get("walk").click();
    shell.get("movement").expect_text("Walk");
    daemon.script("pose.set", json!({ "position": [3.25, 2, -8] }));
    shell.get("position").expect_text("3.2, 2.0, -8.0");
    shell.get("switch").click();
    shell.get("testid=give-pointer key=terminal").click();
    shell.get("testid=give-keyboard key=editor").click();
    shell.get("overlay").expect_count(0);
    shell.get("keyboard").expect_text("Window: Editor");
    shell.get("pointer").expect_text("Window: Terminal");
    daemon.script(
        "runtime.notify",
        json!({ "level": "warning", "message": "The loft's <b>textures</b> are still loading." }),
    );
    shell.get("notice").expect_text("Warning: The loft's <b>textures</b> are still loading.");
    shell.get("connection").hover();
    shell.expect_screenshot(in_crate("../../docs/images/shell-dark.png"));

    shell.get("dismiss").click();
    shell.get("light").click();
    shell.press("control+w");
    shell.get("pointer").expect_text("This shell");
    assert_eq!(daemon.script("key.press", json!({ "key": "a" })), "overlay");
    shell.get("connection").hover();
    shell.expect_screenshot(in_crate("../../docs/images/shell-light.png"));
}

#[test]
fn what_the_daemon_refuses_is_told_and_not_shown_as_done() {
    let Desk { shell, daemon, _folder } = desk(&[]);
    shell.get("testid=load key=net.demo.nebula").click();
    shell.get("world").expect_text("Nebula");
    shell.get("walk").click();
    shell.get(r#"testid=notice contains="no collision data""#).expect_visible();
    shell.get("movement").expect_text("Fly");

    daemon.script("session.lock", json!({}));
    shell.get("desktop").click();
    shell
        .get(r#"testid=notice contains="the session is locked. If the world is still showing""#)
        .expect_visible();
    daemon.script("session.lock", json!({ "is_locked": false }));
    shell.get("desktop").click();
    shell.get("keyboard").expect_text("The desktop");
    shell.get("windows-unavailable").expect_text("Unavailable: this shell holds no output");
    shell.get("claim").click();
    shell.get("outputs").expect_text("o1");
}

#[test]
fn the_keyboard_alone_is_enough_and_its_shortcuts_are_the_users() {
    let Desk { shell, daemon, _folder } = desk(&["--config", &in_crate("examples/shell.toml")]);
    for control in ["desktop", "testid=load nth=0"] {
        shell.press("tab");
        shell.get(control).expect(State::Focused);
    }
    shell.press("enter");
    shell.press("f2");
    shell.get("close").expect(State::Focused);
    assert_eq!(
        daemon.script("daemon.inspect", json!({}))["snapshot"]["state"]["world"]["spawnId"],
        "balcony"
    );
    shell.get("world").expect_text("The balcony");
    shell.press("tab");
    shell.press("enter");
    shell.get("keyboard").expect_text("Window: Terminal");
    shell.get("switch").expect(State::Focused);

    shell.press("space");
    shell.get("overlay").expect_visible();
    shell.press("escape");
    shell.get("overlay").expect_count(0);
    shell.get("reduce-motion").expect(State::Checked);
    shell.press("control+t");
    shell.get("light").expect(State::Unchecked);
    shell.press("control+shift+escape");
    shell.get("keyboard").expect_text("The desktop");
}

#[test]
fn the_way_back_works_with_a_daemon_that_is_slow_and_says_so_of_one_that_is_dead() {
    let Desk { shell, mut daemon, _folder } = desk(&[]);
    shell.get("switch").click();
    shell.get("keyboard").expect_text("This shell");
    daemon.script("daemon.delay_commits", json!({ "ms": 1500 }));
    shell.get("desktop").click();
    shell.get("overlay").expect_count(0);
    shell.get("keyboard").expect_text("The desktop");
    shell.get(r#"testid=notice contains="not answered yet""#).expect_visible();
    daemon.script("session.revoke", json!({}));
    shell.get(r#"testid=trouble contains="no more tokens""#).expect_visible();

    daemon.signal(Signal::KILL);
    shell.get("connection").expect_text("Disconnected");
    shell.get("fly").expect(State::Disabled);
    shell.get("desktop").click();
    shell.get(r#"testid=notice contains="holds no input""#).expect_visible();
}

#[test]
fn a_wrong_launch_is_explained() {
    let shell = |flags: &[&str], name, value| {
        let mut command = hyprune(&["shell", "--headless", "--socket", "/nowhere/c.sock"]);
        command.args(flags).env(name, value);
        command
    };
    ends(&mut shell(&[], "HYPRUNE_TOKEN_FD", "77"), 1, "no open descriptor");
    ends(&mut shell(&[], "HYPRUNE_TOKEN_FD", "1"), 1, "from 3 up");
    ends(&mut shell(&[], "HYPRUNE_PROTOCOL", "0.3"), 1, "speaks only 0.1");
    ends(&mut shell(&[], "HYPRUNE_CLIENT_ID", "Shell"), 1, "HYPRUNE_CLIENT_ID");
    ends(
        &mut shell(&["--config", "none.toml"], "HYPRUNE_PROTOCOL", "0.1"),
        1,
        "cannot use none.toml",
    );
}
