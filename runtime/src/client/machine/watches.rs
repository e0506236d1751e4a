//! Subscriptions that outlast their streams.
//!
//! A stream ends with its connection. A watch remembers the last cursor that it was sent, and opens a
//! new stream from there, so its reader sees one sequence or else an error.

use std::collections::VecDeque;
use std::task::{Poll, Waker};

use super::requests::{Key, Outcome, Sink, Style};
use super::{Machine, Phase, decode, decode_body, own};
use crate::session::*;
use crate::state::stamp;
use crate::wire::write::built_in;
use crate::{CallError, ConnectionError, Json};

/// Records that may wait to be taken. A server that keeps to its credit stays far below it.
const RECORDS: usize = 4096;
/// The credit that a watch asks for, if the server allows as much.
const CREDIT: u64 = 8;

/// One `sub.data`.
pub(crate) struct Record {
    pub(crate) data: SubDataNotification,
    /// The cut, and what the protocol adds to it.
    pub(crate) stamp: Json,
}

impl Record {
    pub(super) fn parse(params: &str) -> Result<Self, ConnectionError> {
        let data: SubDataNotification = decode(params)?;
        let is_added = |name: &str| !matches!(name, "stream_id" | "cursor" | "cut" | "events");
        let mut stamp = built_in(&Stamp { cut: data.cut });
        stamp::append_fields(&mut stamp, 1, &stamp::members(params, is_added));
        Ok(Self { data, stamp: Json::from_bytes(stamp).unwrap_or_default() })
    }
}

pub(super) struct Watch {
    filter: Filter,
    /// The last cursor received. `None` before the first answer, when starting from now.
    cursor: Option<u64>,
    stream: Stream,
    /// Set by the server's first answer.
    start: Option<Option<Snapshot>>,
    records: VecDeque<Record>,
    failure: Option<CallError>,
    waker: Option<Waker>,
}

#[derive(PartialEq)]
enum Stream {
    None,
    Opening,
    Open(String),
}

impl Watch {
    fn wake(&mut self) {
        self.waker.take().into_iter().for_each(Waker::wake);
    }

    fn reads(&self, stream_id: &str) -> bool {
        matches!(&self.stream, Stream::Open(id) if id == stream_id)
    }
}

impl Machine {
    pub(crate) fn watch(&mut self, filter: Filter, after: Option<u64>) -> Key {
        let key = self.next_key();
        let failure = self.ending().cloned().map(CallError::NotSent);
        let watch = Watch {
            filter,
            cursor: after,
            stream: Stream::None,
            start: None,
            records: VecDeque::new(),
            failure,
            waker: None,
        };
        self.watches.insert(key, watch);
        self.open_stream(key);
        key
    }

    /// A new stream waits until the old one's records are taken, which keeps them within one credit.
    fn open_stream(&mut self, key: Key) {
        let (Phase::Up, Some(watch), Some(welcome)) =
            (&self.phase, self.watches.get_mut(&key), &self.welcome)
        else {
            return;
        };
        if watch.stream == Stream::None && watch.records.is_empty() && watch.failure.is_none() {
            watch.stream = Stream::Opening;
            let credit =
                welcome.limits.get("stream_credit_max").map_or(CREDIT, |&most| most.min(CREDIT))
                    as u32;
            let params = SubWatchParams {
                after: watch.cursor,
                snapshot: watch.cursor.is_none(),
                credit: self.settings.credit.unwrap_or(credit),
                filter: Some(watch.filter.clone()),
            };
            self.enqueue("sub.watch", own(&params), Style::Method, Sink::Watch(key));
        }
    }

    pub(super) fn reopen_streams(&mut self) {
        for key in self.watches.keys().copied().collect::<Vec<_>>() {
            self.open_stream(key);
        }
    }

    pub(super) fn lose_streams(&mut self) {
        for watch in self.watches.values_mut().filter(|watch| watch.stream != Stream::Opening) {
            watch.stream = Stream::None;
        }
    }

    fn cancel_stream(&mut self, stream_id: String) {
        if self.ending().is_none() {
            self.enqueue(
                "sub.cancel",
                own(&SubCancelParams { stream_id }),
                Style::Method,
                Sink::Nobody,
            );
        }
    }

    /// `is_stale` means that the answer is a replay, about a stream of an earlier connection.
    pub(super) fn handle_watch_answer(&mut self, key: Key, outcome: Outcome, is_stale: bool) {
        let has_started = self.watches.get(&key).is_some_and(|watch| watch.start.is_some());
        let answer = match outcome.and_then(|result| {
            decode_body::<SubWatchResult>(&result).map_err(CallError::StreamLost)
        }) {
            Ok(answer) => answer,
            Err(CallError::Failed(fault)) if has_started && fault.is::<StreamInvalidCursor>() => {
                return self.fail_watch(key, CallError::StreamLost(ConnectionError::FellBehind));
            }
            Err(CallError::OutcomeUnknown { cause, .. } | CallError::NotSent(cause)) => {
                return self.fail_watch(key, CallError::StreamLost(cause));
            }
            Err(error) => return self.fail_watch(key, error),
        };
        let Some(watch) = self.watches.get_mut(&key).filter(|watch| watch.failure.is_none()) else {
            return self.cancel_stream(answer.stream_id);
        };
        watch.start.get_or_insert(answer.snapshot);
        watch.wake();
        // Some servers start a snapshot's stream at the beginning of the log, not at its head.
        let starts_right =
            *watch.cursor.get_or_insert(answer.bounds.retained_head) == answer.position;
        if starts_right && !is_stale {
            watch.stream = Stream::Open(answer.stream_id);
            return;
        }
        watch.stream = Stream::None;
        if !is_stale {
            self.cancel_stream(answer.stream_id);
        }
        self.open_stream(key);
    }

    pub(super) fn handle_record(&mut self, record: Record) -> Result<(), ConnectionError> {
        if let Some(watch) =
            self.watches.values_mut().find(|watch| watch.reads(&record.data.stream_id))
        {
            if watch.records.len() >= RECORDS {
                return Err(ConnectionError::Protocol(
                    "it sends records without waiting for credit".to_owned(),
                ));
            }
            watch.cursor = Some(record.data.cursor);
            watch.records.push_back(record);
            watch.wake();
        }
        Ok(())
    }

    pub(super) fn handle_stream_ended(&mut self, ended: &SubExpiredNotification) {
        let cause = match ended.reason {
            StreamReason::RetentionExhausted => ConnectionError::FellBehind,
            StreamReason::SessionRevoked => {
                ConnectionError::Refused(Fault::of(SessionExpired, "the session was revoked"))
            }
            StreamReason::ConnectionLost => ConnectionError::Refused(Fault::of(
                SessionFenced,
                "the session was resumed elsewhere",
            )),
            StreamReason::None | StreamReason::Cancelled => ConnectionError::Closed,
        };
        if let Some((&key, watch)) =
            self.watches.iter_mut().find(|(_, watch)| watch.reads(&ended.stream_id))
        {
            watch.stream = Stream::None;
            self.fail_watch(key, CallError::StreamLost(cause));
        }
    }

    pub(super) fn fail_watch(&mut self, key: Key, error: CallError) {
        if let Some(watch) = self.watches.get_mut(&key) {
            watch.failure.get_or_insert(error);
            watch.wake();
        }
    }

    pub(super) fn fail_watches(&mut self, cause: &ConnectionError) {
        for key in self.watches.keys().copied().collect::<Vec<_>>() {
            self.fail_watch(key, CallError::StreamLost(cause.clone()));
        }
    }

    /// Other servers charge credit for records that a filter skips, and then stall. Acknowledging what
    /// they say they have sent gets them going again.
    pub(super) fn nudge_streams(&mut self) {
        if self.server_is_seamwire() || self.sent.len() >= self.window() {
            return;
        }
        let idle = self.watches.iter().filter(|(_, watch)| watch.records.is_empty());
        let open = idle.filter_map(|(&key, watch)| {
            if let Stream::Open(id) = &watch.stream { Some((key, id.clone())) } else { None }
        });
        for (key, stream_id) in open.collect::<Vec<_>>() {
            self.enqueue(
                "sub.state",
                own(&SubStateParams { stream_id }),
                Style::Method,
                Sink::Nudge(key),
            );
        }
    }

    pub(super) fn handle_nudge_answer(&mut self, key: Key, outcome: Outcome) {
        if let Some(state) =
            outcome.ok().and_then(|result| decode_body::<SubStateResult>(&result).ok())
            && self
                .watches
                .get(&key)
                .is_some_and(|watch| watch.records.is_empty() && watch.reads(&state.stream_id))
        {
            self.acknowledge(state.stream_id, state.sent);
        }
    }

    fn acknowledge(&mut self, stream_id: String, position: u64) {
        self.notify("sub.ack", &own(&SubAckNotification { stream_id, position }));
    }

    pub(crate) fn stream_id(&self, key: Key) -> Option<String> {
        match &self.watches.get(&key)?.stream {
            Stream::Open(id) => Some(id.clone()),
            Stream::None | Stream::Opening => None,
        }
    }

    pub(crate) fn unwatch(&mut self, key: Key) {
        if let Some(Watch { stream: Stream::Open(stream_id), .. }) = self.watches.remove(&key) {
            self.cancel_stream(stream_id);
        }
    }

    pub(crate) fn poll_started(
        &mut self,
        key: Key,
        waker: &Waker,
    ) -> Poll<Result<Option<Snapshot>, CallError>> {
        match self.watches.get(&key).and_then(|watch| watch.start.clone()) {
            Some(snapshot) => Poll::Ready(Ok(snapshot)),
            None => self.poll_failure(key, waker).map(Err),
        }
    }

    /// Taking a record acknowledges it. An error comes only after every record before it.
    pub(crate) fn poll_record(
        &mut self,
        key: Key,
        waker: &Waker,
    ) -> Poll<Result<Record, CallError>> {
        let taken = self.watches.get_mut(&key).and_then(|watch| {
            watch.records.pop_front().map(|record| (watch.reads(&record.data.stream_id), record))
        });
        let Some((is_open, record)) = taken else { return self.poll_failure(key, waker).map(Err) };
        if is_open {
            self.acknowledge(record.data.stream_id.clone(), record.data.cursor);
        }
        self.open_stream(key);
        Poll::Ready(Ok(record))
    }

    fn poll_failure(&mut self, key: Key, waker: &Waker) -> Poll<CallError> {
        let Some(watch) = self.watches.get_mut(&key) else {
            return Poll::Ready(CallError::StreamLost(ConnectionError::Closed));
        };
        watch.waker = Some(waker.clone());
        watch.failure.clone().map_or(Poll::Pending, Poll::Ready)
    }
}
