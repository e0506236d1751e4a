//! The client's side of a session, with no I/O: lines and the time go in, and bytes come out.
//!
//! The driver calls `handle_connected`, then `handle_input` after each read and `poll_output` after any
//! change or at `poll_timeout`, then `handle_disconnected`. It starts over while `needs_connection`.
//!
//! A request gets its ID when it is first sent, and keeps it. After a resume every unanswered request
//! goes out again under that ID, and the server's ledger decides whether it runs.

mod answers;
mod outcomes;
mod requests;
mod tables;
mod watches;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use self::requests::Request;
pub(crate) use self::requests::{Key, Style};
use self::tables::{Numbered, Queue};
use self::watches::{Record, Watch};
use super::ConnectionError;
use crate::Notice;
use crate::codec::{Data, Reader, named};
use crate::encoding::{Body, View};
use crate::session::*;
use crate::wire::lines::{Lines, TooLong};
use crate::wire::output::Output;
use crate::wire::preface::{Preface, agreement};
use crate::wire::reply::{self, Message};
use crate::wire::write::{Format, Writer, built_in};
use crate::{Encoding, Json, Notification, wire};

const KEEPALIVE_EVERY: Duration = Duration::from_secs(2);
/// How long `close` waits for the server to confirm.
pub(crate) const CLOSE_WAIT: Duration = Duration::from_secs(1);
/// What the wire allows of a server that does not say.
const DEFAULT_LINE_BYTES: usize = 4 << 20;
const DEFAULT_WINDOW: usize = 32;
/// Notifications that wait to be taken. Past this, the oldest is dropped.
const NOTICES: usize = 256;

#[derive(Clone)]
pub(crate) struct Settings {
    /// `None` takes whichever the server speaks.
    pub(crate) version: Option<u32>,
    pub(crate) encoding: Encoding,
    /// The contract that a preface names.
    pub(crate) digest: Option<&'static str>,
    pub(crate) name: Option<String>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) reconnect_for: Duration,
    pub(crate) resume: Option<Resume>,
    pub(crate) keep_session: bool,
    /// What a watch asks for. `None` is as much as the server allows, up to 8.
    pub(crate) credit: Option<u32>,
}

enum Phase {
    /// No connection, or one that is of no more use.
    Down,
    /// Hello is sent.
    Greeting,
    Up,
    Ended(ConnectionError),
}

pub(crate) struct Machine {
    settings: Settings,
    version: u32,
    phase: Phase,
    /// The server has agreed to this connection's preface.
    reads_frames: bool,
    /// When to give up on getting a connection, and what to blame.
    outage: Option<(Instant, ConnectionError)>,
    /// Set by `close`. The time to stop waiting for the server is filled in when the clock is next seen.
    closing: Option<Option<Instant>>,
    welcome: Option<Welcome>,
    /// The longest line that the server takes.
    line_bytes: usize,
    was_welcomed: bool,
    next_id: u64,
    last_key: Key,
    requests: Numbered<Request>,
    /// Requests that have no ID yet. Urgent ones pass those that wait for the window.
    unsent: VecDeque<Key>,
    urgent: VecDeque<Key>,
    /// Requests that have an ID and no outcome.
    sent: Queue<Key>,
    /// The requests up to this one have their deadline.
    timed: Key,
    deadlines: Queue<Instant>,
    /// When to send again what the server turned away as busy.
    retry_at: Option<Instant>,
    watches: BTreeMap<Key, Watch>,
    notices: VecDeque<Notice>,
    output: Output,
    keepalive_at: Instant,
    /// Tasks that wait for the phase to change, or for a notice.
    observers: Vec<Waker>,
}

/// The wire's own requests are JSON in every encoding.
fn own<T: Data>(value: &T) -> Body {
    Body::json(built_in(value))
}

fn decode<T: Data>(json: &str) -> Result<T, ConnectionError> {
    decode_view(View::Json(json))
}

fn decode_view<T: Data>(view: View<'_>) -> Result<T, ConnectionError> {
    view.decode(named(), Reader::Client).map_err(unreadable)
}

fn decode_body<T: Data>(body: &Body) -> Result<T, ConnectionError> {
    body.decode(named()).map_err(unreadable)
}

fn unreadable(invalid: crate::Invalid) -> ConnectionError {
    ConnectionError::Protocol(invalid.to_string())
}

impl Machine {
    pub(crate) fn new(settings: Settings, now: Instant) -> Self {
        Self {
            version: settings.version.unwrap_or(1),
            outage: Some((
                now + settings
                    .timeout
                    .unwrap_or(settings.reconnect_for)
                    .max(settings.reconnect_for),
                ConnectionError::TimedOut,
            )),
            settings,
            phase: Phase::Down,
            reads_frames: false,
            closing: None,
            welcome: None,
            line_bytes: DEFAULT_LINE_BYTES,
            was_welcomed: false,
            next_id: 1,
            last_key: 0,
            requests: Numbered::default(),
            unsent: VecDeque::new(),
            urgent: VecDeque::new(),
            sent: Queue::default(),
            timed: 0,
            deadlines: Queue::default(),
            retry_at: None,
            watches: BTreeMap::new(),
            notices: VecDeque::new(),
            output: Output::default(),
            keepalive_at: now,
            observers: Vec::new(),
        }
    }

    pub(crate) fn needs_connection(&self) -> bool {
        matches!(self.phase, Phase::Down)
    }

    pub(crate) fn ending(&self) -> Option<&ConnectionError> {
        if let Phase::Ended(cause) = &self.phase { Some(cause) } else { None }
    }

    pub(crate) fn credentials(&self) -> Option<&Resume> {
        self.settings.resume.as_ref()
    }

    fn read_limit(&self) -> usize {
        self.line_bytes.max(DEFAULT_LINE_BYTES)
    }

    fn window(&self) -> usize {
        self.welcome
            .as_ref()
            .and_then(|welcome| welcome.requests_in_flight)
            .map_or(DEFAULT_WINDOW, |window| window as usize)
    }

    fn server_is_seamwire(&self) -> bool {
        self.welcome
            .iter()
            .flat_map(|welcome| &welcome.extensions)
            .flatten()
            .any(|name| name == wire::OWN_EXTENSION)
    }

    fn format(&self) -> Format {
        Format { version: self.version, envelope: self.settings.encoding, unasked: Encoding::Json }
    }

    fn writer(&mut self) -> Writer<'_> {
        Writer { format: self.format(), out: &mut self.output }
    }

    /// A notification that finds no connection is dropped: none of them matters to the next one.
    fn notify(&mut self, method: &str, params: &Body) {
        if matches!(self.phase, Phase::Up) {
            self.writer().notification(method, params, None);
        }
    }

    pub(crate) fn handle_connected(&mut self, token: String) {
        if self.needs_connection() {
            let resume = self.settings.resume.clone();
            let hello = Hello {
                token,
                client_name: self.settings.name.clone(),
                create_session: resume.is_none(),
                resume,
            };
            self.output.clear();
            let Settings { encoding, digest, .. } = self.settings;
            if encoding != Encoding::Json {
                self.output
                    .own
                    .extend(Preface { encoding, version: self.version, digest }.line().bytes());
            }
            self.writer().request(1, wire::HELLO, &own(&hello));
            (self.phase, self.reads_frames) = (Phase::Greeting, false);
        }
    }

    /// Also for an attempt to connect that failed.
    pub(crate) fn handle_disconnected(&mut self, cause: ConnectionError, now: Instant) {
        if self.ending().is_some() {
            return;
        }
        if self.welcome.is_none() {
            return self.end(cause);
        }
        let give_up_at = self.outage.take().map_or(now + self.settings.reconnect_for, |(at, _)| at);
        (self.phase, self.outage) = (Phase::Down, Some((give_up_at, cause)));
        self.output.clear();
        self.lose_streams();
    }

    pub(crate) fn handle_input(&mut self, lines: &mut Lines, now: Instant) {
        let input = lines.buffer();
        loop {
            let limit = self.read_limit();
            match lines.next_as(self.reads_frames, limit) {
                Ok(Some(line)) => self.handle_line(line, &input, now),
                Ok(None) => return,
                Err(TooLong) => {
                    return self.end(ConnectionError::Protocol(format!(
                        "it sent a line of more than {limit} bytes"
                    )));
                }
            }
        }
    }

    /// Whether the last connection got as far as a welcome, so that the next may follow at once.
    pub(crate) fn take_progress(&mut self) -> bool {
        std::mem::take(&mut self.was_welcomed)
    }

    fn handle_line(&mut self, line: &[u8], input: &Arc<Vec<u8>>, now: Instant) {
        let encoding = self.settings.encoding;
        let message = match self.reads_frames {
            true => reply::unframe(line, encoding, self.version),
            false if encoding != Encoding::Json && line == agreement(encoding).as_bytes() => {
                return self.reads_frames = true;
            }
            false => reply::parse(line),
        };
        let handled = match (message, &self.phase) {
            (_, Phase::Down | Phase::Ended(_)) => Ok(()),
            (Err(invalid), _) => Err(ConnectionError::Protocol(format!(
                "it sent a line that is no message: {invalid}"
            ))),
            (Ok(Message::Notification { method, params }), _) => {
                self.handle_notification(&method, params)
            }
            (Ok(Message::Receipt { id }), _) => return self.handle_receipt(id),
            (Ok(Message::Item { id, item }), _) => self.handle_item(id, item.to_body()),
            (Ok(Message::Response { version, outcome, .. }), Phase::Greeting) => {
                self.handle_welcome(version, outcome, now)
            }
            (Ok(Message::Response { id: Some(id), outcome, .. }), Phase::Up) => {
                self.handle_response(id, outcome, input, now)
            }
            // It answers a notification, which nothing waits for.
            (Ok(Message::Response { outcome, .. }), Phase::Up) => {
                tracing::warn!(
                    code = outcome.err().map(|fault| fault.code),
                    "the server refused a line"
                );
                Ok(())
            }
        };
        handled.unwrap_or_else(|cause| self.end(cause));
    }

    fn handle_welcome(
        &mut self,
        version: u32,
        outcome: Result<View<'_>, Box<Fault>>,
        now: Instant,
    ) -> Result<(), ConnectionError> {
        let mut welcome: Welcome = match outcome {
            Ok(result) => decode_view(result)?,
            Err(fault) if fault.is::<ProtocolMalformed>() && self.format().has_frames() => {
                let cause = format!(
                    "it does not speak {}, so connect with JSON ({fault})",
                    self.settings.encoding
                );
                return Err(ConnectionError::Protocol(cause));
            }
            Err(fault) if !fault.is::<ProtocolVersionMismatch>() || version == self.version => {
                return Err(ConnectionError::Refused(fault));
            }
            Err(_) if self.settings.version.is_some() => {
                return Err(ConnectionError::VersionMismatch {
                    client: self.version,
                    server: version,
                });
            }
            // The refusal is in the server's own version, which is all that was missing.
            Err(_) => {
                (self.version, self.settings.version, self.phase) =
                    (version, Some(version), Phase::Down);
                return Ok(());
            }
        };
        if let Some(resume_credential) = welcome.resume_credential.take() {
            let (instance_id, session_id) =
                (welcome.instance_id.to_string(), welcome.session_id.to_string());
            self.settings.resume = Some(Resume { instance_id, session_id, resume_credential });
        }
        let (server_next, line_bytes) = (welcome.next_id, welcome.limits.get("line_bytes"));
        self.line_bytes =
            line_bytes.map_or(DEFAULT_LINE_BYTES, |&bytes| bytes.try_into().unwrap_or(usize::MAX));
        (self.phase, self.outage, self.welcome) = (Phase::Up, None, Some(welcome));
        (self.keepalive_at, self.was_welcomed) = (now + KEEPALIVE_EVERY, true);
        self.resend_all(server_next)?;
        self.reopen_streams();
        self.observers.drain(..).for_each(Waker::wake);
        Ok(())
    }

    fn handle_notification(&mut self, method: &str, params: &str) -> Result<(), ConnectionError> {
        match method {
            OpCompletedNotification::NAME => self.handle_completed(decode(params)?, params),
            OpItemNotification::NAME => {
                let OpItemNotification { operation_id, item } = decode(params)?;
                self.handle_item(
                    Self::id_of(&operation_id).unwrap_or(0),
                    Body::json(item.as_str()),
                )?;
            }
            SubDataNotification::NAME => self.handle_record(Record::parse(params)?)?,
            SubExpiredNotification::NAME => self.handle_stream_ended(&decode(params)?),
            SysShutdownNotification::NAME => return Err(ConnectionError::Shutdown),
            _ => {
                if self.notices.len() == NOTICES {
                    self.notices.pop_front();
                }
                self.notices
                    .push_back(Notice { name: method.to_owned(), params: decode::<Json>(params)? });
                self.observers.drain(..).for_each(Waker::wake);
            }
        }
        Ok(())
    }

    /// Does what is due by `now`, and trades an empty buffer for the bytes to write.
    pub(crate) fn poll_output(&mut self, now: Instant, empty: &mut Output) {
        self.handle_timeout(now);
        if matches!(self.phase, Phase::Up) {
            if now >= self.keepalive_at {
                self.keepalive_at = now + KEEPALIVE_EVERY;
                self.notify("sys.keepalive", &Body::json("{}"));
                self.nudge_streams();
            }
            self.send_requests(now);
        }
        std::mem::swap(&mut self.output, empty);
    }

    /// What `poll_output` does about deadlines, for while nothing can be written.
    pub(crate) fn handle_timeout(&mut self, now: Instant) {
        self.expire_requests(now);
        if let Some(deadline) = &mut self.closing
            && now >= *deadline.get_or_insert(now + CLOSE_WAIT)
        {
            self.end(ConnectionError::Closed);
        }
        if let Some((_, cause)) = self.outage.take_if(|(give_up_at, _)| now >= *give_up_at) {
            self.end(cause);
        }
    }

    /// When to call `poll_output` again, or with `can_write` false, `handle_timeout`.
    pub(crate) fn poll_timeout(&self, can_write: bool) -> Option<Instant> {
        let to_write = [Some(self.keepalive_at), self.retry_at]
            .map(|at| at.filter(|_| can_write && matches!(self.phase, Phase::Up)));
        let to_fail = [
            self.deadlines.first().map(|(_, deadline)| deadline),
            self.closing.flatten(),
            self.outage.as_ref().map(|(at, _)| *at),
        ];
        to_write.into_iter().chain(to_fail).flatten().min()
    }

    /// Ends the session on the server too, unless it is to be kept or the server cannot.
    pub(crate) fn close(&mut self) {
        if self.closing.replace(self.closing.flatten()).is_some() {
            return;
        }
        if self.settings.keep_session || !self.server_is_seamwire() {
            return self.end(ConnectionError::Closed);
        }
        self.submit_close();
    }

    pub(crate) fn end(&mut self, cause: ConnectionError) {
        if self.ending().is_none() {
            self.phase = Phase::Ended(cause.clone());
            (self.outage, self.retry_at) = (None, None);
            self.fail_requests(&cause);
            self.fail_watches(&cause);
            self.observers.drain(..).for_each(Waker::wake);
        }
    }

    fn observe<T>(&mut self, waker: &Waker) -> Poll<T> {
        if !self.observers.iter().any(|known| known.will_wake(waker)) {
            self.observers.push(waker.clone());
        }
        Poll::Pending
    }

    pub(crate) fn poll_welcome(&mut self, waker: &Waker) -> Poll<Result<Welcome, ConnectionError>> {
        match (&self.welcome, self.ending()) {
            (Some(welcome), _) => Poll::Ready(Ok(welcome.clone())),
            (None, Some(cause)) => Poll::Ready(Err(cause.clone())),
            (None, None) => self.observe(waker),
        }
    }

    pub(crate) fn poll_ended(&mut self, waker: &Waker) -> Poll<ConnectionError> {
        self.ending().cloned().map_or_else(|| self.observe(waker), Poll::Ready)
    }

    pub(crate) fn poll_notice(&mut self, waker: &Waker) -> Poll<Option<Notice>> {
        match self.notices.pop_front() {
            None => self.poll_ended(waker).map(|_| None),
            notice => Poll::Ready(notice),
        }
    }
}
