//! The handles on a call and on an operation.

use std::borrow::Cow;
use std::fmt;
use std::future::poll_fn;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_core::Stream;

use super::machine::{Key, Style};
use super::{CallError, Connection};
use crate::codec::Codec;
use crate::encoding::Body;
use crate::session::{OperationId, ProtocolInvalidParams, ProtocolUnknownMethod};
use crate::transport::pump::now;
use crate::{Invalid, Json, NoError, Registry, SchemaError};

type Decode<T> = fn(&Body) -> Result<T, Invalid>;

const OTHER_CONTRACT: &str = "the server was built from another version of the schema, so build this client from the server's";

/// A generated client's connection and protocol.
type Through<'a> = (&'a Connection, &'static Registry);

/// A request that was submitted, or why it was not.
pub(super) struct Pending {
    connection: Connection,
    key: Result<Key, CallError>,
    /// That of a generated client.
    protocol: Option<&'static Registry>,
}

impl Pending {
    pub(super) fn submit(
        connection: &Connection,
        method: Cow<'static, str>,
        params: Result<Body, Invalid>,
        style: Style,
    ) -> Self {
        let submit =
            |params| connection.shared().change(|machine| machine.submit(method, params, style));
        Self {
            key: params.map_err(CallError::InvalidParams).and_then(submit),
            connection: connection.clone(),
            protocol: None,
        }
    }

    fn typed<P: Codec>(
        (connection, protocol): Through<'_>,
        method: &'static str,
        (params, codec): (&P::Value, P),
        style: Style,
    ) -> Self {
        let mut pending = Self::submit(
            connection,
            method.into(),
            connection.encoding_for(protocol).encode(codec, params),
            style,
        );
        pending.protocol = Some(protocol);
        pending
    }

    /// Says so if the two sides' schemas differ, and that may be the cause.
    #[cold]
    fn explain(&self, error: CallError) -> CallError {
        let (own, served) =
            (self.protocol.map(Registry::base), &self.connection.welcome().contract_digest);
        let differs = own
            .zip(served.as_ref())
            .is_some_and(|(own, served)| !own.0.built_in && own.contract_digest() != served);
        match error {
            CallError::InvalidReply(invalid) if differs => {
                CallError::InvalidReply(invalid.noting(OTHER_CONTRACT))
            }
            CallError::Failed(mut fault)
                if differs
                    && (fault.is::<ProtocolUnknownMethod>()
                        || fault.is::<ProtocolInvalidParams>()) =>
            {
                fault.detail =
                    Some(format!("{} ({OTHER_CONTRACT})", fault.detail.unwrap_or_default()));
                CallError::Failed(fault)
            }
            other => other,
        }
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if let Ok(key) = self.key {
            self.connection.shared().look(|machine| machine.abandon(key));
        }
    }
}

/// A call that has been made. Await it, or [`wait`](crate::Wait::wait) for it, to get its result.
///
/// Calls go out in the order that they are made, whether or not they are awaited, so making several
/// before awaiting any pipelines them. Only a built-in that never waits, such as `op.cancel`, passes
/// calls that are waiting for room. Dropping one does not stop it.
#[must_use = "the call is made either way, but its outcome is lost unless it is awaited"]
pub struct Reply<T, E = NoError> {
    pending: Pending,
    decode: Decode<T>,
    errors: PhantomData<fn() -> E>,
}

impl<T, E> Reply<T, E> {
    pub(super) fn new(pending: Pending, decode: Decode<T>) -> Self {
        Self { pending, decode, errors: PhantomData }
    }
}

impl<T, E: SchemaError> Future for Reply<T, E> {
    type Output = Result<T, CallError<E>>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let Pending { connection, key, .. } = &self.pending;
        let outcome = match key {
            Ok(key) => std::task::ready!(
                connection.shared().look(|machine| machine.poll_outcome(*key, cx.waker()))
            ),
            Err(error) => Err(error.clone()),
        };
        Poll::Ready(
            outcome
                .and_then(|result| (self.decode)(&result).map_err(CallError::InvalidReply))
                .map_err(|error| self.pending.explain(error).typed()),
        )
    }
}

impl<T, E> fmt::Debug for Reply<T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reply").finish_non_exhaustive()
    }
}

/// An operation that has been started. Await it for its result; dropping it cancels it.
///
/// If it `yields`, take its items first, with [`next`](Self::next) or as a `Stream`. They end when the
/// operation does, and the result then says whether all went well. Awaiting the result earlier
/// discards the rest of them.
#[must_use = "dropping an operation cancels it"]
pub struct Running<T, E = NoError, I = ()> {
    reply: Reply<T, E>,
    decode_item: Decode<I>,
    /// An item that could not be read, which is reported in place of the result.
    bad_item: Option<Invalid>,
}

impl<T, E, I> Running<T, E, I> {
    pub(super) fn new(reply: Reply<T, E>, decode_item: Decode<I>) -> Self {
        Self { reply, decode_item, bad_item: None }
    }

    fn with_machine<R>(
        &self,
        act: impl FnOnce(&mut super::machine::Machine, Key) -> R,
    ) -> Option<R> {
        let Pending { connection, key, .. } = &self.reply.pending;
        key.as_ref().ok().map(|&key| connection.shared().change(|machine| act(machine, key)))
    }

    /// Asks the server to stop it. Its result then says whether it did, or had finished first.
    pub fn cancel(&self) {
        self.with_machine(|machine, key| machine.cancel(key));
    }

    /// The ID by which the server knows it, once it has been sent.
    pub fn id(&self) -> Option<OperationId> {
        self.with_machine(|machine, key| machine.assigned_id(key))?
    }

    /// The whole `outcome` that `op.completed` brought, once [`next`](Self::next) has given `None` for an
    /// operation of [`Connection::start_json`]. A refusal, a replay and any end in a binary
    /// encoding come without one.
    pub fn outcome(&self) -> Option<Json> {
        self.with_machine(|machine, key| machine.completion(key))?
    }

    /// The next item, or `None` once the operation has ended.
    pub async fn next(&mut self) -> Option<I> {
        poll_fn(|cx| Pin::new(&mut *self).poll_next(cx)).await
    }
}

impl<T, E, I> Stream for Running<T, E, I> {
    type Item = I;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<I>> {
        let polled = self
            .bad_item
            .is_none()
            .then(|| self.with_machine(|machine, key| machine.poll_item(key, cx.waker())));
        let item = std::task::ready!(polled.flatten().unwrap_or(Poll::Ready(None)));
        let decoded = item.map(|item| (self.decode_item)(&item)).transpose();
        Poll::Ready(decoded.unwrap_or_else(|invalid| {
            self.bad_item = Some(invalid);
            None
        }))
    }
}

impl<T, E: SchemaError, I> Future for Running<T, E, I> {
    type Output = Result<T, CallError<E>>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        if let Some(invalid) = self.bad_item.clone() {
            return Poll::Ready(Err(self
                .reply
                .pending
                .explain(CallError::InvalidReply(invalid))
                .typed()));
        }
        self.with_machine(|machine, key| machine.drop_items(key));
        Pin::new(&mut self.reply).poll(cx)
    }
}

impl<T, E, I> Drop for Running<T, E, I> {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl<T, E, I> fmt::Debug for Running<T, E, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Running").field("id", &self.id()).finish_non_exhaustive()
    }
}

/// What a generated client does for a method.
pub fn call<P: Codec, T, E>(
    through: Through<'_>,
    method: &'static str,
    params: (&P::Value, P),
    result: Decode<T>,
) -> Reply<T, E> {
    Reply::new(Pending::typed(through, method, params, Style::Method), result)
}

/// What a generated client does for an operation.
pub fn start<P: Codec, T, E, I>(
    through: Through<'_>,
    operation: &'static str,
    params: (&P::Value, P),
    result: Decode<T>,
    item: Option<Decode<I>>,
) -> Running<T, E, I> {
    let style = if item.is_some() { Style::Stream } else { Style::Operation };
    Running::new(
        Reply::new(Pending::typed(through, operation, params, style), result),
        item.unwrap_or(|_| Err(Invalid::new("this operation yields nothing"))),
    )
}

/// What a generated client does for a notification.
pub fn notify<P: Codec>(
    (connection, protocol): Through<'_>,
    name: &str,
    (params, codec): (&P::Value, P),
) -> Result<(), CallError> {
    let params = connection
        .encoding_for(protocol)
        .encode(codec, params)
        .map_err(CallError::InvalidParams)?;
    connection.shared().change(|machine| machine.submit_notification(name, &params, now()))
}
