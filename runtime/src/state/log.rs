//! The one bounded log that every stream reads.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use super::limits::Limits;
use super::stamp::Stamp;
use super::{Grants, Viewer};
use crate::Json;

const RECORD_BYTES: usize = 64;
const EVENT_BYTES: usize = 48;

pub(crate) struct Logged {
    pub(crate) class: &'static str,
    pub(crate) name: Option<String>,
    pub(crate) payload: Json,
    pub(crate) grants: Grants,
    pub(crate) audience: Audience,
}

/// Who may see an event, among those that have its grants.
#[derive(Clone, Copy)]
pub(crate) enum Audience {
    All,
    User(u32),
    Session(u64),
}

impl Logged {
    fn bytes(&self) -> usize {
        EVENT_BYTES + self.name.as_ref().map_or(0, String::len) + self.payload.as_str().len()
    }

    pub(crate) fn is_visible_to(&self, viewer: Viewer) -> bool {
        viewer.grants.covers(self.grants)
            && match self.audience {
                Audience::All => true,
                Audience::User(uid) => viewer.uid == Some(uid),
                Audience::Session(session) => viewer.session == session,
            }
    }
}

pub(crate) struct Record {
    pub(crate) cursor: u64,
    pub(crate) stamp: Stamp,
    pub(crate) events: Vec<Logged>,
    at: Instant,
}

/// What a record of these events is charged.
pub(crate) fn charge(events: &[Logged]) -> usize {
    RECORD_BYTES + events.iter().map(Logged::bytes).sum::<usize>()
}

/// Deals events into as few records as keep within `limit`.
pub(crate) fn into_records(events: Vec<Logged>, limit: usize) -> Vec<Vec<Logged>> {
    let (mut records, mut bytes) = (Vec::<Vec<Logged>>::new(), 0);
    for event in events {
        bytes += event.bytes();
        match records.last_mut() {
            Some(record) if RECORD_BYTES + bytes <= limit => record.push(event),
            _ => {
                bytes = event.bytes();
                records.push(vec![event]);
            }
        }
    }
    records
}

#[derive(Default)]
pub(crate) struct Log {
    records: VecDeque<Arc<Record>>,
    head: u64,
    bytes: usize,
}

impl Log {
    /// The newest cursor. Cursors count from 1.
    pub(crate) fn head(&self) -> u64 {
        self.head
    }

    /// The oldest cursor that is kept, or 0 if none is.
    pub(crate) fn floor(&self) -> u64 {
        self.records.front().map_or(0, |record| record.cursor)
    }

    /// The newest cursor that has been evicted, or 0 if none has.
    pub(crate) fn evicted(&self) -> u64 {
        self.head - self.records.len() as u64
    }

    pub(crate) fn get(&self, cursor: u64) -> Option<&Arc<Record>> {
        self.records.get(cursor.checked_sub(self.evicted() + 1)? as usize)
    }

    pub(crate) fn append(
        &mut self,
        events: Vec<Logged>,
        stamp: Stamp,
        now: Instant,
    ) -> Arc<Record> {
        self.head += 1;
        self.bytes += charge(&events);
        let record = Arc::new(Record { cursor: self.head, stamp, events, at: now });
        self.records.push_back(Arc::clone(&record));
        record
    }

    /// Removes the oldest record, if the log is past a limit.
    pub(crate) fn poll_eviction(&mut self, limits: &Limits, now: Instant) -> Option<Arc<Record>> {
        let is_due = self.records.len() > limits.stream_records
            || self.bytes > limits.stream_bytes
            || now >= self.records.front()?.at + limits.stream_retention;
        let record = is_due.then(|| self.records.pop_front())??;
        self.bytes -= charge(&record.events);
        Some(record)
    }
}
