//! An app in a process of its own.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};

use rustix::process::{Pid, Signal, kill_process};

use super::{Client, eventually};

pub(crate) const DEMO: &str = env!("CARGO_BIN_EXE_seamwire-demo");
pub(crate) const ALL_GRANTS: &str = "read,input,command,time,admin";

/// It runs the app of `traps` if that module's variable is set.
fn traps_program() -> PathBuf {
    std::env::current_exe().unwrap()
}

/// It is killed when this is dropped.
pub(crate) struct App {
    child: Child,
    pub(crate) socket: PathBuf,
    pub(crate) folder: tempfile::TempDir,
}

impl App {
    pub(crate) fn demo() -> Self {
        Self::demo_with(ALL_GRANTS)
    }

    pub(crate) fn demo_with(grants: &str) -> Self {
        Self::start(Command::new(DEMO).arg("--headless"), grants)
    }

    pub(crate) fn traps() -> Self {
        Self::start(Self::traps_command().env("SEAMWIRE_HEADLESS", "1"), ALL_GRANTS)
    }

    pub(crate) fn traps_command() -> Command {
        let mut command = Command::new(traps_program());
        command.env(crate::traps::VARIABLE, "1");
        command
    }

    pub(crate) fn start(command: &mut Command, grants: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let socket = folder.path().join("private/drive.sock");
        let log = File::create(folder.path().join("log")).unwrap();
        command.env("LURPIC_DRIVE", format!("unix:{}:{grants}", socket.display()));
        command.env_remove("WAYLAND_DISPLAY").stdout(log.try_clone().unwrap()).stderr(log);
        let mut app = Self { child: command.spawn().unwrap(), socket, folder };
        eventually(|| {
            assert!(app.child.try_wait().unwrap().is_none(), "the app ended: {}", app.log());
            app.log().contains("drive: socket=")
        });
        app
    }

    pub(crate) fn connect(&self) -> Client {
        Client::create(&self.socket)
    }

    /// All that it has written to stdout and stderr.
    pub(crate) fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    pub(crate) fn stop(&mut self) -> ExitStatus {
        kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
        self.child.wait().unwrap()
    }
}

impl Drop for App {
    fn drop(&mut self) {
        drop((self.child.kill(), self.child.wait()));
    }
}
