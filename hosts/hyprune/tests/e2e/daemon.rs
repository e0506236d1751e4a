//! The daemon as a process: its socket, the command that it launches, and its control socket.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Daemon, SEAMWIRE, ends, hyprune};

#[test]
fn the_standard_socket_is_private_and_only_a_dead_one_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("hyprune/sig_1/control.sock");
    let standard = |signature| {
        let mut command = hyprune(&["daemon"]);
        command.env("XDG_RUNTIME_DIR", folder.path()).env("HYPRLAND_INSTANCE_SIGNATURE", signature);
        command
    };
    let mut first = Daemon::of(&mut standard("sig_1"), &socket);
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(socket.ancestors().take(3).map(mode).collect::<Vec<_>>(), [0o600, 0o700, 0o700]);
    ends(&mut standard("sig_1"), 1, "another server is listening");

    let session = |daemon: &Daemon| {
        daemon.script("daemon.inspect", json!({}))["snapshot"]["sessionId"].clone()
    };
    let before = session(&first);
    first.signal(Signal::KILL);
    let mut second = Daemon::of(&mut standard("sig_1"), &socket);
    assert_ne!(session(&second), before);
    assert_eq!(second.signal(Signal::TERM), Some(0));
    assert_eq!(fs::read_dir(socket.parent().unwrap()).unwrap().count(), 0);

    ends(&mut standard(".."), 1, "HYPRLAND_INSTANCE_SIGNATURE");
    symlink(socket.parent().unwrap(), folder.path().join("hyprune/link")).unwrap();
    ends(&mut standard("link"), 1, "and no link");
    fs::set_permissions(folder.path().join("hyprune"), fs::Permissions::from_mode(0o755)).unwrap();
    ends(&mut standard("sig_1"), 1, "with mode 700");
}

#[test]
fn a_command_gets_its_tokens_over_a_descriptor_and_gives_its_status() {
    let folder = tempfile::tempdir().unwrap();
    let launch = |flags: &[&str], script: &str| {
        let mut command = hyprune(&["daemon", "--socket"]);
        command.arg(folder.path().join("c.sock")).args(flags).args(["--", "sh", "-c", script]);
        command
    };
    let renew = r#"for _ in 1 2; do echo renew >&3; read -r token <&3; echo "${#token} $token"; done | uniq | cut -c1-3; exit 7"#;
    ends(&mut launch(&[], renew), 7, "64 \n64 \n");
    ends(
        &mut launch(
            &[],
            r#"echo "$HYPRUNE_PROTOCOL $HYPRUNE_CLIENT_ID $HYPRUNE_TOKEN_FD $HYPRUNE_TOKEN_REFRESH""#,
        ),
        0,
        "0.1 com.hyprune.shell 3 1\n",
    );
    let to_the_end = r#"echo "$HYPRUNE_CLIENT_ID ${HYPRUNE_TOKEN_REFRESH-unset} $(wc -c <&3)""#;
    ends(
        &mut launch(&["--one-token", "--client-id", "com.hyprune.sdk"], to_the_end),
        0,
        "com.hyprune.sdk unset 65\n",
    );
    ends(&mut launch(&[], "echo please >&3; cat <&3; true"), 0, "other than `renew`");
    ends(&mut launch(&["--outputs", "a,b,a"], "true"), 1, "has `a` twice");
    ends(&mut launch(&["--outputs", "a,"], "true"), 2, "--outputs");
    ends(&mut launch(&[], "kill -9 $$"), 137, "");
}

#[test]
fn the_command_line_scripts_it_and_calls_it() {
    let folder = tempfile::tempdir().unwrap();
    let daemon = Daemon::start(&folder.path().join("c.sock"), &["--keep-running", "--", "true"]);
    let token = daemon.script("token.issue", json!({ "client": "net.demo.bar" }))["token"].clone();
    let hello = json!({ "protocols": ["0.1"], "client": { "id": "net.demo.bar", "name": "Bar" }, "capabilities": ["surface.control"], "token": token });
    fs::write(folder.path().join("hello.json"), hello.to_string()).unwrap();
    assert_eq!(daemon.script("key.press", json!({ "key": "w" })), "world");
    assert_eq!(daemon.script("daemon.inspect", json!({}))["held_keys"], json!(["w"]));

    let mut call = Command::new(&*SEAMWIRE);
    call.current_dir(&folder).args([
        "call",
        "--socket",
        "c.sock",
        "--schema",
        "seamwire:hyprune",
        "--hello",
        "hello.json",
    ]);
    ends(
        call.args(["surface.focus", r#"{"surfaceId": "editor", "intent": "keyboard"}"#]),
        0,
        r#"{"revision":1}"#,
    );
    ends(&mut call, 1, "unauthorized");
    assert_eq!(daemon.script("daemon.inspect", json!({}))["held_keys"], json!([]));
    assert_eq!(daemon.script("key.press", json!({ "key": "w" })), "surface");

    for (method, params, cause) in [
        ("output.unplug", json!({ "id": "o9" }), "there is no output `o9`"),
        (
            "pose.set",
            json!({ "position": [0, 0, 0], "orientation": [0, 0, 0, 2] }),
            "not of length 1",
        ),
        ("surface.open", json!({ "id": "a", "title": "t".repeat(513) }), "title"),
        ("world.install", json!({ "id": "Loft" }), "`id`"),
        ("token.issue", json!({ "grants": ["state.reed"] }), "state.read"),
        ("runtime.notify", json!({ "level": "loud", "message": "m" }), "`level`"),
    ] {
        ends(&mut daemon.scripting(method, params), 1, cause);
    }
    assert_eq!(daemon.script("daemon.inspect", json!({}))["snapshot"]["revision"], 1);
}
