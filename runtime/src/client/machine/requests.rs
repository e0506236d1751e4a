//! Making requests, and giving them their IDs.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::LazyLock;
use std::task::Waker;
use std::time::Instant;

use super::{Machine, Phase};
use crate::encoding::{Body, View};
use crate::json::nests_deeper;
use crate::registry::Kind;
use crate::session::REGISTRY;
use crate::wire::write::Writer;
use crate::{CallError, ConnectionError, Invalid, Json, wire};

/// Requests that may wait for an ID, and items that may wait to be taken.
pub(super) const QUEUED: usize = 65_536;

/// Names a request or a watch within this client. It never goes on the wire.
pub(crate) type Key = u64;

/// A result in JSON may have the rest of its line behind it.
pub(super) type Outcome = Result<Body, CallError>;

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
    method: Cow<'static, str>,
    params: Body,
    pub(super) style: Style,
    pub(super) sink: Sink,
    pub(super) id: Option<u64>,
    /// The server had admitted it before the present connection.
    pub(super) was_admitted: bool,
    /// The server turned it away without using up its ID.
    pub(super) turned_away: bool,
    pub(super) busy_answers: u32,
    pub(super) items: VecDeque<Body>,
    pub(super) items_taken: u64,
    pub(super) outcome: Option<Outcome>,
    /// Kept for a stream only: the `outcome` of its `op.completed`.
    pub(super) completion: Option<Json>,
    pub(super) waker: Option<Waker>,
}

/// Whether it is a built-in that the server answers even when the session's window is full.
fn is_control(method: &str) -> bool {
    static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let controls =
            REGISTRY.entries().filter(|entry| entry.kind == Kind::Method && entry.concurrent);
        controls.map(|entry| entry.name).collect()
    });
    NAMES.contains(&method)
}

impl Machine {
    pub(crate) fn submit(
        &mut self,
        method: impl Into<Cow<'static, str>>,
        params: Body,
        style: Style,
    ) -> Result<Key, CallError> {
        self.check_sendable(&params)?;
        Ok(self.enqueue(method, params, style, Sink::Caller))
    }

    /// Sends a user's notification, if there is a connection for it.
    pub(crate) fn submit_notification(
        &mut self,
        method: &str,
        params: &Body,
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
    fn check_sendable(&self, params: &Body) -> Result<(), CallError> {
        let (len, limit) = (params.bytes.len(), self.line_bytes);
        let json = if let Ok(View::Json(text)) = params.view() { Some(text) } else { None };
        let problem = match self.ending() {
            Some(cause) => return Err(CallError::NotSent(cause.clone())),
            None if self.closing.is_some() => {
                return Err(CallError::NotSent(ConnectionError::Closed));
            }
            None if self.unsent.len() + self.urgent.len() >= QUEUED => {
                return Err(CallError::NotSent(ConnectionError::Overloaded));
            }
            None if json.is_some_and(|json| !json.starts_with('{')) => {
                "they must be a JSON object".to_owned()
            }
            None if len + wire::ENVELOPE_BYTES > limit => {
                format!("they take {len} bytes, and a whole line may take {limit}")
            }
            None if json.is_some_and(|json| nests_deeper(json, wire::PARAMS_DEPTH)) => {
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
        method: impl Into<Cow<'static, str>>,
        params: Body,
        style: Style,
        sink: Sink,
    ) -> Key {
        let (key, method) = (self.next_key(), method.into());
        // Closing stays behind the calls that were made before it.
        let passes = sink != Sink::Close && is_control(&method);
        let request = Request {
            method,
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
            completion: None,
            waker: None,
        };
        self.requests.insert(key, request);
        if passes { &mut self.urgent } else { &mut self.unsent }.push_back(key);
        key
    }

    pub(super) fn submit_close(&mut self) {
        self.enqueue("session.close", Body::json("{}"), Style::Method, Sink::Close);
    }

    fn transmit(&mut self, id: u64, key: Key) {
        let format = self.format();
        if let Some(request) = self.requests.get_mut(&key) {
            (request.id, request.turned_away) = (Some(id), false);
            Writer { out: &mut self.output, format }.request(id, &request.method, &request.params);
        }
    }

    pub(super) fn send_requests(&mut self, now: Instant) {
        if self.retry_at.take_if(|at| now >= *at).is_some() {
            let turned_away = self.sent.iter().filter(|(_, key)| {
                self.requests.get(key).is_some_and(|request| request.turned_away)
            });
            for (id, key) in turned_away.collect::<Vec<_>>() {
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
            self.sent.push(self.next_id, key);
            self.transmit(self.next_id, key);
            self.next_id += 1;
        }
    }

    /// `server_next` is the first ID that the server has not admitted.
    pub(super) fn resend_all(&mut self, server_next: u64) -> Result<(), ConnectionError> {
        if server_next > self.next_id && self.sent.len() > 0 {
            return Err(ConnectionError::Protocol(
                "another client has used this session".to_owned(),
            ));
        }
        (self.next_id, self.retry_at) = (self.next_id.max(server_next), None);
        for (id, key) in self.sent.clone().iter() {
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
}
