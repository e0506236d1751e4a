//! `drive time`

use std::time::Duration;

use clap::Args;
use seamwire::Connection;
use seamwire_drive::client::ldp::{self, LdpClient, Mode, TimeAdvanceParams, TimeModeParams};
use serde_json::json;

use super::protocol::call;
use crate::output::{Failure, Outcome, failed, note, print_json};
use crate::server::ServerArgs;

#[derive(Args)]
#[command(
    after_help = "The time lease ends with the connection, so the app is back on the wall clock when this exits."
)]
pub(super) struct Time {
    /// Stop the clock, and step it by this much in all
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    advance: Option<Duration>,

    /// The step of each frame, up to 1s
    #[arg(long, value_name = "TIME", default_value = "16666667ns", value_parser = humantime::parse_duration, requires = "advance")]
    step: Duration,

    /// Then keep it stopped for this long, or until Ctrl-C. Other commands can still look
    #[arg(long, value_name = "TIME", num_args = 0..=1, default_missing_value = "100y", value_parser = humantime::parse_duration)]
    hold: Option<Duration>,
}

fn nanoseconds(step: Duration) -> Outcome<ldp::Duration> {
    ldp::Duration::new(step.as_nanos().try_into().unwrap_or(u64::MAX))
        .map_err(|_| Failure::Usage("`--step` must be from 1ns to 1s".to_owned()))
}

impl Time {
    pub(super) fn run(self, server: &ServerArgs) -> Outcome {
        nanoseconds(self.step)?;
        server.with_connection(async |connection| {
            if self.advance.is_some() || self.hold.is_some() {
                self.step_clock(connection).await?;
            }
            print_json(call(connection, "own.state", &json!({})).await?.as_str())?;
            let Some(hold) = self.hold else { return Ok(()) };
            note("drive: time is parked");
            tokio::time::timeout(hold, connection.ended())
                .await
                .map_or(Ok(()), |cause| Err(failed(cause)))
        })
    }

    async fn step_clock(&self, connection: &Connection) -> Outcome {
        let (ldp, mut left) = (connection.client::<LdpClient>(), self.advance.unwrap_or_default());
        ldp.time_mode(TimeModeParams { mode: Mode::Virtual }).await.map_err(failed)?;
        while !left.is_zero() {
            let step = left.min(self.step);
            ldp.time_advance(TimeAdvanceParams { duration_ns: nanoseconds(step)? })
                .await
                .map_err(failed)?;
            left -= step;
        }
        Ok(())
    }
}
