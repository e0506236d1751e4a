//! The server's bookkeeping, as plain state machines: they are handed the time and do no I/O.

pub(crate) mod exports;
pub(crate) mod fingerprint;
pub(crate) mod ledger;
pub(crate) mod limits;
pub(crate) mod log;
pub(crate) mod snapshots;
pub(crate) mod stamp;
pub(crate) mod streams;

/// A set of grants. Each is a bit, numbered by its place in the server's list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Grants(pub(crate) u64);

impl Grants {
    pub(crate) fn covers(self, needed: Self) -> bool {
        needed.0 & !self.0 == 0
    }
}

/// Who is looking: a session, and what it may see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Viewer {
    pub(crate) session: u64,
    pub(crate) grants: Grants,
    /// What its peer's limits are counted under.
    pub(crate) account: u64,
    pub(crate) uid: Option<u32>,
}
