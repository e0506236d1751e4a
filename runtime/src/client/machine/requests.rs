//! A request's way from being made to having an outcome.

use std::collections::VecDeque;
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use super::{Machine, Phase, decode};
use crate::failure::fault;
use crate::json::nests_deeper;
use crate::registry::Kind;
use crate::session::*;
use crate::wire::write::{Writer, built_in};
use crate::{CallError, ConnectionError, Invalid, Json, wire};

/// Requests that may wait for an ID, and items that may wait to be taken.
const QUEUED: usize = 65_536;
const BUSY_PAUSE: Duration = Duration::from_millis(50);
/// Some servers answer the retry of a refused request with "busy" for good.
const BUSY_RETRIES: u32 = 20;

/// Names a request or a watch within this client. It never goes on the wire.
pub(crate) type Key = u64;

pub(super) type Outcome = Result<String, CallError>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Method,
    /// It may be answered with a receipt. Any items are dropped.
    Operation,
    /// An operation whose items are wanted.
    Stream,
}

/// Who gets the outcome.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sink {
    Caller,
    Nobody,
    Watch(Key),
    Nudge(Key),
    Close,
}

pub(super) struct Request {
    method: String,
    params: Vec<u8>,
    style: Style,
    sink: Sink,
    id: Option<u64>,
    /// The server had admitted it before the present connection.
    pub(super) was_admitted: bool,
    /// The server turned it away without using up its ID.
    turned_away: bool,
    busy_answers: u32,
    items: VecDeque<Json>,
    items_taken: u64,
    outcome: Option<Outcome>,
    waker: Option<Waker>,
}

/// Whether it is a built-in that the server answers even when the session's window is full.
fn is_control(method: &str) -> bool {
    REGISTRY
        .0
        .entries
        .iter()
        .take_while(|entry| entry.kind == Kind::Method)
        .any(|entry| entry.concurrent && entry.name == method)
}

impl Machine {
    pub(crate) fn submit(
        &mut self,
        method: &str,
        params: Vec<u8>,
        style: Style,
    ) -> Result<Key, CallError> {
        self.check_sendable(&params)?;
        Ok(self.enqueue(method, params, style, Sink::Caller))
    }

    /// Sends a user's notification, if there is a connection for it.
    pub(crate) fn submit_notification(
        &mut self,
        method: &str,
        params: &[u8],
        now: Instant,
    ) -> Result<(), CallError> {
        self.check_sendable(params)?;
        if !matches!(self.phase, Phase::Up) {
            return Err(CallError::NotSent(ConnectionError::Dropped));
        }
        self.send_requests(now);
        if !self.unsent.is_empty() || self.output.len() > self.read_limit() {
            return Err(CallError::NotSent(ConnectionError::Overloaded));
        }
        self.notify(method, params);
        Ok(())
    }

    /// The server answers a line that breaks the wire's own limits with no ID, so none may be sent.
    fn check_sendable(&self, params: &[u8]) -> Result<(), CallError> {
        let (text, limit) = (str::from_utf8(params).unwrap_or_default(), self.line_bytes());
        let problem = match self.ending() {
            Some(cause) => return Err(CallError::NotSent(cause.clone())),
            None if self.closing.is_some() => {
                return Err(CallError::NotSent(ConnectionError::Closed));
            }
            None if self.unsent.len() + self.urgent.len() >= QUEUED => {
                return Err(CallError::NotSent(ConnectionError::Overloaded));
            }
            None if !text.starts_with('{') => "they must be a JSON object".to_owned(),
            None if text.len() + wire::ENVELOPE_BYTES > limit => {
                format!("they take {} bytes, and a whole line may take {limit}", text.len())
            }
            None if nests_deeper(text, wire::PARAMS_DEPTH) => {
                format!("they nest more than {} levels deep", wire::PARAMS_DEPTH)
            }
            None => return Ok(()),
        };
        Err(CallError::InvalidParams(Invalid::new(problem)))
    }

    pub(super) fn next_key(&mut self) -> Key {
        self.last_key += 1;
        self.last_key
    }

    pub(super) fn enqueue(
        &mut self,
        method: &str,
        params: Vec<u8>,
        style: Style,
        sink: Sink,
    ) -> Key {
        let key = self.next_key();
        let request = Request {
            method: method.to_owned(),
            params,
            style,
            sink,
            id: None,
            was_admitted: false,
            turned_away: false,
            busy_answers: 0,
            items: VecDeque::new(),
            items_taken: 0,
            outcome: None,
            waker: None,
        };
        self.requests.insert(key, request);
        // Closing stays behind the calls that were made before it.
        let passes = sink != Sink::Close && is_control(method);
        if passes { &mut self.urgent } else { &mut self.unsent }.push_back(key);
        key
    }

    pub(super) fn submit_close(&mut self) {
        self.enqueue("session.close", b"{}".to_vec(), Style::Method, Sink::Close);
    }

    fn transmit(&mut self, id: u64, key: Key) {
        if let Some(request) = self.requests.get_mut(&key) {
            (request.id, request.turned_away) = (Some(id), false);
            Writer { out: &mut self.output, version: self.version }.request(
                id,
                &request.method,
                &request.params,
            );
        }
    }

    pub(super) fn send_requests(&mut self, now: Instant) {
        if self.retry_at.take_if(|at| now >= *at).is_some() {
            let turned_away = self.sent.iter().filter(|(_, key)| {
                self.requests.get(key).is_some_and(|request| request.turned_away)
            });
            for (id, key) in turned_away.map(|(&id, &key)| (id, key)).collect::<Vec<_>>() {
                self.transmit(id, key);
            }
        }
        while self.retry_at.is_none() {
            let is_close = |key: &Key| {
                self.requests.get(key).is_some_and(|request| request.sink == Sink::Close)
            };
            let may_go =
                self.sent.len() < self.window() || self.unsent.front().is_some_and(is_close);
            let urgent = self.urgent.front().copied().unwrap_or(Key::MAX);
            let ordinary = self.unsent.pop_front_if(|key| may_go && *key < urgent);
            let Some(key) = ordinary.or_else(|| self.urgent.pop_front()) else { break };
            self.sent.insert(self.next_id, key);
            self.transmit(self.next_id, key);
            self.next_id += 1;
        }
    }

    /// `server_next` is the first ID that the server has not admitted.
    pub(super) fn resend_all(&mut self, server_next: u64) -> Result<(), ConnectionError> {
        if server_next > self.next_id && !self.sent.is_empty() {
            return Err(ConnectionError::Protocol(
                "another client has used this session".to_owned(),
            ));
        }
        (self.next_id, self.retry_at) = (self.next_id.max(server_next), None);
        for (id, key) in self.sent.clone() {
            let Some(request) = self.requests.get_mut(&key) else { continue };
            request.was_admitted = id < server_next;
            // Items are not kept for a retry, so even a stream that ran to its end may have a hole.
            if request.was_admitted && request.style == Style::Stream {
                self.settle(id, Err(CallError::StreamLost(ConnectionError::Dropped)));
            } else {
                self.transmit(id, key);
            }
        }
        Ok(())
    }

    pub(super) fn handle_response(
        &mut self,
        id: u64,
        outcome: Result<&str, Box<Fault>>,
        now: Instant,
    ) -> Result<(), ConnectionError> {
        let Some((&key, request)) =
            self.sent.get(&id).and_then(|key| Some((key, self.requests.get(key)?)))
        else {
            return Ok(());
        };
        let refusal = match outcome {
            Ok(result) if request.style != Style::Method && self.is_receipt(id, result) => {
                self.deadlines.remove(&key);
                return Ok(());
            }
            Ok(result) => {
                self.settle(id, Ok(result.to_owned()));
                return Ok(());
            }
            Err(fault)
                if fault.non_admitted
                    || fault.is::<RequestExpired>()
                    || fault.is::<RequestConflict>() =>
            {
                fault
            }
            Err(fault)
                if fault.retryable
                    && fault.is::<CapacityBusy>()
                    && request.was_admitted
                    && !self.server_is_seamwire() =>
            {
                fault
            }
            Err(fault) => {
                self.settle(id, Err(CallError::Failed(fault)));
                return Ok(());
            }
        };
        self.handle_refusal(id, key, refusal, now)
    }

    /// The server has said nothing of what the request did, only that this sending of it did nothing.
    fn handle_refusal(
        &mut self,
        id: u64,
        key: Key,
        fault: Box<Fault>,
        now: Instant,
    ) -> Result<(), ConnectionError> {
        let Some(request) = self.requests.get_mut(&key) else { return Ok(()) };
        let may_pass = fault.is::<CapacityBusy>() || fault.is::<RequestGap>();
        request.busy_answers += u32::from(request.was_admitted);
        if may_pass && request.busy_answers <= BUSY_RETRIES {
            request.turned_away = true;
            self.retry_at.get_or_insert(now + BUSY_PAUSE);
            return Ok(());
        }
        let (was_admitted, is_expired) = (request.was_admitted, fault.is::<RequestExpired>());
        let cause = ConnectionError::Refused(fault);
        let error = if was_admitted || is_expired {
            self.unknown(id, &cause)
        } else {
            CallError::NotSent(cause.clone())
        };
        self.settle(id, Err(error));
        if may_pass || is_expired { Ok(()) } else { Err(cause) }
    }

    fn is_receipt(&self, id: u64, result: &str) -> bool {
        result.contains("\"accepted\"")
            && decode::<Receipt>(result)
                .is_ok_and(|receipt| receipt.operation_id == self.operation_id(id))
    }

    fn operation_id(&self, id: u64) -> OperationId {
        let ids = self
            .welcome
            .as_ref()
            .map(|welcome| wire::operation_id(&welcome.instance_id, &welcome.session_id, id));
        ids.unwrap_or_default().into()
    }

    fn unknown(&self, id: u64, cause: &ConnectionError) -> CallError {
        CallError::OutcomeUnknown { operation_id: self.operation_id(id), cause: cause.clone() }
    }

    fn id_of(operation_id: &OperationId) -> Option<u64> {
        operation_id.rsplit('/').next()?.parse().ok()
    }

    pub(super) fn handle_completed(&mut self, completed: OpCompletedNotification) {
        let crate::session::Outcome { result, error, .. } = completed.outcome;
        let outcome = error.map_or_else(
            || Ok(result.to_string()),
            |fault| Err(CallError::Failed(Box::new(fault))),
        );
        if let Some(id) = Self::id_of(&completed.operation_id) {
            self.settle(id, outcome);
        }
    }

    pub(super) fn handle_item(
        &mut self,
        OpItemNotification { operation_id, item }: OpItemNotification,
    ) -> Result<(), ConnectionError> {
        let Some(&key) = Self::id_of(&operation_id).and_then(|id| self.sent.get(&id)) else {
            return Ok(());
        };
        let Some(request) = self.requests.get_mut(&key) else { return Ok(()) };
        if request.items.len() >= QUEUED {
            return Err(ConnectionError::Protocol(
                "it sends items without waiting for credit".to_owned(),
            ));
        }
        request.items.push_back(item);
        request.waker.take().into_iter().for_each(Waker::wake);
        if request.style != Style::Stream {
            self.take_item(key);
        }
        Ok(())
    }

    fn take_item(&mut self, key: Key) -> Option<Json> {
        let request = self.requests.get_mut(&key)?;
        let item = request.items.pop_front()?;
        request.items_taken += 1;
        let (id, count) = (request.id?, request.items_taken);
        self.notify(
            "op.ack",
            &built_in(&OpAckNotification { operation_id: self.operation_id(id), count }),
        );
        Some(item)
    }

    /// The wire is done with the request under this ID.
    fn settle(&mut self, id: u64, outcome: Outcome) {
        if let Some(key) = self.sent.remove(&id) {
            self.deliver(key, outcome);
        }
    }

    fn deliver(&mut self, key: Key, outcome: Outcome) {
        self.deadlines.remove(&key);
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
        let fresh = self.requests.range(self.timed + 1..);
        let fresh = fresh.filter(|(_, request)| {
            matches!(request.sink, Sink::Caller | Sink::Watch(_)) && request.outcome.is_none()
        });
        self.deadlines.extend(fresh.map(|(&key, _)| (key, now + timeout)));
        self.timed = self.last_key;
        while let Some(due) = self.deadlines.first_entry().filter(|first| now >= *first.get()) {
            let (key, cause) = (due.remove_entry().0, ConnectionError::TimedOut);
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
        for (id, key) in std::mem::take(&mut self.sent) {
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
                CallError::Failed(fault(OperationCancelled, "it was cancelled before it was sent")),
            ),
            Some(id) if self.sent.contains_key(&id) => {
                let params = built_in(&OpCancelParams { operation_id: self.operation_id(id) });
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
            request.id.map_or(request.outcome.is_none(), |id| self.sent.contains_key(&id));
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
            Some(outcome) => Poll::Ready(std::mem::replace(outcome, Ok(String::new()))),
            None => {
                request.waker = Some(waker.clone());
                Poll::Pending
            }
        }
    }

    /// `None` once the operation has its outcome and every item is taken.
    pub(crate) fn poll_item(&mut self, key: Key, waker: &Waker) -> Poll<Option<Json>> {
        match (self.take_item(key), self.requests.get_mut(&key)) {
            (None, Some(request)) if request.outcome.is_none() => {
                request.waker = Some(waker.clone());
                Poll::Pending
            }
            (item, _) => Poll::Ready(item),
        }
    }
}
