//! Starting the app's process.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;
use std::{env, thread};

use seamwire::Connector;

use super::{App, must};
use crate::lock;

/// How long an app may take to start, on a busy machine and with no optimisation.
const START: Duration = Duration::from_secs(60);
/// How much of the app's output is kept: its last lines, each cut at this many bytes.
const LOG_LINES: usize = 1000;
const LINE_BYTES: u64 = 4096;

/// How to start an app. By default it is headless and on the wall clock, and the test has every grant.
#[derive(Debug)]
#[must_use]
pub struct Launch {
    command: Command,
    pub(super) timeout: Duration,
    pub(super) is_virtual: bool,
    pub(super) failures: Option<PathBuf>,
}

impl Launch {
    /// For the program at this path, such as `env!("CARGO_BIN_EXE_<name>")`.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let mut command = Command::new(program);
        command.env("SEAMWIRE_HEADLESS", "1");
        Self { command, timeout: Duration::from_secs(10), is_virtual: false, failures: None }
    }

    /// Adds an argument.
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    /// Sets a variable of its environment.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Runs it in a real window.
    pub fn window(self) -> Self {
        self.env("SEAMWIRE_HEADLESS", "0")
    }

    /// Starts it on virtual time, which passes only in the test's own actions and expectations. Each run
    /// then sees the same frames, as long as the app's background work goes through `Jobs`.
    pub fn virtual_time(self) -> Self {
        Self { is_virtual: true, ..self }
    }

    /// How long each action and expectation tries: 10 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Where a failed test leaves what it saw. Without it, `seamwire-failures/<test>` beside the programs
    /// that cargo builds.
    pub fn failures(self, folder: impl Into<PathBuf>) -> Self {
        Self { failures: Some(folder.into()), ..self }
    }

    /// Starts the app, and waits until it answers.
    #[track_caller]
    pub fn start(mut self) -> App {
        let folder = must(tempfile::tempdir());
        let socket = folder.path().join("private/drive.sock");
        self.command
            .env("LURPIC_DRIVE", format!("unix:{}:read,input,command,time,admin", socket.display()))
            .env("SEAMWIRE_CLOCK", if self.is_virtual { "virtual" } else { "wall" })
            .stdin(Stdio::null())
            .stderr(Stdio::piped());
        let program = self.command.get_program().to_string_lossy().into_owned();
        let child =
            must(self.command.spawn().map_err(|error| format!("cannot start {program}: {error}")));
        let mut process = Process { child, log: Arc::default(), socket, _folder: folder };
        let connected = match process.follow_stderr().recv_timeout(START) {
            Ok(()) => Connector::new(&process.socket)
                .name("test")
                .timeout(START)
                .open_blocking()
                .map_err(|error| error.to_string()),
            Err(_) => {
                Err("it serves no LDP; start it through seamwire-egui, with the feature `drive`"
                    .to_owned())
            }
        };
        let connection = must(
            connected
                .map_err(|cause| format!("cannot drive {program}: {cause}\n{}", process.log())),
        );
        App::new(process, connection, self)
    }

    pub(super) fn failure_folder(&self) -> PathBuf {
        self.failures.clone().unwrap_or_else(|| {
            let test = thread::current()
                .name()
                .unwrap_or("test")
                .replace(|c: char| !c.is_alphanumeric(), "_");
            // A test's program lies in `deps`, one below the others.
            let program = env::current_exe().unwrap_or_default();
            program
                .ancestors()
                .nth(2)
                .unwrap_or(Path::new("."))
                .join("seamwire-failures")
                .join(test)
        })
    }
}

/// It is killed when this is dropped.
#[derive(Debug)]
pub(super) struct Process {
    child: Child,
    log: Arc<Mutex<VecDeque<String>>>,
    pub(super) socket: PathBuf,
    _folder: tempfile::TempDir,
}

impl Process {
    /// The receiver hears when the socket exists, and is cut off if the app ends before that.
    fn follow_stderr(&mut self) -> mpsc::Receiver<()> {
        let ((listens, listening), log) = (mpsc::sync_channel(1), Arc::clone(&self.log));
        let Some(mut stderr) = self.child.stderr.take().map(BufReader::new) else {
            return listening;
        };
        thread::spawn(move || {
            let mut line = Vec::new();
            while stderr
                .by_ref()
                .take(LINE_BYTES)
                .read_until(b'\n', &mut line)
                .is_ok_and(|read| read > 0)
            {
                let text = String::from_utf8_lossy(&std::mem::take(&mut line)).into_owned();
                let (is_announcement, mut log) = (text.contains("drive: socket="), lock(&log));
                if log.len() == LOG_LINES {
                    log.pop_front();
                }
                log.push_back(text);
                if is_announcement {
                    let _ = listens.try_send(());
                }
            }
        });
        listening
    }

    pub(super) fn log(&self) -> String {
        lock(&self.log).iter().map(String::as_str).collect()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop((self.child.kill(), self.child.wait()));
    }
}
