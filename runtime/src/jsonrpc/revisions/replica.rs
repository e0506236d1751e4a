//! The client's side. It does no I/O.

use super::{Delta, Diff, Snapshot};

/// A client's copy. It only ever holds a state that the server had.
#[derive(Clone, Debug)]
pub struct Replica<S> {
    held: Snapshot<S>,
    is_behind: bool,
}

/// What a [`Replica`] made of a delta.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "after a gap, a snapshot must be asked for"]
pub enum Received {
    /// The copy has changed.
    Applied,
    /// The copy has it already, or is waiting for a snapshot.
    Ignored,
    /// Something was missed. Ask for a snapshot, and give it to [`Replica::resynchronise`]. This comes once
    /// for each gap.
    Gap,
}

impl<S: Diff> Replica<S> {
    /// From the snapshot that a subscription starts with.
    pub fn new(snapshot: Snapshot<S>) -> Self {
        Self { held: snapshot, is_behind: false }
    }

    /// The copy.
    pub fn snapshot(&self) -> &Snapshot<S> {
        &self.held
    }

    /// Whether it is waiting for a snapshot.
    pub fn is_behind(&self) -> bool {
        self.is_behind
    }

    /// Applies a delta only if it starts from the copy's own revision.
    pub fn receive(&mut self, delta: Delta<S::Changes>) -> Received {
        if self.is_behind || delta.revision <= self.held.revision {
            return Received::Ignored;
        }
        if delta.base != self.held.revision {
            self.is_behind = true;
            return Received::Gap;
        }
        self.held.state.apply(delta.changes);
        self.held.revision = delta.revision;
        Received::Applied
    }

    /// Takes the snapshot that was asked for.
    pub fn resynchronise(&mut self, snapshot: Snapshot<S>) {
        *self = Self::new(snapshot);
    }
}
