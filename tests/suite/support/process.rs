//! The real programs.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::LazyLock;

use rustix::process::{Pid, Signal, kill_process};

use super::{private_folder, repository};

/// The folder of the programs, which are built on first use.
static PROGRAMS: LazyLock<PathBuf> = LazyLock::new(|| {
    let built = run(cargo(repository()).args(["build", "--bins", "--message-format=json"]));
    let artifacts = built
        .success()
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let program =
        artifacts.filter_map(|artifact| artifact["executable"].as_str().map(PathBuf::from)).next();
    program.unwrap().parent().unwrap().to_owned()
});

pub(crate) fn program(name: &str) -> PathBuf {
    PROGRAMS.join(name)
}

/// A host's program, which `cargo test --workspace` builds. Building it alone would compile egui a second time.
pub(crate) fn host(name: &str) -> PathBuf {
    let program = std::env::current_exe().unwrap().parent().unwrap().with_file_name(name);
    assert!(program.exists(), "this needs {name}; give `--workspace`");
    program
}

/// Cargo as a shell would run it. What cargo sets for this test would make it build everything again.
pub(crate) fn cargo(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(folder).env("CARGO_TERM_COLOR", "never").env_remove("OUT_DIR");
    for (name, _) in std::env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        command.env_remove(name);
    }
    command
}

/// The tests' own Python, which imports from `folder`.
pub(crate) fn python(folder: &Path) -> Command {
    let mut command = Command::new(repository().join("target/python/bin/python"));
    command.current_dir(folder).env("PYTHONPATH", folder).env("PYTHONDONTWRITEBYTECODE", "1");
    command
}

pub(crate) fn seamwire<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Command {
    let mut command = Command::new(program("seamwire"));
    command.args(arguments);
    command
}

/// `command` under the shell's `ulimit`, with each of `limits`.
pub(crate) fn limited(limits: &[&str], command: &Command) -> Command {
    let script: String = limits.iter().map(|limit| format!("ulimit {limit} && ")).collect();
    let mut limited = Command::new("bash");
    limited
        .arg("-c")
        .arg(script + r#"exec "$0" "$@""#)
        .arg(command.get_program())
        .args(command.get_args());
    limited
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

impl Ran {
    #[track_caller]
    pub(crate) fn success(&self) -> &str {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        &self.stdout
    }

    #[track_caller]
    pub(crate) fn fails(&self, status: i32, saying: &str) {
        assert!(
            self.status == Some(status) && self.stderr.contains(saying),
            "wanted {status} and `{saying}`, got {:?}:\n{}",
            self.status,
            self.stderr
        );
    }
}

/// A server in a process of its own. It is killed when this is dropped.
pub(crate) struct Served {
    child: Child,
    /// Its first line on stderr.
    pub(crate) announcement: String,
    pub(crate) socket: PathBuf,
    /// Its `XDG_RUNTIME_DIR`, which also holds the socket.
    pub(crate) folder: tempfile::TempDir,
}

impl Served {
    pub(crate) fn counter(grants: &str) -> Self {
        Self::start(&program("counter"), "COUNTER_CONTROL", grants)
    }

    pub(crate) fn limited_counter(limits: &[&str]) -> Self {
        Self::of(
            &mut limited(limits, &Command::new(program("counter"))),
            "COUNTER_CONTROL",
            "read,write",
        )
    }

    /// The demo, with no window.
    pub(crate) fn demo() -> Self {
        Self::of(
            Command::new(host("seamwire-demo")).arg("--headless"),
            "LURPIC_DRIVE",
            "read,input",
        )
    }

    pub(crate) fn mock(schema: &Path, flags: &[&str]) -> Self {
        let folder = private_folder();
        Self::spawn(
            seamwire(["mock", "--socket"])
                .arg(folder.path().join("m.sock"))
                .arg(schema)
                .args(flags),
            folder,
        )
    }

    /// A program that takes the socket's path as its argument.
    pub(crate) fn at_argument(program: &Path) -> Self {
        let folder = private_folder();
        Self::spawn(Command::new(program).arg(folder.path().join("run/c.sock")), folder)
    }

    pub(crate) fn start(program: &Path, variable: &str, grants: &str) -> Self {
        Self::of(&mut Command::new(program), variable, grants)
    }

    fn of(command: &mut Command, variable: &str, grants: &str) -> Self {
        Self::spawn(command.env(variable, format!("on:{grants}")), private_folder())
    }

    fn spawn(command: &mut Command, folder: tempfile::TempDir) -> Self {
        command.env("XDG_RUNTIME_DIR", folder.path()).stderr(Stdio::piped());
        let (mut child, mut announcement) = (command.spawn().unwrap(), String::new());
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut announcement).unwrap();
        let socket = announcement
            .split_whitespace()
            .find_map(|word| word.strip_prefix("socket="))
            .expect(&announcement)
            .into();
        Self { child, announcement, socket, folder }
    }

    /// `seamwire VERB --socket … ARGUMENTS`
    pub(crate) fn command(&self, verb: &str, arguments: &[&str]) -> Command {
        seamwire(
            [verb, "--socket", self.socket.to_str().unwrap()]
                .into_iter()
                .chain(arguments.iter().copied()),
        )
    }

    pub(crate) fn call(&self, arguments: &[&str]) -> Ran {
        run(&mut self.command("call", arguments))
    }

    pub(crate) fn stop(&mut self, signal: Signal) -> ExitStatus {
        stop(&mut self.child, signal)
    }
}

pub(crate) fn stop(child: &mut Child, signal: Signal) -> ExitStatus {
    kill_process(Pid::from_child(child), signal).unwrap();
    child.wait().unwrap()
}

impl Drop for Served {
    fn drop(&mut self) {
        drop((self.child.kill(), self.child.wait()));
    }
}
