//! One job's process, and the file that its output is kept in.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, geteuid, kill_process_group, setsid};
use seamwire::Credentials;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::process::{Child, Command};
use tokio::sync::{SetOnce, watch};

use crate::jobs::{Job, Output, State};

const PATH: &str = "/usr/local/bin:/usr/bin:/bin";
const PIECE_BYTES: usize = 64 << 10;
const GRACE: Duration = Duration::from_secs(5);
const LAST_WORDS: Duration = Duration::from_millis(100);

/// What a job's process and its clients share.
pub(crate) struct Record {
    /// The job, and how many bytes of output there are.
    pub(crate) progress: watch::Sender<(Job, u64)>,
    pub(crate) stop: SetOnce<()>,
    output: File,
}

impl Record {
    pub(crate) fn new(job: Job) -> io::Result<Self> {
        Ok(Self {
            progress: watch::Sender::new((job, 0)),
            stop: SetOnce::new(),
            output: tempfile::tempfile()?,
        })
    }

    pub(crate) fn job(&self) -> Job {
        self.progress.borrow().0.clone()
    }

    /// Frees the disk at once, though a slow reader may hold the record for long.
    pub(crate) fn discard_output(&self) {
        let _ = self.output.set_len(0);
    }

    /// A piece of the output between two offsets, and its length. It is text wherever it can be.
    pub(crate) fn piece(&self, from: u64, to: u64) -> io::Result<(Output, u64)> {
        let mut bytes = vec![0; (to - from).min(PIECE_BYTES as u64) as usize];
        self.output.read_exact_at(&mut bytes, from)?;
        Ok(match bytes.utf8_chunks().next() {
            // All that follows the text may be the start of a character that the piece's end has cut.
            Some(start)
                if !start.valid().is_empty()
                    && start.valid().len() + start.invalid().len() == bytes.len() =>
            {
                (Output::Text(start.valid().to_owned()), start.valid().len() as u64)
            }
            _ => (Output::Bytes(bytes.clone()), bytes.len() as u64),
        })
    }
}

/// Dropping it kills all that it has started, unless it has ended.
pub(crate) struct Process {
    child: Child,
    output: Receiver,
}

impl Process {
    /// It blocks until the program has been loaded.
    pub(crate) fn start(command: &[String], user: Credentials) -> io::Result<Self> {
        let ((reading, writing), mut process) = (io::pipe()?, Command::new(&command[0]));
        process.args(&command[1..]).env_clear().env("PATH", PATH).current_dir("/");
        // A session of its own keeps it from the daemon's terminal, and in its own process group.
        // SAFETY: `setsid` is one system call, which is safe between fork and exec. std has no stable way to ask for it.
        #[allow(unsafe_code)]
        unsafe {
            process.pre_exec(|| Ok(setsid().map(drop)?))
        };
        if geteuid().is_root() {
            process.uid(user.uid).gid(user.gid);
        }
        let output = Receiver::from_owned_fd(reading.into())?;
        Ok(Self {
            child: process
                .stdin(Stdio::null())
                .stdout(writing.try_clone()?)
                .stderr(writing)
                .spawn()?,
            output,
        })
    }

    /// Until the process has been waited for, its group's number cannot be another's.
    fn group(&self) -> Option<Pid> {
        Pid::from_raw(self.child.id()?.try_into().ok()?)
    }

    /// Keeps up to `most` bytes of its output, and stops it when asked to.
    pub(crate) async fn run(mut self, record: &Record, most: u64) -> State {
        let group = self.group();
        let stopping = async {
            record.stop.wait().await;
            for (signal, patience) in [(Signal::TERM, GRACE), (Signal::KILL, LAST_WORDS)] {
                let _ = group.map(|group| kill_process_group(group, signal));
                tokio::time::sleep(patience).await;
            }
        };
        let running = async {
            keep_output(&mut self.output, record, most).await;
            self.child.wait().await
        };
        let status = tokio::select! {
            status = running => status,
            // What has left the group can hold the pipe open for ever.
            () = stopping => self.child.wait().await,
        };
        // The group's number stays taken for as long as anything is left in it.
        let _ = group.map(|group| kill_process_group(group, Signal::KILL));
        let state = |status: std::process::ExitStatus| {
            status.code().map(State::Exited).or(status.signal().map(State::Signalled))
        };
        status.ok().and_then(state).unwrap_or(State::Exited(-1))
    }
}

async fn keep_output(pipe: &mut Receiver, record: &Record, most: u64) {
    let (mut piece, mut kept, mut has_room) = (vec![0; PIECE_BYTES], 0, true);
    while let Ok(count @ 1..) = pipe.read(&mut piece).await {
        has_room = has_room
            && kept + count as u64 <= most
            && record.output.write_all_at(&piece[..count], kept).is_ok();
        kept += if has_room { count as u64 } else { 0 };
        record.progress.send_modify(|(job, bytes)| (job.is_cut_short, *bytes) = (!has_room, kept));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.group().map(|group| kill_process_group(group, Signal::KILL));
    }
}
