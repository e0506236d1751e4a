//! `drive watch`

use std::time::Duration;

use clap::Args;
use seamwire::session::{Filter, LoggedEvent};
use seamwire::{CallError, ConnectionError, Json, Observed, Start, Subscription};
use seamwire_drive::client::ldp::session::Stamp;

use crate::output::{Failure, Outcome, failed, note, print_json};
use crate::server::ServerArgs;

#[derive(Args)]
pub(super) struct Watch {
    /// Start after this cursor. 0 is the start of the log
    #[arg(long, value_name = "CURSOR")]
    after: Option<u64>,

    /// Start from now, as it also does without `--after`
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true", value_parser = clap::builder::BoolishValueParser::new())]
    snapshot: Option<bool>,

    /// Only these events
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    classes: Option<Vec<String>>,

    /// Of `state.changed`, only these exports
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    names: Option<Vec<String>>,

    /// How many records the app may send ahead, from 1 to 8
    #[arg(long, value_name = "N", default_value = "4")]
    credit: u32,

    /// Stop after this long
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = humantime::parse_duration)]
    duration: Duration,
}

impl Watch {
    pub(super) fn run(self, server: ServerArgs) -> Outcome {
        if self.after.is_some() && self.snapshot == Some(true) {
            return Err(Failure::Usage("give `--after` or `--snapshot`, not both".to_owned()));
        }
        let trimmed =
            |names: Vec<String>| names.iter().map(|name| name.trim().to_owned()).collect();
        let filter = Filter { classes: self.classes.map(trimmed), names: self.names.map(trimmed) };
        let outcome = server.credit(self.credit).with_connection(async |connection| {
            let events = connection
                .subscribe(filter, self.after.map_or(Start::Now, Start::After))
                .await
                .map_err(failed)?;
            events
                .stream_id()
                .into_iter()
                .for_each(|id| note(&format!("drive: watching as the stream {id}")));
            tokio::time::timeout(self.duration, print_events(events)).await.unwrap_or(Ok(()))
        });
        if matches!(outcome, Err(Failure::Interrupted)) { Ok(()) } else { outcome }
    }
}

async fn print_events(mut events: Subscription) -> Outcome {
    loop {
        match events.next().await {
            Some(Ok(Observed { cursor, stamp, ordinal, class, name, payload, .. })) => {
                let Stamp { cut, frame } = stamp.to().map_err(failed)?;
                let event =
                    Json::new(&LoggedEvent { ordinal, class, name, payload }).map_err(failed)?;
                print_json(&format!("cut={cut} frame={frame} cursor={cursor} {event}"))?;
            }
            // The original's command takes a stream's end for a success too.
            Some(Err(
                error @ CallError::StreamLost(
                    ConnectionError::FellBehind
                    | ConnectionError::Refused(_)
                    | ConnectionError::Closed,
                ),
            )) => {
                note(&format!("drive: {error}"));
                return Ok(());
            }
            None | Some(Err(CallError::StreamLost(ConnectionError::Shutdown))) => return Ok(()),
            Some(Err(error)) => return Err(failed(error)),
        }
    }
}
