//! The supervisor's side.

use std::ffi::OsString;
use std::io;
use std::os::fd::RawFd;
use std::os::unix::net;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use seamwire_protocols::hyprune::REGISTRY;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::{Child, Command};
use tokio::signal::unix::{SignalKind, signal};

use super::{CLIENT_ID, PROTOCOL, RENEW, SOCKET, TOKEN_FD, TOKEN_REFRESH};
use crate::{Outcome, note};

/// The first after the standard three. A POSIX shell can name only those up to 9.
const DESCRIPTOR: RawFd = 3;
/// From SIGTERM to SIGKILL.
const GRACE: Duration = Duration::from_secs(3);

pub(crate) struct Launch<'a> {
    /// The program, and then its arguments.
    pub(crate) command: &'a [OsString],
    pub(crate) socket: &'a Path,
    pub(crate) client: &'a str,
    /// Otherwise it gets one token, and then the end of the file.
    pub(crate) is_renewable: bool,
    /// All that it starts is then stopped with it, and it cannot read the terminal.
    pub(crate) has_own_group: bool,
}

impl Launch<'_> {
    /// `issue` makes each token.
    pub(crate) fn start(
        self,
        configure: impl FnOnce(&mut Command) -> &mut Command,
        issue: impl FnMut() -> io::Result<String> + Send + 'static,
    ) -> Outcome<Supervised> {
        let (program, arguments) = self.command.split_first().ok_or("give a command after `--`")?;
        let ((ours, theirs), mut command) = (net::UnixStream::pair()?, Command::new(program));
        command
            .args(arguments)
            .env(SOCKET, self.socket)
            .env(CLIENT_ID, self.client)
            .env(PROTOCOL, REGISTRY.version())
            .env(TOKEN_FD, DESCRIPTOR.to_string())
            .env_remove(TOKEN_REFRESH)
            .envs(self.is_renewable.then_some((TOKEN_REFRESH, "1")))
            .fd_mappings(vec![FdMapping { parent_fd: theirs.into(), child_fd: DESCRIPTOR }])?;
        if self.has_own_group {
            command.process_group(0);
        }
        let child = configure(&mut command)
            .spawn()
            .map_err(|error| format!("cannot start {}: {error}", program.display()))?;
        ours.set_nonblocking(true)?;
        let handing = hand_out(UnixStream::from_std(ours)?, self.is_renewable, issue);
        tokio::spawn(async {
            match handing.await {
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::InvalidData | io::ErrorKind::QuotaExceeded
                    ) =>
                {
                    note(&format!("the command gets no more tokens: {error}"))
                }
                _ => {}
            }
        });
        Ok(Supervised { group: pid(&child).filter(|_| self.has_own_group), child })
    }
}

async fn hand_out(
    stream: UnixStream,
    is_renewable: bool,
    mut issue: impl FnMut() -> io::Result<String>,
) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    if !is_renewable {
        return stream.write_all(format!("{}\n", issue()?).as_bytes()).await;
    }
    loop {
        let mut line = Vec::new();
        match (&mut stream).take(RENEW.len() as u64).read_until(b'\n', &mut line).await? {
            0 => return Ok(()),
            _ if line == RENEW.as_bytes() => {
                stream.write_all(format!("{}\n", issue()?).as_bytes()).await?
            }
            _ => {
                return Err(io::Error::new(
                    io::ErrorKind::InvalidData,
                    "it wrote something other than `renew` and a line break",
                ));
            }
        }
    }
}

/// A launched command. Dropping this kills it, along with its process group if it leads one.
pub(crate) struct Supervised {
    pub(crate) child: Child,
    group: Option<Pid>,
}

/// `None` once it has been waited for, when its number may be another's.
fn pid(child: &Child) -> Option<Pid> {
    Pid::from_raw(child.id()?.try_into().ok()?)
}

impl Supervised {
    fn signal(&self, signal: Signal) {
        let _ = match (self.group, pid(&self.child)) {
            (Some(group), _) => kill_process_group(group, signal),
            (None, Some(process)) => kill_process(process, signal),
            (None, None) => Ok(()),
        };
    }

    /// Asks it to end, and gives it a moment to clean up.
    pub(crate) async fn stop(mut self) -> Option<ExitStatus> {
        self.signal(Signal::TERM);
        tokio::time::timeout(GRACE, self.child.wait()).await.ok()?.ok()
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}

/// Catches SIGTERM, SIGHUP and Ctrl-C from now on, and completes at the first.
pub(crate) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = hangup.recv() => {}
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
