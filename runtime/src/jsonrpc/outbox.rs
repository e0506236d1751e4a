//! What waits to be written to one connection.

use std::io::{self, ErrorKind};

use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::watch;
use tokio::time::timeout;

use super::profile::Profile;
use crate::hosting::unless;

pub(super) struct Outbox {
    profile: Profile,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    queued: Vec<u8>,
    /// Those, and what the writer has taken and not yet written.
    unsent: usize,
    /// It takes no more, and the stream is closed once the rest is written.
    is_closed: bool,
    has_overflowed: bool,
}

impl Outbox {
    pub(super) fn new(profile: Profile) -> Self {
        Self { profile, state: watch::Sender::default() }
    }

    /// It never waits. A peer that has let `unsent_bytes` gather loses its connection.
    pub(super) fn send(&self, message: &str) {
        self.state.send_if_modified(|state| {
            if state.is_closed {
                return false;
            }
            // One message always fits, whatever the two limits are.
            if state.unsent > 0 && state.unsent + message.len() > self.profile.unsent_bytes {
                *state = State { is_closed: true, has_overflowed: true, ..State::default() };
                return true;
            }
            let before = state.queued.len();
            self.profile.framing.write(message, &mut state.queued);
            state.unsent += state.queued.len() - before;
            before == 0
        });
    }

    pub(super) fn close(&self) {
        self.state.send_modify(|state| state.is_closed = true);
    }

    pub(super) fn is_closed(&self) -> bool {
        self.state.borrow().is_closed
    }

    async fn until(&self, holds: impl FnMut(&State) -> bool) {
        drop(self.state.subscribe().wait_for(holds).await);
    }

    pub(super) async fn closed(&self) {
        self.until(|state| state.is_closed).await;
    }

    /// Waits until it is at most half full, so that a peer that is only slow is slowed and not closed.
    pub(super) async fn room(&self) {
        self.until(|state| state.is_closed || state.unsent <= self.profile.unsent_bytes / 2).await;
    }

    /// Writes until the outbox is closed and empty, or the stream fails. Either way it is closed after.
    pub(super) async fn write_to(&self, stream: impl AsyncWrite + Unpin) -> io::Result<()> {
        let written = unless(self.until(|state| state.has_overflowed), self.write(stream)).await;
        self.close();
        written.unwrap_or_else(|| Err(io::Error::other("the peer left `unsent_bytes` unread")))
    }

    async fn write(&self, mut stream: impl AsyncWrite + Unpin) -> io::Result<()> {
        let late =
            |_| io::Error::new(ErrorKind::TimedOut, "the peer read nothing for `frame_seconds`");
        loop {
            self.until(|state| state.is_closed || !state.queued.is_empty()).await;
            let mut taken = Vec::new();
            self.state.send_modify(|state| taken = std::mem::take(&mut state.queued));
            if taken.is_empty() {
                return timeout(self.profile.frame_time, stream.shutdown()).await.map_err(late)?;
            }
            let mut rest = &taken[..];
            while !rest.is_empty() {
                let count =
                    timeout(self.profile.frame_time, stream.write(rest)).await.map_err(late)??;
                rest = rest.get(count..).filter(|_| count > 0).ok_or(ErrorKind::WriteZero)?;
                self.state.send_modify(|state| state.unsent = state.unsent.saturating_sub(count));
            }
            timeout(self.profile.frame_time, stream.flush()).await.map_err(late)??;
        }
    }
}
