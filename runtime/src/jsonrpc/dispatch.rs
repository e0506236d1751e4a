//! From the requests of one frame to their reply.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::task::Poll;

use tokio::time::Instant;

use super::description;
use super::envelope::{self, Asked, Refused};
use super::service::{Request, Service};
use super::{Call, Peer, RpcError};
use crate::invalid::did_you_mean;
use crate::registry::{Entry, Kind};
use crate::{Json, Registry};

pub(super) struct Frame {
    requests: Vec<Result<Asked, Refused>>,
    is_batch: bool,
    arrived: Instant,
}

/// What a client can send, each with its place in the registry.
fn callable(protocol: &Registry) -> impl Iterator<Item = (usize, &'static Entry)> {
    let is_callable = |kind| matches!(kind, Kind::Method | Kind::ClientNotification);
    protocol.entries().take_while(move |entry| is_callable(entry.kind)).enumerate()
}

impl Frame {
    pub(super) fn new(requests: Vec<Result<Asked, Refused>>, is_batch: bool) -> Self {
        Self { requests, is_batch, arrived: Instant::now() }
    }

    /// Whether it is one call that need not wait for those before it.
    pub(super) fn is_concurrent(&self, protocol: &Registry) -> bool {
        let [Ok(asked)] = &self.requests[..] else { return false };
        callable(protocol).any(|(_, entry)| entry.concurrent && entry.name == asked.method)
    }

    /// Runs the requests in order, and queues the reply.
    pub(super) async fn answer(self, service: &impl Service, peer: &Peer) {
        let link = &peer.0;
        let (mut replies, mut calls, mut bytes, mut has_failed) =
            (Vec::new(), Vec::new(), 0, false);
        for request in self.requests {
            if link.outbox.is_dismissed() {
                break;
            }
            let asked = match request {
                Ok(asked) => asked,
                Err(refused) => {
                    has_failed = true;
                    replies.push(refused.reply());
                    continue;
                }
            };
            let call = Call::new(peer.clone(), self.arrived);
            let outcome = run(service, &call, &asked).await;
            has_failed |= outcome.is_err();
            let Some(id) = &asked.id else {
                outcome.err().inspect(|error| tracing::debug!(%error, "a notification failed"));
                calls.push(call);
                continue;
            };
            let mut reply = match outcome {
                Ok(result) => envelope::success(id, &result),
                Err(error) => envelope::failure(id, &error),
            };
            // A batch's replies share one frame, inside its brackets.
            let mut left = link.profile;
            left.frame_bytes =
                left.frame_bytes.saturating_sub(bytes + 2 * usize::from(self.is_batch));
            left.json_depth -= usize::from(self.is_batch);
            match envelope::check_limits(&reply, &left) {
                Ok(()) => calls.push(call),
                Err(cause) => (reply, has_failed) = (envelope::unsendable(id, &cause), true),
            }
            bytes += reply.len() + 1;
            replies.push(reply);
        }
        match &replies[..] {
            [] => {}
            [reply] if !self.is_batch => drop(link.outbox.send_when_room(reply).await),
            _ => {
                let mut batch = format!("[{}]", replies.join(","));
                if let Err(cause) = envelope::check_limits(&batch, &link.profile) {
                    (batch, calls) = (envelope::unsendable("null", &cause), Vec::new());
                }
                link.outbox.send_when_room(&batch).await;
            }
        }
        if has_failed && !link.is_open.load(Ordering::Acquire) {
            peer.close();
        }
        link.is_open.store(true, Ordering::Release);
        // The panic hook has reported it, and the connection goes on.
        calls.iter().for_each(|call| drop(catch_unwind(AssertUnwindSafe(|| call.replied()))));
    }
}

async fn run(service: &impl Service, call: &Call, asked: &Asked) -> Result<Json, RpcError> {
    let (peer, method) = (call.peer(), &asked.method);
    let unknown = |cause: String| RpcError::new(RpcError::UNKNOWN_METHOD, cause);
    let Some((index, entry)) = callable(service.registry()).find(|(_, entry)| entry.name == method)
    else {
        if let Some(description) = description::answer(method, peer) {
            return description;
        }
        let offered = callable(service.registry()).filter(|(_, entry)| peer.may(entry));
        let offered: Vec<_> = offered.map(|(_, entry)| entry.name).collect();
        let advice = did_you_mean(method, offered.into_iter());
        return Err(unknown(format!("there is no method `{method:.128}`; {advice}")));
    };
    if !peer.may(entry) {
        return Err(unknown(format!(
            "`{method}` needs the grant `{}`",
            entry.grants.join("` and `")
        )));
    }
    if entry.kind == Kind::ClientNotification && asked.id.is_some() {
        return Err(unknown(format!("`{method}` is a notification; send it with no `id`")));
    }
    if peer.0.profile.has_object_params && !asked.params.starts_with('{') {
        return Err(RpcError::new(RpcError::INVALID_PARAMS, "`params` must be an object"));
    }
    let job = service.prepare(Request { index, params: &asked.params, call: call.clone() });
    let mut job = job.map_err(|invalid| RpcError::new(RpcError::INVALID_PARAMS, invalid))?;
    poll_fn(|cx| match catch_unwind(AssertUnwindSafe(|| job.as_mut().poll(cx))) {
        Ok(polled) => polled.map_err(|fault| RpcError::from_fault(*fault, &peer.0.profile)),
        Err(_) => Poll::Ready(Err(RpcError::new(RpcError::INTERNAL, "the handler panicked"))),
    })
    .await
}
