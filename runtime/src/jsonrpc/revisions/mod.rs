//! State that clients keep a copy of: a snapshot, and then deltas from one revision to a later one.
//!
//! The schema declares the messages, in whatever shape it likes. These types decide what goes in them.

mod replica;
mod source;
#[cfg(test)]
mod tests;

pub use self::replica::{Received, Replica};
pub use self::source::{Revisioned, Subscription};

/// State that can say how it has changed.
pub trait Diff: Clone + PartialEq + Send + Sync + 'static {
    /// What a delta carries.
    type Changes;

    /// What turns `earlier` into this. The two are equal if a change has been undone since.
    fn changes_since(&self, earlier: &Self) -> Self::Changes;

    /// Makes those changes.
    fn apply(&mut self, changes: Self::Changes);
}

/// The state at one revision.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot<S> {
    /// It starts at 0, and each change adds one.
    pub revision: u64,
    /// All of it.
    pub state: S,
}

/// One or more changes, merged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delta<C> {
    /// The revision that it applies to.
    pub base: u64,
    /// The later one that it leads to.
    pub revision: u64,
    /// What differs.
    pub changes: C,
}
