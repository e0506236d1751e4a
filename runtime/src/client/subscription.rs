//! The handle on a subscription.

use std::collections::VecDeque;
use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_core::Stream;

use super::machine::Key;
use super::{CallError, Connection};
use crate::codec::{self, Reader, named};
use crate::session::{Filter, Snapshot};
use crate::{Event, Invalid, Json};

/// Where a subscription starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// With the next event, and with a [snapshot](Subscription::snapshot) of the exports' versions.
    Now,
    /// After this cursor. 0 is the beginning of the log.
    After(u64),
}

/// An event of any class, and its place in the log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Observed {
    /// The cursor of its record, which [`Start::After`] takes.
    pub cursor: u64,
    /// Where the app stood.
    pub cut: u64,
    /// The same as a `session::Stamp`, with whatever the protocol adds to that.
    pub stamp: Json,
    /// Its place among the events of its record, before any filter.
    pub ordinal: u32,
    /// The event's name in the schema.
    pub class: String,
    /// The export or operation that it is about.
    pub name: Option<String>,
    /// Its fields.
    pub payload: Json,
}

impl Observed {
    /// Its fields, if it is the event `E`.
    pub fn event<E: Event>(&self) -> Option<Result<E, Invalid>> {
        (self.class == E::NAME)
            .then(|| codec::from_json(named(), self.payload.as_str(), Reader::Client))
    }
}

/// Events, in order and with none missing. Take them with [`next`](Self::next) or as a `Stream`.
///
/// It acknowledges what is taken and carries on across a lost connection. If events were lost, as when
/// the reader is too slow, it yields one [`CallError::StreamLost`] and ends. Dropping it cancels it.
pub struct Subscription<T = Observed> {
    connection: Connection,
    key: Key,
    snapshot: Option<Snapshot>,
    /// What is left of the last record taken.
    events: VecDeque<Observed>,
    convert: fn(Observed) -> Option<Result<T, Invalid>>,
    has_ended: bool,
}

impl Connection {
    /// Subscribes to one event, from now on.
    pub async fn watch<E: Event>(&self) -> Result<Subscription<E>, CallError> {
        let filter = Filter { classes: Some(vec![E::NAME.to_owned()]), ..Filter::default() };
        Subscription::start(self, filter, Start::Now, |observed| observed.event()).await
    }

    /// Subscribes to the events that pass `filter`. The default one passes all that the session may see.
    pub async fn subscribe(&self, filter: Filter, start: Start) -> Result<Subscription, CallError> {
        Subscription::start(self, filter, start, |observed| Some(Ok(observed))).await
    }
}

impl<T> Subscription<T> {
    async fn start(
        connection: &Connection,
        filter: Filter,
        start: Start,
        convert: fn(Observed) -> Option<Result<T, Invalid>>,
    ) -> Result<Self, CallError> {
        codec::to_json(named(), &filter).map_err(CallError::InvalidParams)?;
        let after = if let Start::After(cursor) = start { Some(cursor) } else { None };
        let key = connection.shared().change(|machine| machine.watch(filter, after));
        let mut subscription = Self {
            connection: connection.clone(),
            key,
            snapshot: None,
            events: VecDeque::new(),
            convert,
            has_ended: false,
        };
        subscription.snapshot =
            poll_fn(|cx| connection.shared().look(|machine| machine.poll_started(key, cx.waker())))
                .await?;
        Ok(subscription)
    }

    /// With [`Start::Now`], each export's version just before the first event.
    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.snapshot.as_ref()
    }

    /// What `sub.state` and `sub.cancel` know it by. Each new connection gives it another.
    pub fn stream_id(&self) -> Option<String> {
        self.connection.shared().look(|machine| machine.stream_id(self.key))
    }

    /// The next event, or `None` after the error that ended the subscription. It is cancel-safe.
    pub async fn next(&mut self) -> Option<Result<T, CallError>> {
        poll_fn(|cx| Pin::new(&mut *self).poll_next(cx)).await
    }
}

impl<T> Stream for Subscription<T> {
    type Item = Result<T, CallError>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        while !self.has_ended {
            while let Some(observed) = self.events.pop_front() {
                if let Some(converted) = (self.convert)(observed) {
                    return Poll::Ready(Some(converted.map_err(CallError::InvalidReply)));
                }
            }
            match std::task::ready!(
                self.connection
                    .shared()
                    .change(|machine| machine.poll_record(self.key, cx.waker()))
            ) {
                Ok(record) => {
                    let (cursor, cut) = (record.data.cursor, record.data.cut);
                    let events = record.data.events.into_iter();
                    self.events.extend(events.map(|event| Observed {
                        cursor,
                        cut,
                        stamp: record.stamp.clone(),
                        ordinal: event.ordinal,
                        class: event.class,
                        name: event.name,
                        payload: event.payload,
                    }));
                }
                Err(error) => {
                    self.has_ended = true;
                    return Poll::Ready(Some(Err(error)));
                }
            }
        }
        Poll::Ready(None)
    }
}

impl<T> Drop for Subscription<T> {
    fn drop(&mut self) {
        self.connection.shared().change(|machine| machine.unwatch(self.key));
    }
}

impl<T> fmt::Debug for Subscription<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").field("snapshot", &self.snapshot).finish_non_exhaustive()
    }
}
