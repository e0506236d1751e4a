//! The calls of one connection that have had no reply. A reply finds its call by ID, never by order.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use seamwire_protocols::hyprune::Opaque;

use super::Layer;
use crate::contract::{limit, seconds};

/// What a call is for.
#[derive(PartialEq)]
pub(super) enum Purpose {
    Hello,
    Ping,
    /// A subscription or a snapshot.
    Follow,
    Claim(Vec<Opaque>),
    Show {
        lease: Opaque,
        layer: Layer,
    },
    Hide,
    Point(Opaque),
    /// It completes "Could not …".
    Change(&'static str),
    Exit,
}

impl Purpose {
    pub(super) fn as_asked_by_the_user(&self) -> Option<&'static str> {
        match self {
            Self::Point(_) => Some("direct the pointer"),
            Self::Change(what) => Some(what),
            Self::Exit => Some("return to the desktop"),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Calls {
    /// With when each counts as unanswered.
    pending: BTreeMap<String, (Purpose, Instant)>,
    /// Each is in `pending` too.
    pub(super) unsent: VecDeque<String>,
}

impl Calls {
    pub(super) fn add(&mut self, id: String, request: String, purpose: Purpose, now: Instant) {
        // Any call but these two may wait behind a change, which has its own time to commit.
        let is_prompt = matches!(purpose, Purpose::Hello | Purpose::Ping);
        let behind = if is_prompt { Duration::ZERO } else { seconds("commit_seconds") };
        self.pending.insert(id, (purpose, now + seconds("unanswered_seconds") + behind));
        self.unsent.push_back(request);
    }

    pub(super) fn answered(&mut self, id: &str) -> Option<Purpose> {
        self.pending.remove(id).map(|(purpose, _)| purpose)
    }

    pub(super) fn purposes(&self) -> impl Iterator<Item = &Purpose> {
        self.pending.values().map(|(purpose, _)| purpose)
    }

    pub(super) fn has(&self, purpose: &Purpose) -> bool {
        self.purposes().any(|each| each == purpose)
    }

    pub(super) fn first_deadline(&self) -> Option<Instant> {
        self.pending.values().map(|(_, deadline)| *deadline).min()
    }

    /// Half of `requests_in_flight` is kept for what must never be refused, such as hiding and leaving.
    pub(super) fn has_room_for_the_user(&self) -> bool {
        self.pending.len() < limit("requests_in_flight") / 2
    }
}
