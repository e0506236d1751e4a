//! The real command, with a socket and a home of the test's own.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

/// How long anything may take before its test fails instead of hanging. No test waits this out.
const PATIENCE: Duration = Duration::from_secs(120);

/// Asks until the answer is yes, for a change that nothing announces.
#[track_caller]
pub(crate) fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "it never came to hold");
        std::thread::yield_now();
    }
}

pub(crate) struct Machine(tempfile::TempDir);

impl Machine {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn with_host() -> (Self, Process) {
        let machine = Self::new();
        let host = machine.host(&[]);
        (machine, host)
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn socket(&self) -> PathBuf {
        self.path("waos/dev.sock")
    }

    pub(crate) fn start(&self, arguments: &[&str]) -> Process {
        let mut command = Command::new(env!("CARGO_BIN_EXE_seamwire-waos"));
        for variable in ["HOME", "XDG_RUNTIME_DIR", "XDG_DATA_HOME"] {
            command.env(variable, self.0.path());
        }
        command.args(arguments).current_dir(self.0.path());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(Box::new(child.stdout.take().unwrap()) as _);
        let stderr = BufReader::new(Box::new(child.stderr.take().unwrap()) as _);
        Process { child, stdout, stderr }
    }

    pub(crate) fn host(&self, flags: &[&str]) -> Process {
        let mut host = self.start(&[&["host"], flags].concat());
        host.notes("listening at");
        host
    }

    /// A command whose words have no spaces in them.
    pub(crate) fn ask(&self, line: &str) -> Ended {
        self.start(&line.split(' ').collect::<Vec<_>>()).end()
    }

    pub(crate) fn run(&self, id: &str, component: &[u8]) -> Process {
        let file = tempfile::NamedTempFile::new_in(self.0.path()).unwrap().keep().unwrap().1;
        fs::write(&file, component).unwrap();
        self.start(&["run", file.to_str().unwrap(), "--id", id])
    }
}

/// It is killed when this is dropped.
pub(crate) struct Process {
    child: Child,
    stdout: BufReader<Box<dyn Read>>,
    stderr: BufReader<Box<dyn Read>>,
}

impl Process {
    #[track_caller]
    pub(crate) fn prints(&mut self, expected: &str) {
        let mut line = String::new();
        if self.stdout.read_line(&mut line).unwrap() == 0 {
            panic!("it ended before `{expected}`: {:?}", self.end());
        }
        assert_eq!(line.trim_end(), expected);
    }

    /// Its next line on stderr.
    #[track_caller]
    pub(crate) fn notes(&mut self, words: &str) -> String {
        let mut line = String::new();
        self.stderr.read_line(&mut line).unwrap();
        assert!(line.contains(words), "wanted `{words}`, got `{line}`");
        line
    }

    pub(crate) fn signal(&mut self, signal: Signal) -> Ended {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        self.end()
    }

    pub(crate) fn end(&mut self) -> Ended {
        let [stdout, stderr] = [&mut self.stdout, &mut self.stderr]
            .map(|stream| std::io::read_to_string(stream).unwrap());
        Ended { status: self.child.wait().unwrap().code(), stdout, stderr }
    }

    fn about(&self, file: &str) -> PathBuf {
        format!("/proc/{}/{file}", self.child.id()).into()
    }

    /// The state of each thread on which a host runs a program: `R` if it computes, `S` if it waits.
    pub(crate) fn programs(&self) -> String {
        let threads = fs::read_dir(self.about("task")).unwrap().flatten();
        let stats =
            threads.filter_map(|thread| fs::read_to_string(thread.path().join("stat")).ok());
        stats.filter_map(|stat| stat.split_once("(program) ")?.1.chars().next()).collect()
    }

    /// `VmHWM` is the most memory that it has used, and `VmData` what it has allocated now.
    pub(crate) fn mebibytes(&self, measure: &str) -> usize {
        let status = fs::read_to_string(self.about("status")).unwrap();
        let kibibytes =
            status.split_whitespace().skip_while(|word| !word.starts_with(measure)).nth(1);
        kibibytes.unwrap().parse::<usize>().unwrap() >> 10
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop((self.child.kill(), self.child.wait()));
    }
}

#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ended {
    #[track_caller]
    pub(crate) fn success(&self) -> &str {
        self.is(0, "");
        &self.stdout
    }

    #[track_caller]
    pub(crate) fn is(&self, status: i32, saying: &str) {
        let is_so = self.status == Some(status) && self.stderr.contains(saying);
        assert!(is_so, "wanted {status} and `{saying}`, got {self:?}");
    }
}
