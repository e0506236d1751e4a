//! What a handler is given.

use std::fmt;
use std::future::poll_fn;
use std::ops::Deref;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::task::Poll;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Notify;

use super::link::Link;
use super::session::{Running, Session};
use super::shared::Shared;
use crate::codec::named;
use crate::encoding::Body;
use crate::failure::broken_contract;
use crate::session::{self, Fault, OperationId};
use crate::state::stamp::Stamp;
use crate::wire::write::Format;
use crate::{Encoding, Identity, Invalid, Json, Notification, Stopped, wire};

/// A connection that has said hello.
pub(crate) struct Caller {
    pub(super) shared: Arc<Shared>,
    pub(super) session: Arc<Session>,
    pub(super) link: Link,
    pub(super) generation: u64,
    pub(super) identity: Identity,
    pub(super) speech: Speech,
}

/// What a connection's preface and hello have settled.
#[derive(Clone, Default)]
pub(super) struct Speech {
    pub(super) format: Format,
    /// For each service, whether its own methods may be called in the binary encoding.
    pub(super) agreed: Box<[bool]>,
}

impl Caller {
    pub(super) fn operation_id(&self, id: u64) -> OperationId {
        wire::operation_id(&self.shared.instance, &self.session.id, id).into()
    }
}

/// The call that a handler is answering.
#[derive(Clone)]
pub struct Call {
    pub(super) caller: Arc<Caller>,
    /// 0 for a notification.
    pub(super) id: u64,
    /// That of its parameters, which its result and its items follow.
    pub(super) encoding: Encoding,
}

impl Call {
    /// The ID of the caller's session.
    pub fn session_id(&self) -> &str {
        &self.caller.session.id
    }

    /// Who the caller is.
    pub fn identity(&self) -> &Identity {
        &self.caller.identity
    }

    /// Whether the caller holds a grant. Those that the method `requires` have been checked already.
    pub fn has_grant(&self, grant: &str) -> bool {
        self.caller.shared.routes.missing(self.caller.session.viewer.grants, &[grant]).is_none()
    }

    /// The value in force of a `limit` of the schema, which the host may have overridden.
    pub fn limit(&self, name: &str) -> Option<u64> {
        self.caller.shared.limit_values.get(name).copied()
    }

    /// Sends a notification to the caller's connection.
    ///
    /// `false` means that it was dropped: the connection is gone, or has `queued_lines` waiting. For
    /// many messages, or ones that must arrive, use an event or an operation that yields.
    pub fn notify<N: Notification>(&self, notification: &N) -> Result<bool, Invalid> {
        let shared = &self.caller.shared;
        let params = self.caller.speech.format.unasked.encode(named(), notification)?;
        shared.fits_a_line(&params.bytes).map_err(Invalid::new)?;
        let stamp = shared.hub.stamp();
        Ok(self.caller.link.offer(|out| out.notification(N::NAME, &params, Some(&stamp))))
    }

    /// Stamps the outcome with the cut as it is now, and not as it is when the handler returns. Call it
    /// while the state that the answer shows cannot change.
    pub fn stamp_now(&self) {
        self.pin_stamp(self.caller.shared.hub.stamp());
    }

    /// Returns the cut.
    pub(super) fn pin_stamp(&self, stamp: Stamp) -> u64 {
        let cut = stamp.cut;
        self.with_running(|running| running.stamp = Some(stamp));
        cut
    }

    pub(super) fn pinned_stamp(&self) -> Stamp {
        let pinned = self.with_running(|running| running.stamp.clone()).flatten();
        pinned.unwrap_or_else(|| self.caller.shared.hub.stamp())
    }

    fn with_running<T>(&self, act: impl FnOnce(&mut Running) -> T) -> Option<T> {
        self.caller.session.state().ledger.running_mut(self.id).map(act)
    }

    /// Answers a built-in method as the wire would, with this caller's grants.
    ///
    /// It is for a protocol that adds to the built-ins, and so answers some of them itself. `params` must
    /// leave out what the protocol adds, and of that the result has only the stamp.
    pub fn built_in<R: DeserializeOwned>(
        &self,
        method: &str,
        params: &impl Serialize,
    ) -> Result<R, Box<Fault>> {
        let params = Json::new(params).map_err(|invalid| broken_contract(&invalid))?;
        let result = self.caller.shared.routes.run_built_in(method, &params, self)?;
        serde_json::from_slice(&result.bytes)
            .map_err(|error| broken_contract(&Invalid::from_serde(&error)))
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("session", &self.session_id()).field("id", &self.id).finish()
    }
}

/// What reaches a running operation from outside.
#[derive(Debug, Default)]
pub(crate) struct Signal {
    reason: OnceLock<&'static str>,
    sent: AtomicU64,
    acknowledged: AtomicU64,
    pub(super) skips_receipt: AtomicBool,
    changed: Notify,
}

impl Signal {
    pub(super) fn cancel(&self, reason: &'static str) {
        self.reason.get_or_init(|| reason);
        self.changed.notify_waiters();
    }

    /// An acknowledgement of what was never sent would switch the window off, so it is ignored.
    pub(super) fn acknowledge(&self, items: u64) {
        if items <= self.sent.load(Ordering::SeqCst) {
            self.acknowledged.fetch_max(items, Ordering::SeqCst);
            self.changed.notify_waiters();
        }
    }

    pub(super) fn acknowledge_all(&self) {
        self.acknowledge(self.sent.load(Ordering::SeqCst));
    }

    pub(super) fn check(&self) -> Result<(), Stopped> {
        self.reason
            .get()
            .map_or(Ok(()), |reason| Err(Stopped(Fault::of(session::OperationCancelled, *reason))))
    }

    /// Waits until `ready` holds, or the operation is cancelled.
    async fn until(&self, ready: impl Fn() -> bool) -> Result<(), Stopped> {
        loop {
            let changed = self.changed.notified();
            self.check()?;
            if ready() {
                return Ok(());
            }
            changed.await;
        }
    }
}

/// The operation that a handler is running.
///
/// It is cancelled by `op.cancel`, and when its connection is lost or its session is resumed, revoked
/// or closed. Cancelling is only a signal: the handler is never dropped, and stops where it finds it
/// safe to.
#[derive(Clone, Debug)]
pub struct Operation {
    call: Call,
    signal: Arc<Signal>,
}

impl Operation {
    pub(super) fn new(call: Call, signal: Arc<Signal>) -> Self {
        Self { call, signal }
    }

    /// The ID by which its caller knows it.
    pub fn id(&self) -> OperationId {
        self.call.caller.operation_id(self.call.id)
    }

    /// Fails if the operation has been cancelled.
    pub fn check(&self) -> Result<(), Stopped> {
        self.signal.check()
    }

    /// Lets an operation with nothing to do answer as a method would. If the handler now returns without
    /// having waited, its caller gets the result in place of a receipt.
    pub fn skip_receipt(&self) {
        self.signal.skips_receipt.store(true, Ordering::Relaxed);
    }

    /// Awaits `future`, but drops it and fails as soon as the operation is cancelled.
    pub async fn unless_cancelled<T>(&self, future: impl Future<Output = T>) -> Result<T, Stopped> {
        let (mut cancelled, mut future) = (pin!(self.signal.until(|| false)), pin!(future));
        poll_fn(|cx| match cancelled.as_mut().poll(cx) {
            Poll::Ready(Err(stopped)) => Poll::Ready(Err(stopped)),
            _ => future.as_mut().poll(cx).map(Ok),
        })
        .await
    }

    /// Runs `change`, unless the operation has been cancelled or has ended.
    ///
    /// Make every change of state in here. A resume or a revoke is answered only once the commits
    /// under way are done, and no later one runs. So a client that has that answer knows that the old
    /// operations will change nothing more.
    pub fn commit<T>(&self, change: impl FnOnce() -> T) -> Result<T, Stopped> {
        // Entering first means that a fence either sees this commit or is seen by it.
        let _entered = self.call.caller.session.gate.enter();
        self.check()?;
        Ok(change())
    }
}

impl Deref for Operation {
    type Target = Call;

    fn deref(&self) -> &Call {
        &self.call
    }
}

/// Sends the items of an operation that `yields`, to its caller alone.
pub struct Items<T> {
    operation: Operation,
    encode: fn(&T, Encoding) -> Result<Body, Invalid>,
}

impl<T> Items<T> {
    pub(super) fn new(
        operation: Operation,
        encode: fn(&T, Encoding) -> Result<Body, Invalid>,
    ) -> Self {
        Self { operation, encode }
    }

    /// Sends an item. It first waits while the caller has `item_window` items that it has not handled.
    pub async fn send(&mut self, item: &T) -> Result<(), Stopped> {
        let Operation { call, signal } = &self.operation;
        let shared = &call.caller.shared;
        let item = (self.encode)(item, call.encoding)
            .map_err(|invalid| Stopped(broken_contract(&invalid)))?;
        shared
            .fits_a_line(&item.bytes)
            .map_err(|cause| Stopped(Fault::of(session::ResourceLimit, cause)))?;
        let (sent, window) = (signal.sent.load(Ordering::SeqCst), shared.limits.item_window as u64);
        signal.until(|| sent - signal.acknowledged.load(Ordering::SeqCst) < window).await?;
        call.accept();
        signal.sent.store(sent + 1, Ordering::SeqCst);
        call.caller.link.send(|out| out.item(call.id, || self.operation.id(), &item));
        Ok(())
    }
}

impl<T> fmt::Debug for Items<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Items").field("operation", &self.operation).finish()
    }
}
