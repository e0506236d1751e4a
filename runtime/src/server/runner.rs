//! Running admitted handlers, in order, and telling their outcomes.
//!
//! A handler is first polled where it is admitted. If it is ready at once, that is all: no task is
//! made. Otherwise it moves to a task of its own, which outlives the connection.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::sync::{Arc, MutexGuard};
use std::task::{Context, Poll, Waker};

use super::built_in::additions::echoes;
use super::call::{Call, Caller, Signal};
use super::link::Link;
use super::routes::Route;
use super::service::{Encoded, Job};
use super::session::{Running, State};
use super::shared::count;
use crate::encoding::Body;
use crate::session::{
    self, Fault, OpCompletedNotification, OperationState, OperationTerminalEvent, Receipt,
};
use crate::state::ledger::{Outcome, Progress};
use crate::state::log::Audience;
use crate::state::stamp::{Stamp, append_fields};
use crate::state::streams::Outlet;
use crate::wire::write::built_in;
use crate::{Encoding, Json, Notification, codec};

/// An admitted handler.
pub(super) struct Work {
    call: Call,
    job: Job,
    waits_its_turn: bool,
    span: tracing::Span,
}

impl Work {
    pub(super) fn new(call: Call, route: &Route, job: Job) -> Self {
        let span = tracing::debug_span!(
            "call",
            method = route.entry.name,
            id = call.id,
            session = call.session_id()
        );
        Self { call, job, waits_its_turn: route.waits_its_turn(), span }
    }

    pub(super) fn id(&self) -> u64 {
        self.call.id
    }

    /// Starts the handler, or queues it behind the one that has the turn.
    pub(super) fn submit(self, mut state: MutexGuard<'_, State>) {
        state.unfinished += 1;
        if self.waits_its_turn && std::mem::replace(&mut state.turn_taken, true) {
            return state.queue.push_back(self);
        }
        drop(state);
        run(Some(self));
    }

    /// Ends an operation that was taken out of the queue.
    pub(super) fn withdraw(mut self) {
        self.waits_its_turn = false;
        run(Some(self));
    }

    /// Returns what is next in turn, if this has given the turn up.
    fn start(mut self) -> Option<Self> {
        let is_operation = self.job.signal.is_some();
        let first = match self.job.signal.as_ref().map(|signal| signal.check()) {
            Some(Err(stopped)) => Poll::Ready(Err(stopped.0)),
            _ => self.poll(&mut Context::from_waker(Waker::noop())),
        };
        let skips_receipt = |signal: &Arc<Signal>| signal.skips_receipt.load(Ordering::Relaxed);
        let is_answered = match &first {
            // An operation that fails before it first waits was refused, not accepted.
            Poll::Ready(result) => result.is_err() || self.job.signal.iter().any(skips_receipt),
            Poll::Pending => false,
        };
        if is_operation && !is_answered {
            self.call.accept();
        }
        if let Poll::Ready(result) = first {
            return self.finish(result);
        }
        let passes_turn = is_operation && std::mem::take(&mut self.waits_its_turn);
        let caller = Arc::clone(&self.call.caller);
        caller.shared.platform.spawn(Box::pin(async move {
            let result = poll_fn(|cx| self.poll(cx)).await;
            run(self.finish(result));
        }));
        passes_turn.then(|| caller.session.state().pass_turn())?
    }

    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Encoded> {
        let _entered = self.span.enter();
        // The panic's message stays with the host's panic hook: it could quote a secret.
        catch_unwind(AssertUnwindSafe(|| self.job.future.as_mut().poll(cx))).unwrap_or_else(|_| {
            tracing::error!("a handler panicked");
            count(&self.call.caller.shared.tally.panicked);
            Poll::Ready(Err(Fault::of(
                session::InternalPanic,
                "the handler panicked, and its work may be half done",
            )))
        })
    }

    fn finish(self, result: Encoded) -> Option<Self> {
        let Call { caller, id, .. } = &self.call;
        let shared = &caller.shared;
        if let Some(signal) = &self.job.signal {
            signal.cancel("the operation has ended");
        }
        let result = caller.fit_to_line(result);
        let ended = operation_state(&result);
        let mut state = caller.session.state();
        let pinned = state.ledger.running_mut(*id).and_then(|running| running.stamp.take());
        let outcome = Outcome { result, stamp: pinned.unwrap_or_else(|| shared.hub.stamp()) };
        state.unfinished -= 1;
        state.ledger.finish(*id, outcome, &shared.limits, |running, outcome| {
            caller.announce(*id, running, outcome)
        });
        let next = self.waits_its_turn.then(|| state.pass_turn()).flatten();
        drop(state);
        if *id != 0 {
            caller.link.answered(*id);
        } else if caller.session.is_one_liner() {
            // Its connection may be open only for this.
            caller.link.wake();
        }
        if self.job.signal.is_some() && !caller.session.is_one_liner() {
            let is_for_all = shared.routes.protocol().option("terminal_events") == Some("everyone");
            let event =
                OperationTerminalEvent { operation_id: caller.operation_id(*id), state: ended };
            let audience = if is_for_all {
                Audience::All
            } else {
                Audience::Session(caller.session.viewer.session)
            };
            shared.hub.operation_ended(&event, audience);
        }
        next
    }
}

fn run(mut next: Option<Work>) {
    while let Some(work) = next {
        next = work.start();
    }
}

impl State {
    fn pass_turn(&mut self) -> Option<Work> {
        let next = self.queue.pop_front();
        self.turn_taken = next.is_some();
        next
    }
}

pub(super) fn operation_state(result: &Encoded) -> OperationState {
    match result {
        Ok(_) => OperationState::Completed,
        Err(fault) if fault.is::<session::OperationCancelled>() => OperationState::Cancelled,
        Err(_) => OperationState::Failed,
    }
}

/// An outcome as the built-ins show it: a result that is null on failure, and an error. A binary result is base64.
pub(super) fn result_and_error(result: &Encoded) -> (Json, Option<Fault>) {
    match result {
        Ok(Body { encoding: Encoding::Json, bytes }) => {
            (Json::from_bytes(bytes.to_vec()).unwrap_or_default(), None)
        }
        Ok(Body { bytes, .. }) => {
            (Json::encode(codec::Bytes, &bytes.to_vec()).unwrap_or_default(), None)
        }
        Err(fault) => (Json::default(), Some(Fault::clone(fault))),
    }
}

impl Call {
    /// Sends an operation's receipt, once. A one-liner gets only the outcome.
    pub(super) fn accept(&self) {
        if self.caller.session.is_one_liner() {
            return;
        }
        let mut state = self.caller.session.state();
        let next_id = state.ledger.next_id();
        if let Some(entry) = state.ledger.get(self.id)
            && let Progress::Running(running) = &mut entry.progress
            && !std::mem::replace(&mut running.accepted, true)
        {
            let links = [&self.caller.link].into_iter().chain(&running.waiters);
            self.caller.send_receipt(links, self.id, &entry.accepted, next_id);
        }
    }
}

impl Caller {
    pub(super) fn send_receipt<'a>(
        &self,
        links: impl IntoIterator<Item = &'a Link>,
        id: u64,
        accepted: &Stamp,
        next_id: u64,
    ) {
        let (operation_id, accepted_cut) = (self.operation_id(id), accepted.cut);
        let receipt = Receipt { operation_id, accepted_cut, next_id };
        let added = echoes(self.shared.routes.protocol().0.additions.receipt, accepted, accepted);
        for link in links {
            link.send(|out| out.receipt(id, &out.format.built_in(&receipt, &added), accepted));
        }
    }

    fn announce(&self, id: u64, running: &Running, outcome: &Outcome) {
        let links = [&self.link].into_iter().chain(&running.waiters);
        // A frame says what kind it is, so the outcome can follow the receipt under the same ID.
        if !running.accepted || self.speech.format.has_frames() {
            return links.for_each(|link| link.answer(id, outcome));
        }
        let (operation_id, (result, error)) =
            (self.operation_id(id), result_and_error(&outcome.result));
        let (state, stamp) = (operation_state(&outcome.result), &outcome.stamp);
        let outcome = session::Outcome {
            operation_id: operation_id.clone(),
            state,
            result,
            error,
            cut: stamp.cut,
        };
        let mut params = built_in(&OpCompletedNotification { operation_id, outcome });
        append_fields(&mut params, 2, stamp.added());
        let params = Body::json(params);
        links.for_each(|link| {
            link.send(|out| out.notification(OpCompletedNotification::NAME, &params, Some(stamp)))
        });
    }

    /// No client reads a line over the limit, so an outcome that large becomes one that it can.
    fn fit_to_line(&self, result: Encoded) -> Encoded {
        match result {
            Ok(result) => match self.shared.fits_a_line(&result.bytes) {
                Ok(()) => Ok(result),
                Err(cause) => Err(Fault::of(
                    session::ResourceLimit,
                    format!("the handler ran, but its result cannot be sent: {cause}"),
                )),
            },
            Err(error) => match self.shared.fits_a_line(&built_in(&*error)) {
                Ok(()) => Err(error),
                Err(cause) => Err(Box::new(Fault {
                    detail: Some(format!("the rest is left out: {cause}")),
                    details: None,
                    ..*error
                })),
            },
        }
    }
}

impl Link {
    pub(super) fn answer(&self, id: u64, outcome: &Outcome) {
        self.send(|out| match &outcome.result {
            Ok(result) => out.success(id, result, Some(&outcome.stamp)),
            Err(fault) => out.failure(Some(id), fault),
        });
    }
}
