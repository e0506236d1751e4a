//! Finding a running server, and holding a connection to it for the length of one command.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use seamwire::jsonrpc::describe;
use seamwire::session::SessionClient;
use seamwire::{
    Connection, ConnectionError, Connector, RunningServer, running_servers, stop_signal,
};
use seamwire_schema::Schema;
use seamwire_schema::model::WireKind;

use crate::jsonrpc::JsonRpc;
use crate::messages::Messages;
use crate::output::{Failure, Outcome, failed, note, print};
use crate::session_file;

const TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) enum Server {
    Session(Connection),
    JsonRpc(Box<JsonRpc>),
    Messages(Box<Messages>),
}

/// Each flag comes with whether it was given.
pub(crate) fn refuse_flags(flags: &[(&str, bool)], wire: &str) -> Outcome {
    match flags.iter().find(|(_, is_given)| *is_given) {
        Some((flag, _)) => Err(Failure::Usage(format!(
            "`{flag}` means nothing on this server's `wire {wire}`; leave it out"
        ))),
        None => Ok(()),
    }
}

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

/// A flag with its path made absolute, or nothing.
pub(crate) fn path_flag(flag: &str, path: Option<&Path>) -> Outcome<Vec<String>> {
    let Some(path) = path else { return Ok(Vec::new()) };
    let absolute = match path.to_str() {
        Some(embedded) if embedded.starts_with("seamwire:") => path.to_owned(),
        _ => std::path::absolute(path).map_err(failed)?,
    };
    let text = absolute
        .to_str()
        .ok_or_else(|| failed(format!("the path of `{flag}` is not UTF-8; use another")))?;
    Ok(vec![flag.to_owned(), text.to_owned()])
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

    pub(crate) async fn open(&self) -> Outcome<Server> {
        let (socket, timeout) = (self.await_socket().await?, self.timeout.unwrap_or(TIMEOUT));
        let (schema, grants) =
            match self.schema.as_ref().map(seamwire_schema::compile).transpose()? {
                Some(schema) => (schema, None),
                None if self.has_token(&socket) || !socket.exists() => {
                    return self.open_session(socket).await;
                }
                None => match tokio::time::timeout(timeout, describe(&socket)).await {
                    Ok(Ok(it)) => (
                        seamwire_schema::compile_text("rpc.describe", &it.source)?,
                        Some(it.grants),
                    ),
                    Ok(Err(error)) if error.kind() != ErrorKind::Unsupported => {
                        return Err(failed(error));
                    }
                    _ => return self.open_without_token(socket).await,
                },
            };
        let wire = schema.wire.kind();
        if wire == WireKind::Session {
            return self.open_session(socket).await;
        }
        let flags = [
            ("--token-file", self.token_file.is_some()),
            ("--session-file", self.session_file.is_some()),
        ];
        refuse_flags(&flags, wire.name())?;
        Ok(match wire {
            WireKind::Messages => Server::Messages(Box::new(Messages::new(socket, schema)?)),
            _ => {
                Server::JsonRpc(Box::new(JsonRpc::connect(&socket, schema, grants, timeout).await?))
            }
        })
    }

    /// Only `wire session` can have one.
    fn has_token(&self, socket: &Path) -> bool {
        self.token_file.is_some()
            || self.session_file.is_some()
            || socket.with_added_extension("token").exists()
    }

    /// A server with a policy needs none. Any other that gets here speaks something else.
    async fn open_without_token(&self, socket: PathBuf) -> Outcome<Server> {
        let advice = format!(
            "{} has no token beside it, and does not describe itself; for a server on another wire than `session`, give `--schema FILE`",
            socket.display()
        );
        self.open_session(socket).await.map_err(|failure| match failure {
            Failure::Failed(cause)
                if !cause.starts_with("auth.") && !cause.starts_with("capacity.") =>
            {
                failed(format!("{cause}\n{advice}"))
            }
            failure => failure,
        })
    }

    async fn open_session(&self, socket: PathBuf) -> Outcome<Server> {
        self.session(socket).await.map(Server::Session)
    }

    async fn session(&self, socket: PathBuf) -> Outcome<Connection> {
        let mut connector = Connector::new(socket).name("seamwire");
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

    /// For a command that needs `wire session`.
    pub(crate) fn with_connection(
        &self,
        command: impl AsyncFnOnce(&Connection) -> Outcome,
    ) -> Outcome {
        self.with_server(async |server| match server {
            Server::Session(connection) => command(connection).await,
            _ => Err(failed(
                "this server is not on `wire session`; use `seamwire describe` or `call`",
            )),
        })
    }

    /// Runs `command` on a connection. Its session is closed afterwards, after a signal too.
    pub(crate) fn with_server(&self, command: impl AsyncFnOnce(&Server) -> Outcome) -> Outcome {
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
        runtime.block_on(async {
            let stop = stop_signal().map_err(failed)?;
            let mut opened = None;
            let outcome = tokio::select! {
                outcome = async { command(opened.insert(self.open().await?)).await } => outcome,
                () = stop => Err(Failure::Interrupted),
            };
            if let Some(Server::Session(connection)) = opened {
                connection.close().await;
            }
            outcome
        })
    }

    pub(crate) fn protocol(&self) -> Option<&str> {
        self.protocol.as_deref()
    }

    /// The same choice of a server, for a command that starts in another folder.
    pub(crate) fn as_flags(&self) -> Outcome<Vec<String>> {
        if self.socket.is_none() && self.protocol.is_none() {
            return Err(Failure::Usage("name a server with `--socket` or `--protocol`".to_owned()));
        }
        let mut flags = Vec::from_iter(
            self.protocol.iter().flat_map(|name| ["--protocol".to_owned(), name.clone()]),
        );
        let paths = [
            ("--socket", &self.socket),
            ("--token-file", &self.token_file),
            ("--session-file", &self.session_file),
            ("--schema", &self.schema),
        ];
        for (flag, path) in paths {
            flags.extend(path_flag(flag, path.as_deref())?);
        }
        let timeout = self.timeout.map(|timeout| humantime::format_duration(timeout).to_string());
        flags.extend(timeout.into_iter().flat_map(|timeout| ["--timeout".to_owned(), timeout]));
        Ok(flags)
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
