//! What a case's script has to work with: a daemon, a supervisor, a shell and perhaps its user.

use std::ffi::OsString;
use std::future::pending;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use seamwire_protocols::hyprune::Opaque;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::net::UnixListener;
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep, sleep_until};

use super::audit::Audit;
use super::line::{Arrival, Holds, Line};
use crate::conform::report::{Verdict, ensure};
use crate::conform::transcript::Transcript;
use crate::contract::{all_grants, own};
use crate::daemon::{Change, Daemon, Simulation, TOKEN_LIFETIME};
use crate::launch::{Launch, SHELL_ID, Supervised};
use crate::{Outcome, lock};

/// How long a shell has for what it must do. It covers the longest pause before a reconnect.
const PATIENCE: Duration = Duration::from_secs(12);
const USER_TIME: Duration = Duration::from_secs(60);
/// How long a shell is watched for what it must not do.
pub(super) const MOMENT: Duration = Duration::from_millis(500);
const LINE_BYTES: u64 = 4096;

/// What the supervisor's tokens are for.
pub(super) struct Issuer {
    daemon: Arc<Daemon>,
    pub(super) grants: Vec<String>,
}

pub(super) struct Stage {
    pub(super) transcript: Transcript,
    pub(super) holds: Holds,
    pub(super) issuer: Arc<Mutex<Issuer>>,
    /// The shell may close its connection, or end.
    pub(super) may_leave: bool,
    /// While this is set, each connection is closed at once, and the shell has so many attempts left.
    pub(super) attempts_left: Option<usize>,
    /// What a pass leaves untried.
    pub(super) caveat: Option<&'static str>,
    pub(super) line: Option<Line>,
    listener: Option<UnixListener>,
    audit: Audit,
    shell: Supervised,
    has_ended: bool,
    user: Option<PathBuf>,
    socket: PathBuf,
    _folder: tempfile::TempDir,
}

/// Each run of the daemon has outputs of its own, so that a replayed one shows.
fn new_daemon() -> Arc<Daemon> {
    let run = fastrand::u16(..);
    Daemon::new(["left", "right"].map(|side| own::<Opaque>(&format!("{side}-{run:04x}"))).into())
}

/// What a program prints goes into the transcript.
fn follow_output(child: &mut Child, mark: &'static str, transcript: &Transcript) {
    async fn follow(stream: impl AsyncRead + Unpin, mark: &str, transcript: Transcript) {
        let (mut stream, mut line) = (BufReader::new(stream), Vec::new());
        while (&mut stream)
            .take(LINE_BYTES)
            .read_until(b'\n', &mut line)
            .await
            .is_ok_and(|count| count > 0)
        {
            transcript.add(mark, &std::mem::take(&mut line));
        }
    }
    child.stdout.take().map(|stream| tokio::spawn(follow(stream, mark, transcript.clone())));
    child.stderr.take().map(|stream| tokio::spawn(follow(stream, mark, transcript.clone())));
}

fn piped(command: &mut Command) -> &mut Command {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped())
}

impl Stage {
    /// Nothing is accepted or issued until the script first waits, so it can still set the scene.
    pub(super) fn launch(command: &[OsString], user: Option<&Path>) -> Outcome<Self> {
        let (folder, transcript) = (tempfile::tempdir()?, Transcript::new());
        let socket = folder.path().join("control.sock");
        let listener = Some(
            UnixListener::bind(&socket)
                .map_err(|error| format!("cannot listen at {}: {error}", socket.display()))?,
        );
        let issuer = Arc::new(Mutex::new(Issuer { daemon: new_daemon(), grants: all_grants() }));
        let shared = Arc::clone(&issuer);
        let issue = move || {
            let issuer = lock(&shared);
            issuer.daemon.issue(own(SHELL_ID), issuer.grants.clone(), TOKEN_LIFETIME)
        };
        let launch = Launch {
            command,
            socket: &socket,
            client: SHELL_ID,
            is_renewable: true,
            has_own_group: true,
        };
        let mut shell = launch.start(piped, issue)?;
        follow_output(&mut shell.child, "shell:", &transcript);
        Ok(Self {
            transcript,
            holds: Holds::default(),
            issuer,
            may_leave: false,
            attempts_left: None,
            caveat: None,
            line: None,
            listener,
            audit: Audit::default(),
            shell,
            has_ended: false,
            user: user.map(Path::to_owned),
            socket,
            _folder: folder,
        })
    }

    pub(super) async fn close(self) {
        self.shell.stop().await;
    }

    pub(super) fn daemon(&self) -> Arc<Daemon> {
        Arc::clone(&lock(&self.issuer).daemon)
    }

    pub(super) fn line(&mut self) -> Verdict<&mut Line> {
        Ok(self.line.as_mut().ok_or("the shell is not connected")?)
    }

    /// How often the shell has sent `method` on this connection.
    pub(super) fn count(&self, method: &str) -> usize {
        self.line.as_ref().map_or(0, |line| line.sent(method).count())
    }

    /// Passes frames on until `end` completes, or until `holds` does, which gives `None`.
    async fn run<T>(
        &mut self,
        end: impl Future<Output = T>,
        holds: impl Fn(&Line) -> bool,
    ) -> Verdict<Option<T>> {
        let mut end = pin!(end);
        while !self.line.as_ref().is_some_and(&holds) {
            let arrival = async {
                let Some(line) = &mut self.line else { return pending().await };
                line.next().await
            };
            let caller = async {
                let Some(listener) = &self.listener else { return pending().await };
                listener.accept().await
            };
            tokio::select! {
                biased;
                ended = &mut end => return Ok(Some(ended)),
                arrival = arrival => self.take(arrival?).await?,
                caller = caller => {
                    self.transcript.note("the shell connects");
                    if let Some(left) = &mut self.attempts_left {
                        ensure(*left > 0, "the shell keeps connecting without backing off")?;
                        *left -= 1;
                        continue;
                    }
                    ensure(self.line.as_ref().is_none_or(|line| line.is_daemon_done || line.requests.is_empty()), "the shell made a second connection")?;
                    self.line = Some(Line::new(caller?.0, &self.daemon(), &self.transcript));
                }
                status = self.shell.child.wait(), if !self.has_ended => {
                    self.has_ended = true;
                    self.after_last_words(format!("the shell ended ({})", status?)).await?;
                }
            }
        }
        Ok(None)
    }

    async fn take(&mut self, arrival: Arrival) -> Verdict {
        let Some(line) = &mut self.line else { return Ok(()) };
        match arrival {
            Arrival::FromShell(Some(payload)) => return line.take_request(payload, &mut self.audit, &self.holds).await,
            Arrival::FromDaemon(Some(payload)) => return line.take_message(payload, &self.holds).await,
            Arrival::FromShell(None) if line.requests.is_empty() => self.transcript.note("the shell closes it unused"),
            Arrival::FromShell(None) => self.after_last_words("the shell closed its connection".to_owned()).await?,
            // A revoked shell is watched on a connection that is left open.
            Arrival::FromDaemon(None) if self.may_leave => {
line.is_daemon_done = true;
return Ok(());
}
            Arrival::FromDaemon(None) => return Err("the daemon closed the connection, as it does on a missing hello or a stalled frame".into()),
        }
        self.line = None;
        Ok(())
    }

    /// Fails, unless the shell may leave. What it printed as it went is likely to say why.
    async fn after_last_words(&self, what: String) -> Verdict {
        self.transcript.note(&what);
        if !self.may_leave {
            sleep(MOMENT / 5).await;
        }
        ensure(self.may_leave, what)
    }

    /// `duty` completes "the shell did not …".
    pub(super) async fn until(&mut self, duty: &str, holds: impl Fn(&Line) -> bool) -> Verdict {
        ensure(self.within(PATIENCE, holds).await?, format!("the shell did not {duty}"))
    }

    /// Whether `holds` comes true in that time.
    pub(super) async fn within(
        &mut self,
        time: Duration,
        holds: impl Fn(&Line) -> bool,
    ) -> Verdict<bool> {
        Ok(self.run(sleep_until(Instant::now() + time), holds).await?.is_none())
    }

    pub(super) async fn watch(&mut self, time: Duration) -> Verdict {
        self.within(time, |_| false).await.map(drop)
    }

    /// Changes the world, and waits until the daemon has sent the delta, if the shell is subscribed.
    pub(super) async fn change(
        &mut self,
        what: &str,
        edit: impl FnOnce(&mut Simulation) -> Change,
    ) -> Verdict {
        self.transcript.note(what);
        let revision = self.daemon().change(edit)?;
        if self.line.as_ref().is_none_or(|line| line.strict.state().is_none()) {
            return Ok(());
        }
        self.until("stay subscribed", |line| {
            line.strict.state().is_some_and(|(_, sent)| sent >= revision)
        })
        .await
    }

    /// Lets all that was held go on, in its order, and holds no more.
    pub(super) async fn release(&mut self) -> Verdict {
        self.holds = Holds::default();
        let line = self.line()?;
        let messages = std::mem::take(&mut line.held_messages);
        line.deliver(messages).await;
        self.release_requests().await
    }

    pub(super) async fn release_requests(&mut self) -> Verdict {
        self.holds.requests.clear();
        let line = self.line()?;
        for (_, payload) in std::mem::take(&mut line.held_requests) {
            line.forward(&payload).await;
        }
        Ok(())
    }

    /// As SIGKILL would: the connection closes with no word, and the socket's file stays.
    pub(super) fn kill_daemon(&mut self) {
        self.transcript.note("the daemon dies");
        (self.line, self.listener, self.holds) = (None, None, Holds::default());
        lock(&self.issuer).daemon = new_daemon();
    }

    pub(super) fn start_daemon(&mut self) -> Verdict {
        self.transcript.note("a new daemon starts");
        std::fs::remove_file(&self.socket)?;
        self.listener = Some(UnixListener::bind(&self.socket)?);
        Ok(())
    }

    /// Has the user do or see something, and says whether there is a user.
    pub(super) async fn user(&mut self, words: &[&str]) -> Verdict<bool> {
        let (Some(program), asked) = (&self.user, words.join(" ")) else { return Ok(false) };
        self.transcript.note(format!("the user: {asked}"));
        let started = piped(Command::new(program).args(words)).kill_on_drop(true).spawn();
        let mut child =
            started.map_err(|error| format!("cannot start {}: {error}", program.display()))?;
        follow_output(&mut child, "user:", &self.transcript);
        let ended = self.run(tokio::time::timeout(USER_TIME, child.wait()), |_| false).await?;
        if !matches!(ended, Some(Ok(Ok(status))) if status.success()) {
            sleep(MOMENT / 5).await;
            return Err(format!("the user could not `{asked}`").into());
        }
        Ok(true)
    }
}
