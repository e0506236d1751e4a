//! `watch`

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use seamwire::session::Filter;
use seamwire::{CallError, ConnectionError, Json, Observed, Start, Subscription, Values};
use serde_json::Value;

use crate::output::{Failure, Outcome, failed, print_json};
use crate::server::{Server, ServerArgs, refuse_flags};

const EXAMPLES: &str = "\
Each event is one line of JSON. It ends with status 0 on Ctrl-C or when the server stops, and with 1 if events were lost.

Examples:
  seamwire watch --socket c.sock --classes counter.changed
  seamwire watch --socket c.sock --values --names counter.value";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Watch {
    /// Only these events
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    classes: Option<Vec<String>>,

    /// Of `state.changed` or of `--values`, only these exports
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    names: Option<Vec<String>>,

    /// Print the exports' values as they are, and then each new one, in place of events
    #[arg(long, conflicts_with_all = ["classes", "after"])]
    values: bool,

    /// Start after this cursor, and not from now. 0 is the start of the log
    #[arg(long, value_name = "CURSOR")]
    after: Option<u64>,

    /// Stop after this many events
    #[arg(long, value_name = "N")]
    count: Option<u64>,

    /// Stop after this long, such as `30s`
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    duration: Option<Duration>,

    /// For a JSON-RPC protocol with `opens_with`, a file that holds that method's parameters
    #[arg(long, value_name = "FILE")]
    hello: Option<PathBuf>,

    #[command(flatten)]
    server: ServerArgs,
}

impl Watch {
    pub(crate) fn run(self) -> Outcome {
        let outcome = self.server.with_server(async |server| {
            let watching =
                tokio::time::timeout(self.duration.unwrap_or(Duration::MAX), self.follow(server));
            watching.await.unwrap_or(Ok(()))
        });
        if matches!(outcome, Err(Failure::Interrupted)) { Ok(()) } else { outcome }
    }

    async fn follow(&self, server: &Server) -> Outcome {
        let count = self.count.unwrap_or(u64::MAX);
        match server {
            Server::Session(connection) => {
                refuse_flags(&[("--hello", self.hello.is_some())], "session")?;
                if self.values {
                    return print_values(connection.follow_all(self.names.iter().flatten()), count)
                        .await;
                }
                let filter = Filter { classes: self.classes.clone(), names: self.names.clone() };
                let events =
                    connection.subscribe(filter, self.after.map_or(Start::Now, Start::After));
                print_events(events.await.map_err(failed)?, count).await
            }
            Server::Messages(_) => Err(failed(
                "`wire messages` has no events; `seamwire call` prints a conversation's replies",
            )),
            Server::JsonRpc(server) => {
                refuse_flags(
                    &[
                        ("--names", self.names.is_some()),
                        ("--after", self.after.is_some()),
                        ("--values", self.values),
                    ],
                    "jsonrpc",
                )?;
                server.watch(self.classes.as_deref(), count, self.hello.as_deref()).await
            }
        }
    }
}

async fn print_events(mut events: Subscription, count: u64) -> Outcome {
    for _ in 0..count {
        match events.next().await {
            None | Some(Err(CallError::StreamLost(ConnectionError::Shutdown))) => break,
            Some(event) => print_json(&line(&event.map_err(failed)?))?,
        }
    }
    Ok(())
}

async fn print_values(mut values: Values, count: u64) -> Outcome {
    for _ in 0..count {
        match values.next().await {
            None | Some(Err(CallError::StreamLost(ConnectionError::Shutdown))) => break,
            Some(value) => {
                print_json(Json::new(&value.map_err(failed)?).map_err(failed)?.as_str())?
            }
        }
    }
    Ok(())
}

fn line(Observed { cursor, cut, class, name, payload, .. }: &Observed) -> String {
    let name =
        name.as_deref().map(|name| format!(r#","name":{}"#, Value::from(name))).unwrap_or_default();
    format!(
        r#"{{"cursor":"{cursor}","cut":"{cut}","class":{}{name},"payload":{payload}}}"#,
        Value::from(class.as_str())
    )
}
