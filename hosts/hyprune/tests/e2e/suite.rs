//! `conform`: it passes what is right, and fails what is not.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::Command;
use std::{env, thread};

use crate::support::{Daemon, HYPRUNE, SEAMWIRE, ends, hyprune, in_crate};

/// Most of a case's time is waiting, so these run side by side.
fn each_at_once<T: Sync>(all: &[T], check: impl Fn(&T) + Sync) {
    thread::scope(|scope| all.iter().for_each(|one| drop(scope.spawn(|| check(one)))));
}

fn against_python(fault: &str, flags: &[&str]) -> Command {
    let mut command = hyprune(&["conform"]);
    command.args(flags).args(["--", "python3", &in_crate("tests/e2e/shell.py"), fault]);
    command
}

fn against_the_daemon(folder: &Path, flags: &[&str]) -> Command {
    let mut command = hyprune(&["daemon", "--outputs", "o1,o2", "--socket"]);
    command.arg(folder.join("c.sock")).args(["--", HYPRUNE, "conform", "--daemon"]).args(flags);
    command
}

#[test]
fn the_daemon_passes() {
    let folder = tempfile::tempdir().unwrap();
    let printed = ends(
        &mut against_the_daemon(folder.path(), &["--verbose"]),
        0,
        "42 passed, 0 failed, 0 skipped",
    );
    assert!(printed.contains(r#""token":"<token>""#));
    assert!(printed.split(|c: char| !c.is_ascii_hexdigit()).all(|run| run.len() < 64));
}

#[test]
fn the_reference_shell_passes_and_shows_what_it_should() {
    let folder = tempfile::tempdir().unwrap();
    let path = format!("{}:{}", SEAMWIRE.parent().unwrap().display(), env::var("PATH").unwrap());
    let drive = format!("unix:{}/private/d.sock:read,input", folder.path().display());
    let mut conform = hyprune(&[
        "conform",
        "--user",
        &in_crate("examples/user"),
        "--",
        HYPRUNE,
        "shell",
        "--headless",
    ]);
    ends(conform.env("PATH", path).env("LURPIC_DRIVE", drive), 0, "15 passed, 0 failed, 0 skipped");
}

#[test]
fn a_shell_that_shares_no_code_passes() {
    ends(&mut against_python("none", &[]), 0, "15 passed, 0 failed, 0 skipped");
}

#[test]
fn each_broken_shell_fails_with_its_reason_and_a_transcript() {
    let broken = [
        ("over-gap", "missed-revision", "from state that was not to be applied"),
        ("over-gap", "startup", "did not ask for a snapshot after a gap"),
        ("over-gap-and-asks", "missed-revision", "names `only-over-the-gap`"),
        ("counts", "startup", "lost its place"),
        ("replays", "reconnect-replays-nothing", "replayed a change whose reply was lost"),
        ("replays-claim", "reconnect-replays-nothing", "it is replayed"),
        ("by-order", "reordered-replies", "did not ask for a snapshot after a gap"),
        ("late-listener", "delta-with-subscribe-reply", "missed the delta"),
        ("impatient", "reply-ahead-of-delta", "acted on state from before"),
        ("insistent", "exclusive-overlay", "again after -32007"),
        ("insistent", "two-shells-one-output", "keeps claiming"),
        ("insistent", "lost-claim", "retried a claim"),
        ("clinging", "output-removal", "still uses an output"),
        ("clinging", "session-lock", "exclusive input again"),
        ("clinging", "emergency-exit", "exclusive input again"),
        ("hammers", "daemon-death", "without backing off"),
        ("old-token", "daemon-death", "used a token twice"),
        ("deaf", "revocation", "went on asking"),
        ("unadvertised", "unadvertised-method", "which hello had not offered"),
    ];
    for some in broken.chunks(6) {
        each_at_once(some, |(fault, case, reason)| {
            let printed = ends(&mut against_python(fault, &["--case", case]), 1, reason);
            assert!(
                printed.starts_with(&format!("FAIL  {case}: "))
                    && printed.contains(r#" > {"jsonrpc""#),
                "{printed}"
            );
        });
    }
}

#[test]
fn what_is_no_shell_is_explained() {
    let conform = |arguments: &[&str]| hyprune(&[&["conform"], arguments].concat());
    let printed = ends(
        &mut conform(&[
            "--case",
            "startup",
            "--",
            "sh",
            "-c",
            r"printf 'no\033[2J display' >&2; exit 3",
        ]),
        1,
        "the shell ended (exit status: 3)",
    );
    assert!(printed.contains("shell: no\u{fffd}[2J display"), "{printed}");
    ends(&mut conform(&["--", "no-such-shell"]), 1, "cannot start no-such-shell");
    ends(
        &mut conform(&["--case", "start", "--", "true"]),
        1,
        "there is no case `start`; there are:\n  startup",
    );
    ends(&mut conform(&[]), 2, "--daemon");
    ends(
        &mut against_python("none", &["--case", "startup", "--user", "false"]),
        1,
        "the user could not `see-world net.demo.loft`",
    );
}

#[test]
fn a_daemon_that_did_not_launch_the_suite_gets_the_cases_that_need_no_token() {
    let folder = tempfile::tempdir().unwrap();
    let daemon = Daemon::start(&folder.path().join("c.sock"), &[]);
    let mut conform =
        hyprune(&["conform", "--daemon", "--case", "batch,token-replay,restart", "--socket"]);
    ends(conform.arg(&daemon.socket), 0, "1 passed, 0 failed, 2 skipped");
}

/// Passes frames between clients and the daemon at `real`, and replaces text in those from the daemon.
fn corrupt(listener: UnixListener, real: &Path, from: &'static str, to: &'static str) {
    for mut client in listener.incoming().flatten() {
        let mut daemon = UnixStream::connect(real).unwrap();
        let (mut requests, mut inwards) =
            (client.try_clone().unwrap(), daemon.try_clone().unwrap());
        thread::spawn(move || {
            (io::copy(&mut requests, &mut inwards), inwards.shutdown(Shutdown::Write))
        });
        thread::spawn(move || {
            let mut prefix = [0; 4];
            while daemon.read_exact(&mut prefix).is_ok() {
                let text = io::read_to_string((&daemon).take(u32::from_be_bytes(prefix).into()))
                    .unwrap()
                    .replace(from, to);
                drop(
                    client
                        .write_all(&[&(text.len() as u32).to_be_bytes(), text.as_bytes()].concat()),
                );
            }
            client.shutdown(Shutdown::Both)
        });
    }
}

#[test]
fn each_broken_daemon_fails_with_its_reason() {
    let broken = [
        (
            r#""monotonicMs""#,
            r#""extra":1,"monotonicMs""#,
            "joined-frames",
            "`extra`: is not a field",
        ),
        (
            r#""state.delta","runtime.notice""#,
            r#""runtime.notice""#,
            "deltas-are-merged",
            "was not advertised",
        ),
        (
            r#""baseRevision":1,"#,
            r#""baseRevision":0,"#,
            "deltas-are-merged",
            "does not start from the last revision",
        ),
        (
            r#""visible":true"#,
            r#""visible":false"#,
            "lock-clears-grab",
            "a hidden overlay has exclusive input",
        ),
        (
            r#""changes":{"runtime":{"active":true,"outputs":["o1","o2"]},"#,
            r#""changes":{"#,
            "unplug-in-one-delta",
            "earlier delta than its output",
        ),
        ("-32601", "-32002", "ungranted-call", "should have got `rpc.unknown_method`"),
        ("-32700", "-32600", "bad-json", "should have got -32700"),
        ("-32004", "-32099", "claim-conflict", "no error code of 0.1"),
    ];
    each_at_once(&broken, |&(from, to, case, reason)| {
        let folder = tempfile::tempdir().unwrap();
        let (front, real) = (folder.path().join("front.sock"), folder.path().join("c.sock"));
        let listener = UnixListener::bind(&front).unwrap();
        thread::spawn(move || corrupt(listener, &real, from, to));
        ends(
            against_the_daemon(folder.path(), &["--case", case, "--socket"]).arg(front),
            1,
            reason,
        );
    });
}
