//! Running the commands.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

pub(crate) const HYPRUNE: &str = env!("CARGO_BIN_EXE_seamwire-hyprune");

pub(crate) static SEAMWIRE: LazyLock<PathBuf> = LazyLock::new(|| {
    // Cargo builds only this crate's own programs for its tests.
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(in_crate("../..")).args(["build", "--quiet", "--bins"]).env_remove("OUT_DIR");
    // What cargo sets for this test would make it build everything again.
    for (name, _) in std::env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        cargo.env_remove(name);
    }
    assert!(cargo.status().unwrap().success());
    Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("debug/seamwire")
});

pub(crate) fn in_crate(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub(crate) fn hyprune(arguments: &[&str]) -> Command {
    let mut command = Command::new(HYPRUNE);
    command.args(arguments).stdin(Stdio::null());
    command
}

/// Runs it to its end, and gives all that it printed.
#[track_caller]
pub(crate) fn ends(command: &mut Command, status: i32, saying: &str) -> String {
    let Output { status: ended, stdout, stderr } = command.output().unwrap();
    let printed = String::from_utf8([stdout, stderr].concat()).unwrap();
    assert!(
        ended.code() == Some(status) && printed.contains(saying),
        "expected {status} and `{saying}`, and got {ended}:\n{printed}"
    );
    printed
}

/// It is killed when this is dropped.
pub(crate) struct Daemon {
    child: Child,
    pub(crate) socket: PathBuf,
}

impl Daemon {
    pub(crate) fn start(socket: &Path, arguments: &[&str]) -> Self {
        Self::of(hyprune(&["daemon", "--socket"]).arg(socket).args(arguments), socket)
    }

    pub(crate) fn of(command: &mut Command, socket: &Path) -> Self {
        let (mut child, mut line) =
            (command.stderr(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        let daemon = Self { child, socket: socket.to_owned() };
        assert!(line.contains("listening at"), "{line}");
        daemon
    }

    /// Calls its control socket, as a user would.
    #[track_caller]
    pub(crate) fn script(&self, method: &str, params: Value) -> Value {
        serde_json::from_str(&ends(&mut self.scripting(method, params), 0, "")).unwrap()
    }

    pub(crate) fn scripting(&self, method: &str, params: Value) -> Command {
        let mut call = Command::new(&*SEAMWIRE);
        call.args(["call", method, &params.to_string(), "--socket"])
            .arg(self.socket.with_extension("fake"));
        call
    }

    pub(crate) fn signal(&mut self, signal: Signal) -> Option<i32> {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        self.child.wait().unwrap().code()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        drop((self.child.kill(), self.child.wait()));
    }
}
