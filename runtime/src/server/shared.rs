//! What all the connections of one server share.

use std::collections::{BTreeMap, VecDeque};
use std::pin::Pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::link::Link;
use super::routes::Routes;
use super::screen::Screen;
use super::session::Session;
use crate::access::Policy;
use crate::session::{InstanceId, StreamReason, SysShutdownNotification};
use crate::state::Grants;
use crate::state::limits::Limits;
use crate::{Hub, lock, wire};

/// All that the server needs from the world beside bytes. A simulation brings its own.
pub(crate) trait Platform: Send + Sync {
    fn now(&self) -> Instant;
    fn spawn(&self, task: Pin<Box<dyn Future<Output = ()> + Send>>);
    fn random(&self, bytes: &mut [u8]) -> std::io::Result<()>;
}

pub(crate) struct Shared {
    pub(super) routes: Routes,
    pub(super) version: u32,
    pub(super) instance: InstanceId,
    /// `None` if the server has made no socket to put one beside.
    pub(super) token: Option<String>,
    /// What the launcher gave, which is what every session gets unless there is a policy.
    pub(super) grants: Grants,
    pub(super) policy: Option<Policy>,
    pub(super) takes_one_liners: bool,
    pub(super) limits: Limits,
    pub(super) limit_values: BTreeMap<&'static str, u64>,
    pub(super) export_digest: String,
    pub(super) hub: Hub,
    pub(super) screen: Option<Box<Screen>>,
    pub(super) platform: Arc<dyn Platform>,
    /// Locked to create, find or list a session, and never for a call.
    pub(super) sessions: Mutex<BTreeMap<String, Arc<Session>>>,
    pub(super) pool: Mutex<Pool>,
    pub(super) tally: Tally,
}

/// The open connections. Those that have not said hello cannot take a session's place. Each comes
/// with the account that it is counted under.
#[derive(Default)]
pub(super) struct Pool {
    /// Oldest first.
    pub(super) pending: VecDeque<(Link, u64)>,
    pub(super) greeted: Vec<(Link, u64)>,
}

#[derive(Default)]
pub(super) struct Tally {
    pub(super) admitted: AtomicU64,
    pub(super) replayed: AtomicU64,
    pub(super) rejected: AtomicU64,
    pub(super) panicked: AtomicU64,
}

pub(super) fn count(counter: &AtomicU64) {
    counter.fetch_add(1, Ordering::Relaxed);
}

/// What a server holds now, and what it has done since it started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Open connections, whether or not they have said hello.
    pub connections: usize,
    /// Sessions, with or without a connection.
    pub sessions: usize,
    /// Requests that used up an ID.
    pub admitted: u64,
    /// Retries that were answered without running again.
    pub replayed: u64,
    /// Lines that were refused without using up an ID.
    pub rejected: u64,
    /// Handlers that panicked.
    pub panicked: u64,
}

impl Shared {
    pub(super) fn counters(&self) -> Counters {
        let connections = {
            let pool = lock(&self.pool);
            pool.pending.len() + pool.greeted.len()
        };
        let Tally { admitted, replayed, rejected, panicked } = &self.tally;
        let [admitted, replayed, rejected, panicked] =
            [admitted, replayed, rejected, panicked].map(|each| each.load(Ordering::Relaxed));
        Counters {
            connections,
            sessions: lock(&self.sessions).len(),
            admitted,
            replayed,
            rejected,
            panicked,
        }
    }

    /// Closes the oldest connection that has not said hello, so that such ones cannot keep the last descriptors.
    /// The newest is spared: its hello may be on its way.
    pub(super) fn displace_a_stranger(&self) -> bool {
        let pending = &mut lock(&self.pool).pending;
        let oldest = (pending.len() > 1).then(|| pending.pop_front()).flatten();
        oldest.inspect(|(link, _)| link.close()).is_some()
    }

    pub(super) fn fits_a_line(&self, value: &[u8]) -> Result<(), String> {
        let (len, limit) = (value.len(), self.limits.line_bytes);
        if len + wire::ENVELOPE_BYTES <= limit {
            return Ok(());
        }
        Err(format!(
            "it takes {len} bytes, which with its envelope is over the {limit} of `line_bytes`"
        ))
    }

    /// Drops what has outlived its time: sessions, their streams, log records and snapshots.
    pub(crate) fn sweep(&self, now: Instant) {
        self.sweep_sessions(&mut lock(&self.sessions), now);
        self.hub.published().expire(&self.limits, now);
    }

    /// An ended session stays until its handlers are done, so that their number stays bounded.
    pub(super) fn sweep_sessions(
        &self,
        sessions: &mut BTreeMap<String, Arc<Session>>,
        now: Instant,
    ) {
        sessions.retain(|_, session| {
            let mut state = session.state();
            state.expire(&self.limits, now);
            let is_done = state.has_ended() && state.unfinished == 0;
            drop(state);
            if is_done {
                let mut published = self.hub.published();
                published.streams.forget(session.viewer.session);
                published.snapshots.forget(session.viewer.session);
            }
            !is_done
        });
    }

    /// Tells every client, closes every connection and cancels every operation.
    pub(super) fn shut_down(&self) {
        let Pool { pending, greeted } = std::mem::take(&mut *lock(&self.pool));
        for (link, _) in &greeted {
            link.send(|out| out.tell(&SysShutdownNotification));
        }
        pending.iter().chain(&greeted).for_each(|(link, _)| link.close());
        let sessions: Vec<_> = lock(&self.sessions).values().cloned().collect();
        for session in sessions {
            session.end(self, "instance.shutdown", StreamReason::ConnectionLost);
        }
    }

    pub(super) fn is_idle(&self) -> bool {
        lock(&self.sessions).values().all(|session| session.state().unfinished == 0)
    }

    /// Queued work points back at its session, so it has to be dropped by hand.
    pub(super) fn abandon_work(&self) {
        for session in std::mem::take(&mut *lock(&self.sessions)).into_values() {
            let queued = std::mem::take(&mut session.state().queue);
            drop(queued);
        }
    }
}
