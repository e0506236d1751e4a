//! `seamwire drive`, through each item of the runbook.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{App, keys, number};

/// Cargo builds only this crate's own programs for its tests.
static SEAMWIRE: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
        .args(["build", "--quiet", "--bins"]);
    // What cargo sets for this test would make it build everything again.
    for (name, _) in std::env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        cargo.env_remove(name);
    }
    assert!(cargo.env_remove("OUT_DIR").status().unwrap().success());
    let debug = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("debug");
    debug.join("seamwire")
});

/// `line` is what follows `seamwire drive`, as a shell would read it.
fn drive(app: &App, line: &str) -> Command {
    let mut shell = Command::new("sh");
    shell
        .arg("-c")
        .arg(format!("exec \"$0\" drive {line} --socket \"$1\""))
        .args([&SEAMWIRE, &app.socket]);
    shell.current_dir(app.folder.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
    shell
}

#[track_caller]
fn ok(app: &App, line: &str) -> String {
    finish(drive(app, line).spawn().unwrap())
}

#[track_caller]
fn finish(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn json(app: &App, line: &str) -> Value {
    ok(app, line).parse().unwrap()
}

#[track_caller]
fn fails(app: &App, line: &str, status: i32, saying: &str) {
    let output = drive(app, line).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    let is_prefixed = status != 1 || stderr.starts_with("drive: ");
    assert!(
        output.status.code() == Some(status) && is_prefixed && stderr.contains(saying),
        "{line}: {}: {stderr}",
        output.status
    );
}

/// Starts a command that goes on, and returns it with the last word of its first message.
fn background(app: &App, line: &str) -> (Child, String) {
    let (mut child, mut message) = (drive(app, line).spawn().unwrap(), String::new());
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut message).unwrap();
    (child, message.split_whitespace().last().unwrap().to_owned())
}

fn interrupt(child: &Child) {
    rustix::process::kill_process(
        rustix::process::Pid::from_child(child),
        rustix::process::Signal::INT,
    )
    .unwrap();
}

/// Relays connections. It loses the first one's receipt and completion, and then the connection itself.
fn lossy_relay(listener: UnixListener, socket: PathBuf) {
    for (number, near) in listener.incoming().take(2).map(Result::unwrap).enumerate() {
        let far = UnixStream::connect(&socket).unwrap();
        let (mut from, mut to) = (near.try_clone().unwrap(), far.try_clone().unwrap());
        std::thread::spawn(move || std::io::copy(&mut from, &mut to));
        for line in BufReader::new(&far).lines().map_while(Result::ok) {
            if number == 0 && line.contains("op.completed") {
                break;
            } else if !line.contains("\"accepted\"") {
                drop(writeln!(&near, "{line}"));
            }
        }
        drop((near.shutdown(std::net::Shutdown::Both), far.shutdown(std::net::Shutdown::Both)));
    }
}

crate::tests! {
    fn commands_are_listed_run_and_asked_after() {
        let app = App::demo_with("read,command");
        let digest = "sha256:ca321f0176b012f25fc1490de3c84a837014a5a9b02559e69cc7e40b96548979";
        assert_eq!(ok(&app, "--check"), format!("compatible v2 digest={digest}\n"));
        let frame = app.connect().frame();
        assert_eq!(ok(&app, "ping --token-file=private/drive.sock.token"), format!("ok cut={frame} frame={frame}\n"));
        assert_eq!(json(&app, "commands")["commands"][1]["id"], "tasks.import");
        let outcome = json(&app, "execute --name tasks.import --version=1 --session-file s");
        assert_eq!((&*keys(&outcome), &outcome["state"]), ("cut frame operation_id result state", &json!("completed")));
        assert_eq!(app.folder.path().join("s").metadata().unwrap().permissions().mode() & 0o777, 0o600);
        for verb in ["op-status", "op-cancel"] {
            let status = json(&app, &format!("{verb} --operation-id {} --session-file s", outcome["operation_id"]));
            assert_eq!(status["result"], outcome["result"]);
        }
        assert_eq!(json(&app, "session-state --session-file s")["generation"], "4");
        fails(&app, &format!("op-status --operation-id {}", outcome["operation_id"]), 1, "session.fenced");
        fails(&app, "execute --name tasks.import --version 2", 1, "command.unavailable");
        fails(&app, "click add", 1, "start the app with `input` among the grants");
        fails(&app, "execute --name tasks.import", 2, "--version");
    }

    fn a_command_whose_answers_are_lost_runs_once() {
        let mut app = App::demo();
        let relay = app.socket.with_file_name("relay");
        let (listener, socket) = (UnixListener::bind(&relay).unwrap(), std::mem::replace(&mut app.socket, relay));
        let real = socket.clone();
        std::thread::spawn(move || lossy_relay(listener, real));
        let outcome = json(&app, "execute --name tasks.import --version 1 --token-file private/drive.sock.token");
        assert_eq!(outcome["result"]["executed"], "tasks.import");
        app.socket = socket;
        assert_eq!(ok(&app, "read remaining"), "60\n");
    }

    fn a_restart_has_a_new_token_and_identity() {
        let (first, second) = (App::demo(), App::demo());
        ok(&first, "ping --session-file s");
        let old = first.folder.path().display();
        fails(&second, &format!("ping --token-file {old}/private/drive.sock.token"), 1, "auth.denied");
        fails(&second, &format!("ping --session-file {old}/s"), 1, "instance.changed");
    }

    fn watch_prints_each_event_with_its_place() {
        let mut app = App::demo();
        let forms = ["--snapshot", "--snapshot=true --credit 1", "--snapshot true", "--after 0"];
        let filter = "--duration 1h --classes state.changed,own.preempted --names tasks";
        let watchers = forms.map(|form| background(&app, &format!("watch {form} {filter}")).0);
        ok(&app, "execute --name tasks.import --version 1");
        let watchers = watchers.map(|mut watcher| {
            let mut line = String::new();
            BufReader::new(watcher.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
            let event = r#"{"ordinal":1,"class":"state.changed","name":"tasks","payload":{"previous_version":"0","version":"1"}}"#;
            let words: Vec<_> = line.split_whitespace().map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit())).collect();
            assert_eq!(words, ["cut=", "frame=", "cursor=", event]);
            watcher
        });
        assert_eq!(ok(&app, "watch --snapshot --duration 0s --classes own.preempted"), "");
        fails(&app, "watch --snapshot --after 1", 2, "not both");
        fails(&app, "watch --credit 9", 1, "at most 8");
        app.stop();
        watchers.into_iter().for_each(|watcher| drop(finish(watcher)));
    }

    fn sessions_and_streams_are_managed() {
        let app = App::demo();
        let (watcher, stream) = background(&app, "watch --duration 1h --classes own.preempted --session-file s");
        for verb in ["sub-state", "sub-cancel"] {
            assert_eq!(json(&app, &format!("{verb} --stream-id {stream} --session-file s"))["reason"], "connection.lost");
        }
        finish(watcher);
        let session = json(&app, "session-state --session-file s")["session_id"].take();
        let page = json(&app, "session-list --limit 1");
        let rest = json(&app, &format!("session-list --cursor {}", page["next_cursor"]));
        assert!(page["sessions"].as_array().unwrap().len() == 1 && rest["next_cursor"] == "");
        assert_eq!(json(&app, &format!("session-revoke --session-id {session} --reason operator"))["revoked"], true);
        fails(&app, "ping --session-file s", 1, "session.expired");
    }

    fn time_is_stepped_and_held_for_as_long_as_the_command_runs() {
        let app = App::demo();
        let start = number(&json(&app, "time")["frame"]);
        let (holder, _) = background(&app, "time --advance 250ms --step 100ms --hold");
        let state = json(&app, "own-state");
        assert_eq!((&state["mode"], number(&state["frame"])), (&json!("virtual"), start + 4));
        fails(&app, "click add", 1, "time.busy");
        ok(&app, "screenshot --out parked.png");

        // A command waits for a frame that never comes, until its session is taken up to cancel it.
        let (waiting, operation) = background(&app, "execute --name tasks.import --version 1 --session-file s");
        ok(&app, &format!("op-cancel --operation-id {operation} --session-file s"));
        assert_eq!(waiting.wait_with_output().unwrap().status.code(), Some(1));
        assert_eq!(json(&app, &format!("op-status --operation-id {operation} --session-file s"))["state"], "cancelled");
        interrupt(&holder);
        holder.wait_with_output().unwrap();
        assert_eq!((json(&app, "time")["mode"].take(), ok(&app, "read tasks")), (json!("wall"), "[]\n".to_owned()));
    }

    fn the_gui_verbs_use_the_app() {
        let app = App::demo();
        ok(&app, "type --into draft 'Café au lait'");
        ok(&app, "key backspace T");
        ok(&app, "click 'button \"Add\"'");
        ok(&app, "wait --export tasks --at /0/title --equals 'Café au laiT'");
        ok(&app, "click import");
        ok(&app, "wait role=checkbox --count 61");
        ok(&app, "drag 'key=1 >> handle' key=3");
        ok(&app, "drag 38,134 key=3");
        ok(&app, "click 62,134");
        ok(&app, "wait 'key=3 >> done' --state checked,visible");
        assert_eq!(ok(&app, "read done --of key=3"), "true\n");
        assert_eq!(ok(&app, "tree key=3").lines().nth(2), Some("  checkbox \"Build the parser\" testid=done [checked]"));
        fails(&app, "click remove", 1, "pick one, as in button \"Remove\" testid=remove nth=1");
        fails(&app, "find 'remove nth=99'", 1, "the matches number 61");
        fails(&app, "find role=chekbox", 1, "the roles here are button, checkbox");
        ok(&app, "wait dialog --state hidden");
        ok(&app, "scroll list --dy 900");
        ok(&app, "wait key=3 --state hidden");
        ok(&app, "scroll key=61");
        ok(&app, "hover 'key=61 >> remove'");
        ok(&app, "resize 640 480");
        ok(&app, "wait --idle");
        assert_eq!(json(&app, "screenshot -o 'a shot.png'"), json!({ "path": "a shot.png", "width": 640, "height": 480 }));
        assert_eq!(json(&app, "find add")["states"], json!(["visible", "enabled", "unfocused"]));
        assert!(ok(&app, "tree --json").lines().count() > 256 && ok(&app, "read").lines().count() == 5);
        assert_eq!(json(&app, "read tasks").as_array().unwrap().len(), 61);
        assert_eq!(ok(&app, "cost --frames 3").lines().count(), 3);

        ok(&app, "click account");
        let mut typing = drive(&app, "type --into password -").stdin(Stdio::piped()).spawn().unwrap();
        typing.stdin.take().unwrap().write_all(b"secret\r\n").unwrap();
        finish(typing);
        fails(&app, "click add --timeout 0s", 1, "is behind a modal");
        ok(&app, "click confirm");
        assert_eq!(ok(&app, "read signed_in"), "true\n");
        fails(&app, "find '\"add\"'", 1, "there is button \"Add\"");
        fails(&app, "find textbox", 1, "for the role write role=textbox");
        fails(&app, "click 'text=Sign out'", 2, "stray `out`");
        fails(&app, "screenshot -o missing/a.png", 1, "cannot write missing/a.png");
    }
}
