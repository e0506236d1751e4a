//! Finding a running server, and holding a session with it for the length of one command.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use seamwire::session::SessionClient;
use seamwire::{Connection, ConnectionError, Connector, RunningServer, running_servers};
use seamwire_schema::Schema;
use tokio::signal::unix::{SignalKind, signal};

use crate::output::{Failure, Outcome, failed, note, print};
use crate::session_file;

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub(crate) struct ServerArgs {
    /// The server's socket
    #[arg(long, global = true, value_name = "PATH", conflicts_with = "protocol")]
    socket: Option<PathBuf>,

    /// Use the only running server of this protocol
    #[arg(long, global = true, value_name = "NAME")]
    protocol: Option<String>,

    /// The file that holds the token [default: <socket>.token]
    #[arg(long, global = true, value_name = "PATH")]
    token_file: Option<PathBuf>,

    /// Keep the session in this file, and resume it if the file exists
    #[arg(long, global = true, value_name = "PATH")]
    session_file: Option<PathBuf>,

    /// The schema of a server that cannot describe itself
    #[arg(long, global = true, value_name = "FILE")]
    schema: Option<PathBuf>,

    /// How long to wait for a method's answer [default: 30s], or in `drive` for a widget [default: 5s]
    #[arg(long, global = true, value_name = "TIME", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,

    #[arg(skip)]
    credit: Option<u32>,

    #[arg(skip)]
    start: Duration,
}

fn table(servers: &[RunningServer]) -> Vec<String> {
    let label = |server: &RunningServer| format!("{} {}", server.protocol, server.version);
    let width = servers.iter().map(|server| label(server).len()).max().unwrap_or(0);
    servers
        .iter()
        .map(|server| {
            format!("{:width$}  pid {:<7}  {}", label(server), server.pid, server.socket.display())
        })
        .collect()
}

pub(crate) fn list() -> Outcome {
    let servers = running_servers();
    if servers.is_empty() {
        note("no server is running");
    }
    table(&servers).iter().try_for_each(|line| print(line))
}

impl ServerArgs {
    /// For a command that gives `--timeout` a meaning of its own.
    pub(crate) fn take_timeout(&mut self) -> Option<Duration> {
        self.timeout.take()
    }

    /// Waits this long for a server that is not there yet.
    pub(crate) fn awaited_for(self, start: Duration) -> Self {
        Self { start, ..self }
    }

    async fn await_socket(&self) -> Outcome<PathBuf> {
        let (began, is_named) = (Instant::now(), self.socket.is_some() || self.protocol.is_some());
        while is_named
            && began.elapsed() < self.start
            && !self.socket().is_ok_and(|socket| socket.exists())
        {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        self.socket()
    }

    pub(crate) fn credit(self, records: u32) -> Self {
        Self { credit: Some(records), ..self }
    }

    fn socket(&self) -> Outcome<PathBuf> {
        if let Some(socket) = &self.socket {
            return Ok(socket.clone());
        }
        let all = running_servers();
        let candidates = |servers: &[RunningServer]| match servers {
            [] => "no server is running".to_owned(),
            _ => format!("these are running:\n  {}", table(servers).join("\n  ")),
        };
        let Some(protocol) = &self.protocol else {
            return Err(Failure::Usage(format!(
                "name a server with `--socket` or `--protocol`; {}",
                candidates(&all)
            )));
        };
        let matching: Vec<_> =
            all.iter().filter(|server| server.protocol == *protocol).cloned().collect();
        match &matching[..] {
            [only] => Ok(only.socket.clone()),
            [] => Err(failed(format!("no server speaks `{protocol}`; {}", candidates(&all)))),
            _ => Err(failed(format!(
                "several servers speak `{protocol}`, so pick one with `--socket`; {}",
                candidates(&matching)
            ))),
        }
    }

    async fn open(&self) -> Outcome<Connection> {
        let mut connector = Connector::new(self.await_socket().await?).name("seamwire");
        if let Some(timeout) = self.timeout {
            connector = connector.timeout(timeout);
        }
        if let Some(credit) = self.credit {
            connector = connector.credit(credit);
        }
        if let Some(path) = &self.token_file {
            connector = connector.token_file(path);
        }
        let Some(path) = &self.session_file else { return connector.open().await.map_err(failed) };
        if let Some(credentials) = session_file::load(path)? {
            return connector.keep_session().resume(credentials).open().await.map_err(|error| {
                match error {
                    ConnectionError::Refused(_) => {
                        failed(format!("{error}\nremove {} to start a new session", path.display()))
                    }
                    _ => failed(error),
                }
            });
        }
        let connection = connector.keep_session().open().await.map_err(failed)?;
        if let Err(failure) = connection
            .credentials()
            .map_or(Ok(()), |credentials| session_file::save(path, &credentials))
        {
            // Nobody could ever resume it.
            let _ = connection.client::<SessionClient>().session_close().await;
            return Err(failure);
        }
        Ok(connection)
    }

    /// Runs `command` in a session, which is closed afterwards, after a signal too.
    pub(crate) fn with_connection(
        &self,
        command: impl AsyncFnOnce(&Connection) -> Outcome,
    ) -> Outcome {
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
        runtime.block_on(async {
            let (mut interrupt, mut terminate) = (
                signal(SignalKind::interrupt()).map_err(failed)?,
                signal(SignalKind::terminate()).map_err(failed)?,
            );
            let mut opened = None;
            let outcome = tokio::select! {
                outcome = async { command(opened.insert(self.open().await?)).await } => outcome,
                _ = interrupt.recv() => Err(Failure::Interrupted),
                _ = terminate.recv() => Err(Failure::Interrupted),
            };
            if let Some(connection) = opened {
                connection.close().await;
            }
            outcome
        })
    }

    pub(crate) fn has_schema(&self) -> bool {
        self.schema.is_some()
    }

    /// The protocol and each of its extensions: from `--schema`, or else from the server itself.
    pub(crate) async fn schemas(&self, connection: &Connection) -> Outcome<Vec<Schema>> {
        if let Some(file) = &self.schema {
            return Ok(vec![seamwire_schema::compile(file)?]);
        }
        let described = connection.client::<SessionClient>().sys_describe().await;
        let described = described.map_err(|error| {
            failed(format!("the server cannot describe itself ({error}); give `--schema FILE`"))
        })?;
        let sources: Vec<_> =
            described.protocols.iter().map(|protocol| protocol.source.as_str()).collect();
        Ok(seamwire_schema::compile_described(&sources)?)
    }
}
