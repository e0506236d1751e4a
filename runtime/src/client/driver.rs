//! tokio round the client: the one task that owns the socket, and connects again when it is lost.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};

use super::ConnectionError;
use super::machine::Machine;
use super::route::{Route, Token};
use crate::hosting::unless;
use crate::transport::pump::{Alarm, Pump, now};
use crate::wire::lines::Lines;
use crate::{lock, transport};

/// Longer than any program runs, and short enough to add to any `Instant`.
pub(super) const LONGEST: Duration = Duration::from_secs(1 << 32);
const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

/// The machine, as the handles and the driver share it.
pub(super) struct Shared(Mutex<(Machine, Option<Waker>)>);

impl Shared {
    pub(super) fn new(machine: Machine) -> Self {
        Self(Mutex::new((machine, None)))
    }

    pub(super) fn look<T>(&self, look: impl FnOnce(&mut Machine) -> T) -> T {
        look(&mut lock(&self.0).0)
    }

    /// For a change that may give the driver something to write.
    pub(super) fn change<T>(&self, change: impl FnOnce(&mut Machine) -> T) -> T {
        let mut guard = lock(&self.0);
        let (changed, driver) = (change(&mut guard.0), guard.1.take());
        drop(guard);
        driver.into_iter().for_each(Waker::wake);
        changed
    }

    fn wake_on_change(&self, cx: &Context<'_>) {
        lock(&self.0).1 = Some(cx.waker().clone());
    }
}

pub(super) struct Driver {
    pub(super) shared: Arc<Shared>,
    pub(super) route: Route,
    pub(super) token: Token,
}

/// Whatever ends the driver, a panic or its runtime's end included, no call is left waiting.
impl Drop for Driver {
    fn drop(&mut self) {
        self.shared.look(|machine| machine.end(ConnectionError::Closed));
    }
}

impl Driver {
    pub(super) async fn run(self) {
        let mut pause = Duration::ZERO;
        while self.wait(pause).await {
            if let Err(cause) = self.connect().await {
                tracing::debug!(%cause, "lost the connection");
                self.shared.look(|machine| machine.handle_disconnected(cause, now()));
            }
            let got_through = self.shared.look(Machine::take_progress);
            pause = if got_through {
                Duration::from_millis(1)
            } else {
                (2 * pause).clamp(FIRST_PAUSE, LONGEST_PAUSE)
            };
        }
    }

    /// Keeps deadlines running through a pause. False once the session is over.
    async fn wait(&self, pause: Duration) -> bool {
        let (until, mut alarm) = (now() + pause, Alarm::default());
        poll_fn(|cx| {
            loop {
                self.shared.wake_on_change(cx);
                let (goes_on, deadline) = self.shared.look(|machine| {
                    machine.handle_timeout(now());
                    (machine.needs_connection(), machine.poll_timeout(false))
                });
                if !goes_on || now() >= until {
                    return Poll::Ready(goes_on);
                }
                std::task::ready!(
                    alarm.poll(cx, deadline.map_or(until, |deadline| deadline.min(until)))
                );
            }
        })
        .await
    }

    async fn connect(&self) -> Result<(), ConnectionError> {
        let failed = |error| self.route.failed(error);
        match &self.route {
            Route::Socket(path) => {
                self.exchange(transport::connect(path).await.map_err(failed)?).await
            }
            Route::Streams(dial) => match unless(self.wait(LONGEST), dial()).await {
                Some(stream) => self.exchange(stream.map_err(failed)?).await,
                None => Ok(()),
            },
        }
    }

    /// `Ok` means that the machine has no more use for this connection.
    async fn exchange(&self, stream: impl AsyncRead + AsyncWrite) -> Result<(), ConnectionError> {
        let (stream, token) = (pin!(stream), self.token.read()?);
        self.shared.look(|machine| machine.handle_connected(token));
        let (mut pump, mut lines, mut alarm) =
            (Pump::new(stream), Lines::default(), Alarm::default());
        let mut can_write = true;
        poll_fn(|cx| {
            loop {
                let now = now();
                self.shared.wake_on_change(cx);
                self.shared.look(|machine| machine.handle_input(&mut lines, now));
                // After a failed write, what the server said before it closed is still worth reading.
                let flushed = can_write.then(|| {
                    pump.poll_flush(cx, now, |empty| {
                        self.shared.look(|machine| machine.poll_output(now, empty))
                    })
                });
                can_write &= !matches!(flushed, Some(Poll::Ready(Err(_))));
                let (is_done, deadline) = self.shared.look(|machine| {
                    machine.handle_timeout(now);
                    let is_flushed = matches!(flushed, Some(Poll::Ready(Ok(_))));
                    (
                        machine.needs_connection() || machine.ending().is_some(),
                        machine.poll_timeout(is_flushed),
                    )
                });
                if is_done {
                    return Poll::Ready(Ok(()));
                }
                match pump.poll_fill(cx, &mut lines).map_err(|error| self.route.failed(error))? {
                    Poll::Ready(0) => return Poll::Ready(Err(ConnectionError::Dropped)),
                    Poll::Ready(_) => {}
                    Poll::Pending => std::task::ready!(
                        deadline.map_or(Poll::Pending, |deadline| alarm.poll(cx, deadline))
                    ),
                }
            }
        })
        .await
    }
}
