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
    /// Bytes since the start. The difference is what is queued, and what the writer has taken and not written.
    accepted: u64,
    written: u64,
    /// It takes no more, and the stream is closed once the rest is written.
    is_closed: bool,
    /// This side chose to close, or had to. A peer that has merely stopped reading is still served.
    is_dismissed: bool,
    has_overflowed: bool,
    has_ended: bool,
}

impl State {
    fn unsent(&self) -> usize {
        (self.accepted - self.written) as usize
    }

    /// Whether it is at most half full, so that a peer that is only slow is slowed and not closed.
    fn has_room(&self, profile: &Profile) -> bool {
        self.is_closed || self.unsent() <= profile.unsent_bytes / 2
    }

    /// Says whether the writer must be woken.
    fn push(&mut self, message: &str, profile: &Profile) -> bool {
        let before = self.queued.len();
        profile.framing.write(message, &mut self.queued);
        self.accepted += (self.queued.len() - before) as u64;
        before == 0
    }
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
            if state.unsent() > 0 && state.unsent() + message.len() > self.profile.unsent_bytes {
                (state.is_closed, state.is_dismissed, state.has_overflowed) = (true, true, true);
                state.queued = Vec::new();
                return true;
            }
            state.push(message, &self.profile)
        });
    }

    /// Gives a mark for [`written`](Self::written), unless it is closed.
    pub(super) async fn send_when_room(&self, message: &str) -> Option<u64> {
        loop {
            let mut mark = None;
            self.state.send_if_modified(|state| {
                if state.is_closed || !state.has_room(&self.profile) {
                    return false;
                }
                let wakes = state.push(message, &self.profile);
                mark = Some(state.accepted);
                wakes
            });
            if mark.is_some() || self.state.borrow().is_closed {
                return mark;
            }
            self.room().await;
        }
    }

    /// Waits until the stream has taken all up to `mark`, or never will, and says which.
    pub(super) async fn written(&self, mark: u64) -> bool {
        self.until(|state| state.written >= mark || state.has_ended).await;
        self.state.borrow().written >= mark
    }

    pub(super) fn close(&self) {
        self.state.send_modify(|state| (state.is_closed, state.is_dismissed) = (true, true));
    }

    pub(super) fn is_dismissed(&self) -> bool {
        self.state.borrow().is_dismissed
    }

    async fn until(&self, holds: impl FnMut(&State) -> bool) {
        drop(self.state.subscribe().wait_for(holds).await);
    }

    pub(super) async fn dismissed(&self) {
        self.until(|state| state.is_dismissed).await;
    }

    pub(super) async fn room(&self) {
        self.until(|state| state.has_room(&self.profile)).await;
    }

    /// Writes until the outbox is closed and empty, or the stream fails. Either way it is closed after.
    pub(super) async fn write_to(&self, stream: impl AsyncWrite + Unpin) -> io::Result<()> {
        let written = unless(self.until(|state| state.has_overflowed), self.write(stream)).await;
        let written =
            written.unwrap_or_else(|| Err(io::Error::other("the peer left `unsent_bytes` unread")));
        let has_left = written.as_ref().is_err_and(|error| error.kind() == ErrorKind::BrokenPipe);
        self.state.send_modify(|state| {
            (state.is_closed, state.has_ended, state.queued) = (true, true, Vec::new());
            state.is_dismissed |= !has_left;
        });
        written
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
                self.state.send_modify(|state| state.written += count as u64);
            }
            timeout(self.profile.frame_time, stream.flush()).await.map_err(late)??;
        }
    }
}
