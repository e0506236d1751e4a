//! A session's record of its requests, which is what keeps any of them from running twice.
//!
//! IDs are admitted one after another. An ID below `next_id` has been admitted and never will be
//! again, whether or not its outcome is still here.

use std::collections::VecDeque;

use super::fingerprint::Fingerprint;
use super::limits::Limits;
use super::stamp::Stamp;
use crate::encoding::Body;
use crate::session::Fault;

/// What an entry is charged beside its result.
const ENTRY_BYTES: usize = 256;

/// `R` is whatever the caller keeps for a request that is still running.
pub(crate) struct Ledger<R> {
    next_id: u64,
    /// In order of ID.
    entries: VecDeque<Entry<R>>,
    /// In order of finishing, which is the order of eviction: a long operation's outcome is not the
    /// first to go just because its ID is old.
    finished: VecDeque<u64>,
    bytes: usize,
}

pub(crate) struct Entry<R> {
    pub(crate) id: u64,
    pub(crate) accepted: Stamp,
    pub(crate) progress: Progress<R>,
    fingerprint: Fingerprint,
}

pub(crate) enum Progress<R> {
    Running(R),
    Finished(Outcome),
}

pub(crate) struct Outcome {
    pub(crate) result: Result<Body, Box<Fault>>,
    pub(crate) stamp: Stamp,
}

impl Outcome {
    fn bytes(&self) -> usize {
        match &self.result {
            Ok(result) => result.bytes.len(),
            Err(fault) => {
                fault.detail.as_ref().map_or(0, String::len)
                    + fault.details.as_ref().map_or(0, |json| json.as_str().len())
            }
        }
    }
}

/// What the ledger makes of a request.
pub(crate) enum Verdict<'a, R> {
    /// It is next, and may be admitted.
    Fresh,
    /// It came before.
    Retry(&'a mut Entry<R>),
    /// Its ID came before with another request.
    Conflict,
    /// Its ID came before, and is no longer kept.
    Expired,
    /// It skips ahead of this ID.
    Gap(u64),
}

impl<R> Ledger<R> {
    pub(crate) fn new() -> Self {
        // A session that only watches makes one request.
        Self {
            next_id: 1,
            entries: VecDeque::with_capacity(1),
            finished: VecDeque::new(),
            bytes: 0,
        }
    }

    pub(crate) fn next_id(&self) -> u64 {
        self.next_id
    }

    pub(crate) fn earliest_retained(&self) -> u64 {
        self.entries.front().map_or(self.next_id, |entry| entry.id)
    }

    /// Nearly every search is for the newest entry or the oldest.
    #[inline]
    fn position(&self, id: u64) -> Option<usize> {
        match (self.entries.front()?.id, self.entries.back()?.id) {
            (_, newest) if newest == id => Some(self.entries.len() - 1),
            (oldest, _) if oldest == id => Some(0),
            _ => self.entries.binary_search_by_key(&id, |entry| entry.id).ok(),
        }
    }

    pub(crate) fn get(&mut self, id: u64) -> Option<&mut Entry<R>> {
        self.position(id).map(|at| &mut self.entries[at])
    }

    pub(crate) fn running(&self) -> impl Iterator<Item = (u64, &R)> {
        self.entries.iter().filter_map(|entry| match &entry.progress {
            Progress::Running(running) => Some((entry.id, running)),
            Progress::Finished(_) => None,
        })
    }

    pub(crate) fn judge(&mut self, id: u64, fingerprint: &Fingerprint) -> Verdict<'_, R> {
        if id >= self.next_id {
            return if id == self.next_id { Verdict::Fresh } else { Verdict::Gap(self.next_id) };
        }
        match self.get(id) {
            Some(entry) if entry.fingerprint.matches(fingerprint) => Verdict::Retry(entry),
            Some(_) => Verdict::Conflict,
            None => Verdict::Expired,
        }
    }

    pub(crate) fn running_mut(&mut self, id: u64) -> Option<&mut R> {
        match &mut self.get(id)?.progress {
            Progress::Running(running) => Some(running),
            Progress::Finished(_) => None,
        }
    }

    /// Uses up the next ID.
    #[inline]
    pub(crate) fn admit(&mut self, fingerprint: Fingerprint, accepted: Stamp, running: R) {
        self.entries.push_back(Entry {
            id: self.next_id,
            accepted,
            progress: Progress::Running(running),
            fingerprint,
        });
        self.next_id += 1;
        self.bytes += ENTRY_BYTES;
    }

    /// Records the outcome of a running request. `announce` sees it before anything can evict it.
    pub(crate) fn finish(
        &mut self,
        id: u64,
        outcome: Outcome,
        limits: &Limits,
        announce: impl FnOnce(&R, &Outcome),
    ) {
        let bytes = outcome.bytes();
        let Some(entry) = self.get(id) else { return };
        let Progress::Running(running) = &entry.progress else { return };
        announce(running, &outcome);
        entry.progress = Progress::Finished(outcome);
        self.bytes += bytes;
        self.finished.push_back(id);
        while self.entries.len() > limits.ledger_entries || self.bytes > limits.ledger_bytes {
            let Some(at) = self.finished.pop_front().and_then(|oldest| self.position(oldest))
            else {
                break;
            };
            if let Progress::Finished(outcome) = &self.entries[at].progress {
                self.bytes -= ENTRY_BYTES + outcome.bytes();
            }
            self.entries.drain(at..=at);
        }
    }
}
