//! Subscriptions: each is a position in the log and a window of credit.
//!
//! Nothing is queued for a stream. Its connection pulls records when it has room, so a subscriber that
//! stalls costs no memory: it falls off the end of the log, and is told so.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::Viewer;
use super::log::{Log, Logged, Record};
use super::stamp::Stamp;
use crate::Event;
use crate::codec::canonical;
use crate::session::{
    Filter, LoggedEvent, StateChangedEvent, StreamReason, StreamState, StreamStatus,
    SubDataNotification,
};

/// The connection that a stream delivers to.
pub(crate) trait Outlet: PartialEq {
    /// Says that [`Streams::poll_delivery`] has something for it.
    fn wake(&self);
}

pub(crate) struct Stream<O> {
    number: u64,
    /// `None` once there is nothing more to tell it.
    outlet: Option<O>,
    pub(crate) sieve: Arc<Sieve>,
    pub(crate) credit: u32,
    /// The last cursor delivered.
    pub(crate) sent: u64,
    pub(crate) acked: u64,
    /// The last cursor delivered or skipped.
    scanned: u64,
    /// Credit counts these, so a skipped record uses none.
    unacked: VecDeque<u64>,
    reason: StreamReason,
}

pub(crate) enum Delivery {
    Data(Pending),
    Ended(StreamStatus),
}

/// A record for a stream. Copying its events out needs no lock.
pub(crate) struct Pending {
    number: u64,
    sieve: Arc<Sieve>,
    record: Arc<Record>,
}

impl Pending {
    pub(crate) fn stamp(&self) -> &Stamp {
        &self.record.stamp
    }

    pub(crate) fn to_notification(&self) -> SubDataNotification {
        let events = (0..).zip(&self.record.events).filter(|(_, event)| self.sieve.passes(event));
        let events = events.map(|(ordinal, event)| LoggedEvent {
            ordinal,
            class: event.class.to_owned(),
            name: event.name.clone(),
            payload: event.payload.clone(),
        });
        SubDataNotification {
            stream_id: stream_id(self.number),
            cursor: self.record.cursor,
            cut: self.record.stamp.cut,
            events: events.collect(),
        }
    }
}

fn stream_id(number: u64) -> String {
    format!("s{number}")
}

/// Which events a stream carries. The lists are sorted, since they are searched under the hub's lock.
pub(crate) struct Sieve {
    /// As the client gave it.
    pub(crate) filter: Filter,
    viewer: Viewer,
    classes: Vec<String>,
    names: Vec<String>,
}

impl Sieve {
    pub(crate) fn new(filter: Filter, viewer: Viewer) -> Self {
        let [classes, names] = [&filter.classes, &filter.names].map(|listed| {
            let mut sorted = listed.clone().unwrap_or_default();
            sorted.sort_unstable();
            sorted
        });
        Self { filter, viewer, classes, names }
    }

    fn passes(&self, event: &Logged) -> bool {
        let allows = |listed: &[String], name: &str| {
            listed.is_empty() || listed.binary_search_by(|each| each.as_str().cmp(name)).is_ok()
        };
        event.is_visible_to(self.viewer)
            && allows(&self.classes, event.class)
            && (event.class != StateChangedEvent::NAME
                || allows(&self.names, event.name.as_deref().unwrap_or("")))
    }
}

impl<O: Outlet> Stream<O> {
    pub(crate) fn status(&self) -> StreamStatus {
        let state = match self.reason {
            StreamReason::None => StreamState::Live,
            StreamReason::RetentionExhausted => StreamState::Expired,
            _ => StreamState::Cancelled,
        };
        StreamStatus { stream_id: stream_id(self.number), state, reason: self.reason }
    }

    fn is_live(&self) -> bool {
        self.reason == StreamReason::None
    }

    fn has_credit(&self) -> bool {
        self.unacked.len() < self.credit as usize
    }

    fn wants(&self, record: &Record) -> bool {
        record.events.iter().any(|event| self.sieve.passes(event))
    }

    fn wake(&self) {
        self.outlet.iter().for_each(O::wake);
    }

    /// Only the first reason counts.
    pub(crate) fn end(&mut self, reason: StreamReason) {
        if self.is_live() {
            self.reason = reason;
            self.wake();
        }
    }

    fn poll(&mut self, log: &Log) -> Option<Delivery> {
        if !self.is_live() {
            self.outlet = None;
            return Some(Delivery::Ended(self.status()));
        }
        while self.has_credit() {
            let record = log.get(self.scanned + 1)?;
            self.scanned = record.cursor;
            if self.wants(record) {
                self.sent = record.cursor;
                self.unacked.push_back(record.cursor);
                let (sieve, record) = (Arc::clone(&self.sieve), Arc::clone(record));
                return Some(Delivery::Data(Pending { number: self.number, sieve, record }));
            }
        }
        None
    }
}

pub(crate) struct Streams<O> {
    all: BTreeMap<u64, Stream<O>>,
    last_number: u64,
}

impl<O> Default for Streams<O> {
    fn default() -> Self {
        Self { all: BTreeMap::new(), last_number: 0 }
    }
}

impl<O: Outlet> Streams<O> {
    /// Opens a stream, unless its peer has `limit` in use. As many ended ones are kept for `sub.state`.
    pub(crate) fn open(
        &mut self,
        sieve: Sieve,
        outlet: O,
        credit: u32,
        after: u64,
        limit: usize,
    ) -> Option<&mut Stream<O>> {
        let account = sieve.viewer.account;
        let own = self.all.values().filter(|stream| stream.sieve.viewer.account == account);
        let (kept, in_use) =
            (own.clone().count(), own.filter(|stream| stream.outlet.is_some()).count());
        if in_use >= limit {
            return None;
        }
        let scanned = self.skips_to(&sieve, after);
        let mut surplus = (kept - in_use).saturating_sub(limit);
        self.all.retain(|_, stream| {
            let may_go = stream.outlet.is_none() && stream.sieve.viewer.account == account;
            !may_go || surplus.checked_sub(1).map(|left| surplus = left).is_none()
        });
        self.last_number += 1;
        let stream = Stream {
            number: self.last_number,
            outlet: Some(outlet),
            sieve: Arc::new(sieve),
            credit,
            sent: after,
            acked: after,
            scanned,
            unacked: VecDeque::new(),
            reason: StreamReason::None,
        };
        stream.wake();
        Some(self.all.entry(self.last_number).or_insert(stream))
    }

    /// How far past `after` the session's earlier streams have found nothing for this filter. So a quiet
    /// watch can carry on after a lost connection, even though its last record left the log long ago.
    pub(crate) fn skips_to(&self, sieve: &Sieve, after: u64) -> u64 {
        let is_alike = |stream: &&Stream<O>| {
            stream.sieve.viewer == sieve.viewer && stream.sieve.filter == sieve.filter
        };
        let clear_to = |stream: &Stream<O>| {
            let next_sent = stream.unacked.iter().find(|&&cursor| cursor > after);
            next_sent.map_or(stream.scanned, |cursor| cursor - 1)
        };
        let covering = self.all.values().filter(is_alike).filter(|stream| stream.acked <= after);
        covering.map(clear_to).fold(after, u64::max)
    }

    /// The stream of this ID, if it is that session's.
    pub(crate) fn owned(&mut self, session: u64, id: &str) -> Option<&mut Stream<O>> {
        self.all
            .get_mut(&canonical(id.strip_prefix('s')?)?)
            .filter(|stream| stream.sieve.viewer.session == session)
    }

    pub(crate) fn handle_ack(&mut self, session: u64, id: &str, position: u64) {
        if let Some(stream) = self
            .owned(session, id)
            .filter(|stream| (stream.acked..=stream.sent).contains(&position))
        {
            stream.acked = position;
            stream.unacked.retain(|&cursor| cursor > position);
            stream.wake();
        }
    }

    pub(crate) fn handle_appended(&mut self, record: &Record) {
        for stream in self.all.values_mut().filter(|stream| stream.is_live()) {
            match stream.wants(record) {
                true if stream.has_credit() => stream.wake(),
                false if stream.scanned + 1 == record.cursor => stream.scanned = record.cursor,
                _ => {}
            }
        }
    }

    /// Only a record that a stream would have been sent is a loss to it.
    pub(crate) fn handle_evicted(&mut self, record: &Record) {
        for stream in self
            .all
            .values_mut()
            .filter(|stream| stream.is_live() && stream.scanned < record.cursor)
        {
            if stream.wants(record) {
                stream.end(StreamReason::RetentionExhausted);
            } else {
                stream.scanned = record.cursor;
            }
        }
    }

    /// Ends the streams of one connection. One that has closed cannot be told.
    pub(crate) fn handle_outlet_lost(&mut self, outlet: &O, reason: StreamReason, closed: bool) {
        for stream in self.all.values_mut().filter(|stream| stream.outlet.as_ref() == Some(outlet))
        {
            stream.end(reason);
            stream.outlet.take_if(|_| closed);
        }
    }

    /// Forgets what is left of a session that is gone.
    pub(crate) fn forget(&mut self, session: u64) {
        self.all
            .retain(|_, stream| stream.sieve.viewer.session != session || stream.outlet.is_some());
    }

    /// At most one delivery for each stream of `outlet`, so that none starves another.
    pub(crate) fn poll_delivery(&mut self, outlet: &O, log: &Log) -> Vec<Delivery> {
        let own = self.all.values_mut().filter(|stream| stream.outlet.as_ref() == Some(outlet));
        own.filter_map(|stream| stream.poll(log)).collect()
    }
}
