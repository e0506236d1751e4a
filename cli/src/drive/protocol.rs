//! The verbs that are one method of LDP each, with the flags and outputs of the original's command.

use std::time::Duration;

use clap::Subcommand;
use seamwire::{Connection, Json};
use seamwire_drive::client::ldp::session::SessionClient;
use serde_json::{Value, json};

use crate::output::{Outcome, failed, note, print, print_json};

/// A command that takes longer is named on stderr, so that it can be asked after.
const PROMPT: Duration = Duration::from_secs(1);

#[derive(Subcommand)]
pub(super) enum Verb {
    /// Check that the app answers
    Ping,
    /// List the app's commands
    Commands,
    /// Run a command, and print its outcome
    Execute {
        /// Its ID, as `commands` lists it
        #[arg(long)]
        name: String,
        /// The version that you expect it to have
        #[arg(long, value_name = "N")]
        version: u64,
    },
    /// Report on an operation of the session in `--session-file`
    OpStatus {
        #[arg(long, value_name = "ID")]
        operation_id: String,
    },
    /// Cancel an operation of the session in `--session-file`
    OpCancel {
        #[arg(long, value_name = "ID")]
        operation_id: String,
    },
    /// Say who holds input and time
    OwnState,
    /// Describe this command's session
    SessionState,
    /// List the sessions
    SessionList {
        /// Start after this session
        #[arg(long, value_name = "ID", default_value = "", hide_default_value = true)]
        cursor: String,
        /// The size of the page
        #[arg(long, value_name = "N", default_value = "32")]
        limit: u32,
    },
    /// End a session for good
    SessionRevoke {
        #[arg(long, value_name = "ID")]
        session_id: String,
        /// `operator`, `policy` or `instance.shutdown`
        #[arg(long)]
        reason: String,
    },
    /// Report on a stream of the session in `--session-file`
    SubState {
        #[arg(long, value_name = "ID")]
        stream_id: String,
    },
    /// End a stream of the session in `--session-file`
    SubCancel {
        #[arg(long, value_name = "ID")]
        stream_id: String,
    },
}

impl Verb {
    pub(super) async fn run(self, connection: &Connection) -> Outcome {
        let (method, params) = match self {
            Self::Ping => {
                let pong = connection.client::<SessionClient>().sys_ping().await.map_err(failed)?;
                return print(&format!("ok cut={} frame={}", pong.cut, pong.frame));
            }
            Self::Execute { name, version } => {
                return execute(connection, json!({ "name": name, "version": version })).await;
            }
            Self::Commands => ("cmd.list", json!({})),
            Self::OpStatus { operation_id } => {
                ("op.status", json!({ "operation_id": operation_id }))
            }
            Self::OpCancel { operation_id } => {
                ("op.cancel", json!({ "operation_id": operation_id }))
            }
            Self::OwnState => ("own.state", json!({})),
            Self::SessionState => ("session.state", json!({})),
            Self::SessionList { cursor, limit } => {
                ("session.list", json!({ "cursor": cursor, "limit": limit }))
            }
            Self::SessionRevoke { session_id, reason } => {
                ("session.revoke", json!({ "session_id": session_id, "reason": reason }))
            }
            Self::SubState { stream_id } => ("sub.state", json!({ "stream_id": stream_id })),
            Self::SubCancel { stream_id } => ("sub.cancel", json!({ "stream_id": stream_id })),
        };
        print_json(call(connection, method, &params).await?.as_str())
    }
}

pub(super) async fn call(connection: &Connection, method: &str, params: &Value) -> Outcome<Json> {
    connection.call_json(method, &Json::new(params).map_err(failed)?).await.map_err(failed)
}

/// The connection sends the request again under the same ID if the socket is lost.
async fn execute(connection: &Connection, params: Value) -> Outcome {
    let mut running = connection.start_json("cmd.execute", &Json::new(&params).map_err(failed)?);
    if tokio::time::timeout(PROMPT, running.next()).await.is_err() {
        running
            .id()
            .into_iter()
            .for_each(|id| note(&format!("drive: waiting for the operation {id}")));
        running.next().await;
    }
    let (id, outcome) = (running.id(), running.outcome());
    let result = running.await;
    match outcome {
        Some(outcome) => print_json(outcome.as_str())?,
        // It ended while the socket was lost, so the answer was a replay.
        None if result.is_ok() => print_json(
            call(connection, "op.status", &json!({ "operation_id": id })).await?.as_str(),
        )?,
        None => {}
    }
    result.map(drop).map_err(failed)
}
