//! A session: what outlives a connection.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use super::call::Signal;
use super::gate::Gate;
use super::link::Link;
use super::runner::Work;
use super::shared::Shared;
use crate::session::{Liveness, SessionId, StreamReason};
use crate::state::Viewer;
use crate::state::ledger::Ledger;
use crate::state::limits::Limits;
use crate::state::stamp::Stamp;
use crate::{Encoding, Identity, lock};

pub(crate) struct Session {
    pub(super) id: SessionId,
    pub(super) viewer: Viewer,
    /// As it was when the session was created.
    pub(super) identity: Identity,
    /// `None` for a one-liner's, which nobody is told of and which ends with its connection.
    pub(super) credential: Option<String>,
    /// Its ledger holds results in this.
    pub(super) encoding: Encoding,
    pub(super) gate: Gate,
    state: Mutex<State>,
}

pub(super) struct State {
    pub(super) generation: u64,
    pub(super) attachment: Attachment,
    pub(super) ledger: Ledger<Running>,
    /// Handlers that are admitted and not done.
    pub(super) unfinished: usize,
    /// Whether a handler has the turn. The turn is the session's, so order holds across a resume.
    pub(super) turn_taken: bool,
    /// What waits for the turn. `requests_in_flight` bounds it.
    pub(super) queue: VecDeque<Work>,
}

pub(super) enum Attachment {
    Attached(Link),
    Detached { since: Instant },
    Ended,
}

/// What the ledger keeps for a request that is not done.
#[derive(Default)]
pub(super) struct Running {
    /// Present if it is an operation.
    pub(super) signal: Option<Arc<Signal>>,
    /// Its receipt has been sent, so its end is told by `op.completed`.
    pub(super) accepted: bool,
    /// The connections whose retries await it.
    pub(super) waiters: Vec<Link>,
    /// The stamp that its outcome gets, if that is not to be the one at its end.
    pub(super) stamp: Option<Stamp>,
}

impl Session {
    pub(super) fn new(
        id: SessionId,
        viewer: Viewer,
        identity: Identity,
        credential: Option<String>,
        (link, encoding): (Link, Encoding),
    ) -> Self {
        let state = State {
            generation: 1,
            attachment: Attachment::Attached(link),
            ledger: Ledger::new(),
            unfinished: 0,
            turn_taken: false,
            queue: VecDeque::new(),
        };
        Self {
            id,
            viewer,
            identity,
            credential,
            encoding,
            gate: Gate::default(),
            state: Mutex::new(state),
        }
    }

    pub(super) fn is_one_liner(&self) -> bool {
        self.credential.is_none()
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Ends the session for good. False if it had ended already.
    pub(super) fn end(&self, shared: &Shared, reason: &'static str, streams: StreamReason) -> bool {
        let mut state = self.state();
        let had_ended = state.has_ended();
        let link = state.fence(Attachment::Ended, reason);
        drop(state);
        if let Some(link) = link {
            shared.hub.published().streams.handle_outlet_lost(&link, streams, false);
        }
        !had_ended
    }
}

impl State {
    pub(super) fn has_ended(&self) -> bool {
        matches!(self.attachment, Attachment::Ended)
    }

    pub(super) fn liveness(&self) -> Liveness {
        match self.attachment {
            Attachment::Attached(_) => Liveness::Attached,
            Attachment::Detached { .. } => Liveness::Detached,
            Attachment::Ended => Liveness::Expired,
        }
    }

    pub(super) fn recovery_ends(&self, limits: &Limits) -> Option<Instant> {
        match self.attachment {
            Attachment::Detached { since } => Some(since + limits.session_recovery),
            _ => None,
        }
    }

    pub(super) fn expire(&mut self, limits: &Limits, now: Instant) {
        if self.recovery_ends(limits).is_some_and(|end| now >= end) {
            self.attachment = Attachment::Ended;
        }
    }

    pub(super) fn cancel_operations(&mut self, reason: &'static str) {
        for signal in self.ledger.running().filter_map(|(_, running)| running.signal.as_ref()) {
            signal.cancel(reason);
        }
    }

    /// Cancels every operation, and returns the connection that the session had.
    pub(super) fn fence(&mut self, next: Attachment, reason: &'static str) -> Option<Link> {
        self.cancel_operations(reason);
        let Attachment::Attached(link) = std::mem::replace(&mut self.attachment, next) else {
            return None;
        };
        link.retire();
        Some(link)
    }
}
