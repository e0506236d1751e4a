//! Trees that are held still while a client reads their pages.

use std::sync::Arc;
use std::time::Instant;

use seamwire::Call;
use seamwire::session::{ArtifactExpired, Fault, ResourceLimit};

use crate::engine::limits::seconds;
use crate::engine::observe::Tree;
use crate::engine::{Limits, Outcome};

/// The nodes of one dump.
#[derive(Clone)]
pub(super) struct Dumped {
    pub(super) frame: u64,
    pub(super) tree: Arc<Tree>,
    pub(super) nodes: Arc<[usize]>,
}

struct Held {
    handle: String,
    session: String,
    expires: Instant,
    /// Its last page was read, so it may give way to a new one before its time is up.
    is_read_through: bool,
    dumped: Dumped,
}

#[derive(Default)]
pub(in crate::engine) struct Snapshots {
    /// Oldest first.
    held: Vec<Held>,
    last_number: u64,
}

impl Snapshots {
    pub(super) fn hold(&mut self, call: &Call, dumped: Dumped, now: Instant) -> Outcome<String> {
        let (session, limits) = (call.session_id(), Limits::of(call));
        self.held.retain(|held| now < held.expires);
        while self.held.iter().filter(|held| held.session == session).count() >= limits.tree_handles
        {
            self.release(|held| held.session == session, "tree_handles")?;
        }
        while self.bytes() + dumped.tree.bytes > limits.tree_snapshot_bytes {
            self.release(|_| true, "tree_snapshot_bytes")?;
        }
        self.last_number += 1;
        let (handle, expires) = (
            format!("tree/{}", self.last_number),
            now + seconds(call.limit("tree_handle_seconds")),
        );
        self.held.push(Held {
            handle: handle.clone(),
            session: session.to_owned(),
            expires,
            is_read_through: false,
            dumped,
        });
        Ok(handle)
    }

    fn bytes(&self) -> usize {
        self.held.iter().map(|held| held.dumped.tree.bytes).sum()
    }

    fn release(&mut self, among: impl Fn(&Held) -> bool, limit: &str) -> Outcome {
        let oldest = self.held.iter().position(|held| held.is_read_through && among(held));
        let used_up = || {
            Fault::of(
                ResourceLimit,
                format!("`{limit}` is used up; finish an earlier dump, or wait"),
            )
        };
        self.held.remove(oldest.ok_or_else(used_up)?);
        Ok(())
    }

    pub(super) fn get(&mut self, call: &Call, handle: &str, now: Instant) -> Outcome<Dumped> {
        self.held.retain(|held| now < held.expires);
        let held = self
            .held
            .iter()
            .find(|held| held.handle == handle && held.session == call.session_id());
        let advice = "the snapshot is unknown or has expired; dump from the first page again";
        held.map(|held| held.dumped.clone()).ok_or_else(|| Fault::of(ArtifactExpired, advice))
    }

    pub(super) fn mark_read_through(&mut self, handle: &str) {
        self.held
            .iter_mut()
            .filter(|held| held.handle == handle)
            .for_each(|held| held.is_read_through = true);
    }
}
