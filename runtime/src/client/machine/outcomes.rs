//! How a request ends, and how its caller learns of that.

use std::collections::VecDeque;
use std::task::{Poll, Waker};
use std::time::Instant;

use super::requests::{Key, Outcome, Request, Sink, Style};
use super::{Machine, own};
use crate::encoding::Body;
use crate::session::{Fault, OpCancelParams, OperationCancelled, OperationId};
use crate::{CallError, ConnectionError};

impl Machine {
    /// The wire is done with the request under this ID.
    pub(super) fn settle(&mut self, id: u64, outcome: Outcome) {
        if let Some(key) = self.sent.remove(id) {
            self.deliver(key, outcome);
        }
    }

    fn deliver(&mut self, key: Key, outcome: Outcome) {
        self.deadlines.remove(key);
        let Some(request) = self.requests.get_mut(&key) else { return };
        let (sink, was_admitted) = (request.sink, request.was_admitted);
        if sink == Sink::Caller {
            // A timeout has given its answer already.
            request.outcome.get_or_insert(outcome);
            return request.waker.take().into_iter().for_each(Waker::wake);
        }
        self.requests.remove(&key);
        match sink {
            Sink::Watch(watch) => self.handle_watch_answer(watch, outcome, was_admitted),
            Sink::Nudge(watch) => self.handle_nudge_answer(watch, outcome),
            Sink::Close => self.end(ConnectionError::Closed),
            Sink::Caller | Sink::Nobody => {}
        }
    }

    /// A request that has an ID stays on the wire after its deadline, since IDs may have no gap.
    pub(super) fn expire_requests(&mut self, now: Instant) {
        let Some(timeout) = self.settings.timeout else { return };
        let (deadline, first) =
            (now + timeout, std::mem::replace(&mut self.timed, self.last_key) + 1);
        let is_awaited = |request: &Request| {
            matches!(request.sink, Sink::Caller | Sink::Watch(_)) && request.outcome.is_none()
        };
        for key in
            (first..=self.last_key).filter(|key| self.requests.get(key).is_some_and(is_awaited))
        {
            self.deadlines.push(key, deadline);
        }
        while let Some((key, _)) = self.deadlines.first().filter(|(_, deadline)| now >= *deadline) {
            self.deadlines.remove(key);
            let cause = ConnectionError::TimedOut;
            match self.requests.get(&key).map(|request| (request.id, request.sink)) {
                Some((Some(id), Sink::Caller)) => self.deliver(key, Err(self.unknown(id, &cause))),
                Some((Some(_), Sink::Watch(watch))) => {
                    self.fail_watch(watch, CallError::StreamLost(cause))
                }
                _ => self.withdraw(key, CallError::NotSent(cause)),
            }
        }
    }

    fn withdraw(&mut self, key: Key, error: CallError) {
        let remove = |queue: &mut VecDeque<Key>| queue.remove(queue.binary_search(&key).ok()?);
        if remove(&mut self.unsent).or_else(|| remove(&mut self.urgent)).is_some() {
            self.deliver(key, Err(error));
        }
    }

    pub(super) fn fail_requests(&mut self, cause: &ConnectionError) {
        for (id, key) in std::mem::take(&mut self.sent).iter() {
            self.deliver(key, Err(self.unknown(id, cause)));
        }
        for key in
            std::mem::take(&mut self.urgent).into_iter().chain(std::mem::take(&mut self.unsent))
        {
            self.deliver(key, Err(CallError::NotSent(cause.clone())));
        }
    }

    /// Asks for an operation to stop. One that has not been sent never is.
    pub(crate) fn cancel(&mut self, key: Key) {
        match self.requests.get(&key).and_then(|request| request.id) {
            None => self.withdraw(
                key,
                CallError::Failed(Fault::of(
                    OperationCancelled,
                    "it was cancelled before it was sent",
                )),
            ),
            Some(id) if self.sent.get(id).is_some() => {
                let params = own(&OpCancelParams { operation_id: self.operation_id(id) });
                self.enqueue("op.cancel", params, Style::Method, Sink::Nobody);
            }
            Some(_) => {}
        }
    }

    /// The operation's ID, once it has been sent.
    pub(crate) fn assigned_id(&self, key: Key) -> Option<OperationId> {
        Some(self.operation_id(self.requests.get(&key)?.id?))
    }

    /// Nobody will ask for the outcome. The request itself goes on.
    pub(crate) fn abandon(&mut self, key: Key) {
        self.drop_items(key);
        let Some(request) = self.requests.get_mut(&key) else { return };
        request.sink = Sink::Nobody;
        let is_under_way =
            request.id.map_or(request.outcome.is_none(), |id| self.sent.get(id).is_some());
        if !is_under_way {
            self.requests.remove(&key);
        }
    }

    /// From now on, items are acknowledged and dropped as they come.
    pub(crate) fn drop_items(&mut self, key: Key) {
        if let Some(request) =
            self.requests.get_mut(&key).filter(|request| request.style == Style::Stream)
        {
            request.style = Style::Operation;
            while self.take_item(key).is_some() {}
        }
    }

    /// Gives the outcome once. Call `abandon` afterwards, or instead.
    pub(crate) fn poll_outcome(&mut self, key: Key, waker: &Waker) -> Poll<Outcome> {
        let Some(request) = self.requests.get_mut(&key) else {
            return Poll::Ready(Err(CallError::NotSent(ConnectionError::Closed)));
        };
        match &mut request.outcome {
            Some(outcome) => Poll::Ready(std::mem::replace(outcome, Ok(Body::default()))),
            None => {
                request.waker = Some(waker.clone());
                Poll::Pending
            }
        }
    }

    /// `None` once the operation has its outcome and every item is taken.
    pub(crate) fn poll_item(&mut self, key: Key, waker: &Waker) -> Poll<Option<Body>> {
        match (self.take_item(key), self.requests.get_mut(&key)) {
            (None, Some(request)) if request.outcome.is_none() => {
                request.waker = Some(waker.clone());
                Poll::Pending
            }
            (item, _) => Poll::Ready(item),
        }
    }
}
