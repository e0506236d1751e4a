//! Following exports' values.

use std::collections::HashMap;
use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_core::Stream;

use super::{CallError, Connection, ConnectionError, Running};
use crate::export::{Collection, Derived, Export, Value, Versioned};
use crate::session::{ExportValue, SessionClient, StoreWatchError, StoreWatchParams};
use crate::{Invalid, Json};

type Convert<T> = Box<dyn Fn(ExportValue) -> Result<T, Invalid> + Send + Sync>;

/// The values of exports as they are, and then each new one. Take them with [`next`](Self::next) or as a `Stream`.
///
/// No value comes after a newer one, and the last always comes. A slow reader skips those between. It carries
/// on across a lost connection, and dropping it cancels it.
pub struct Values<T = ExportValue> {
    client: SessionClient,
    names: Vec<String>,
    /// `None` after the error that ended it.
    running: Option<Running<(), StoreWatchError, ExportValue>>,
    /// What has been given of each export, since a new connection starts with all of them again.
    given: HashMap<String, (u64, bool)>,
    owes_more: bool,
    convert: Convert<T>,
}

impl Connection {
    /// Follows these exports, or with no names all that the session may see.
    pub fn follow_all(&self, names: impl IntoIterator<Item = impl Into<String>>) -> Values {
        Values::start(self, names.into_iter().map(Into::into).collect(), Box::new(Ok))
    }

    /// Follows a value.
    pub fn follow<T: 'static>(&self, export: Export<Value<T>>) -> Values<Versioned<T>> {
        let decode = export.decode;
        self.follow_one(export.name(), move |json| decode(json.as_str()))
    }

    /// Follows a derived value as it is computed.
    pub fn follow_derived<T: 'static>(&self, export: Export<Derived<T>>) -> Values<Versioned<T>> {
        let decode = export.decode;
        self.follow_one(export.name(), move |json| decode(json.as_str()))
    }

    /// Follows a collection. Each version comes whole, so it must fit `line_bytes`.
    pub fn follow_collection<T: 'static>(
        &self,
        export: Export<Collection<T>>,
    ) -> Values<Versioned<Vec<T>>> {
        let decode = export.decode;
        self.follow_one(export.name(), move |json| {
            json.to::<Vec<Json>>()?.iter().map(|item| decode(item.as_str())).collect()
        })
    }

    fn follow_one<T>(
        &self,
        name: &str,
        decode: impl Fn(&Json) -> Result<T, Invalid> + Send + Sync + 'static,
    ) -> Values<Versioned<T>> {
        let convert = move |ExportValue { value, version, dirty, .. }| {
            Ok(Versioned { value: decode(&value)?, version, dirty })
        };
        Values::start(self, vec![name.to_owned()], Box::new(convert))
    }
}

impl<T> Values<T> {
    fn start(connection: &Connection, names: Vec<String>, convert: Convert<T>) -> Self {
        let mut values = Self {
            client: connection.client(),
            names,
            running: None,
            given: HashMap::new(),
            owes_more: false,
            convert,
        };
        values.ask();
        values
    }

    fn ask(&mut self) {
        self.running =
            Some(self.client.store_watch(StoreWatchParams { names: self.names.clone() }));
    }

    /// The next value, or `None` after the error that ended it. It is cancel-safe.
    pub async fn next(&mut self) -> Option<Result<T, CallError<StoreWatchError>>> {
        poll_fn(|cx| Pin::new(&mut *self).poll_next(cx)).await
    }
}

impl<T> Stream for Values<T> {
    type Item = Result<T, CallError<StoreWatchError>>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        while let Some(running) = &mut self.running {
            let Some(value) = ready!(Pin::new(&mut *running).poll_next(cx)) else {
                let error = match ready!(Pin::new(running).poll(cx)) {
                    Err(CallError::StreamLost(ConnectionError::Dropped)) => {
                        self.ask();
                        continue;
                    }
                    Err(CallError::OutcomeUnknown { cause, .. }) => {
                        Some(CallError::StreamLost(cause))
                    }
                    ended => ended.err(),
                };
                self.running = None;
                return Poll::Ready(error.map(Err));
            };
            let state = (value.version, value.dirty);
            let is_new = self.given.insert(value.name.clone(), state) != Some(state);
            // A group that has begun gets its end, even if that is no news.
            if is_new || (self.owes_more && !value.more) {
                self.owes_more = value.more;
                return Poll::Ready(Some((self.convert)(value).map_err(CallError::InvalidReply)));
            }
        }
        Poll::Ready(None)
    }
}

impl<T> fmt::Debug for Values<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Values").field("names", &self.names).finish_non_exhaustive()
    }
}
