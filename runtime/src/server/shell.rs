//! tokio round the server: one task for each connection.

use std::future::poll_fn;
use std::io;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::task::coop;

use super::connection::Connection;
use super::shared::{Platform, Shared};
use crate::Credentials;
use crate::transport::pump::{Alarm, Pump, now};

pub(super) struct Tokio;

impl Platform for Tokio {
    fn now(&self) -> Instant {
        now()
    }

    fn spawn(&self, task: Pin<Box<dyn Future<Output = ()> + Send>>) {
        tokio::spawn(task);
    }

    fn random(&self, bytes: &mut [u8]) -> io::Result<()> {
        getrandom::fill(bytes).map_err(|error| io::Error::other(error.to_string()))
    }
}

/// tokio ends a task's turn after so many reads, but one read can hold thousands of requests. This counts
/// each of them, so that a connection that floods does not keep the others waiting.
fn poll_charge(cx: &mut Context<'_>, requests: usize) -> Poll<()> {
    for _ in 0..requests {
        ready!(coop::poll_proceed(cx)).made_progress();
    }
    Poll::Ready(())
}

/// All the answers to one read go out in one write.
pub(super) async fn serve_stream(
    shared: Arc<Shared>,
    stream: impl AsyncRead + AsyncWrite,
    credentials: Option<Credentials>,
) -> io::Result<()> {
    let mut connection = Connection::new(shared, credentials, now());
    let stream = pin!(stream);
    let mut pump = Pump::new(stream);
    let mut alarm = Alarm::default();
    let mut at_end = false;
    poll_fn(|cx| {
        loop {
            let now = now();
            let wants_input = connection.advance(now, cx);
            // Read before the output is taken, so that nothing queued ahead of the close is lost.
            let is_over =
                connection.is_closed() || (at_end && wants_input && !connection.owes_answers());
            let wrote = pump.poll_flush(cx, now, |empty| connection.take_output(empty))?;
            if is_over && wrote.is_ready() {
                return Poll::Ready(Ok(()));
            }
            ready!(poll_charge(cx, connection.take_count_handled()));
            if wants_input
                && !at_end
                && let Poll::Ready(count) = pump.poll_fill(cx, connection.input())?
            {
                at_end = count == 0;
                continue;
            }
            let write_timeout = connection.write_timeout();
            let deadline = match pump.stalled_since() {
                Some(since) if now >= since + write_timeout => {
                    return Poll::Ready(Err(io::ErrorKind::TimedOut.into()));
                }
                Some(since) => since + write_timeout,
                None => connection.idle_deadline(),
            };
            let has_more_to_do = match wrote {
                Poll::Ready(wrote) => (wrote && !wants_input) || !connection.park(cx.waker()),
                Poll::Pending => false,
            };
            if !has_more_to_do && alarm.poll(cx, deadline).is_pending() {
                return Poll::Pending;
            }
        }
    })
    .await
}
