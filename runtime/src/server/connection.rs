//! One connection of the server, with no I/O: bytes and the time go in, and bytes come out.
//!
//! The caller reads into [`Connection::input`] while [`Connection::advance`] says that it wants more,
//! writes out what [`Connection::take_output`] gives, and drops the connection when the peer is gone or
//! when it [is closed](Connection::is_closed) and has nothing left to write.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Waker};
use std::time::{Duration, Instant};

use super::call::{Caller, Speech};
use super::hello::{Refusal, admit_one_liner, greet};
use super::link::Link;
use super::session::Attachment;
use super::shared::{Shared, count};
use crate::access::has_room;
use crate::encoding::View;
use crate::session::{
    self, Fault, StreamReason, StreamStatus, SubDataNotification, SubExpiredNotification,
};
use crate::state::streams::{Delivery, Outlet};
use crate::wire::lines::{Lines, TooLong};
use crate::wire::output::Output;
use crate::wire::preface::{Preface, agreement};
use crate::wire::request::{self, Envelope, Rejection};
use crate::wire::write::Format;
use crate::{Credentials, Identity, Notification, lock, wire};

pub(crate) struct Connection {
    lines: Lines,
    last_line: Instant,
    /// Lines and frames handled since that was last asked.
    handled: usize,
    peer: Peer,
}

struct Peer {
    shared: Arc<Shared>,
    link: Link,
    credentials: Option<Credentials>,
    speech: Speech,
    caller: Option<Arc<Caller>>,
    /// Answers hello, once the commits of the session's earlier connection are done.
    welcoming: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
}

impl Connection {
    pub(crate) fn new(shared: Arc<Shared>, credentials: Option<Credentials>, now: Instant) -> Self {
        let (link, limits) = (Link::new(shared.version, &shared.limits, now), &shared.limits);
        let (mut pool, account) =
            (lock(&shared.pool), Identity { credentials, name: None }.account());
        let holders = pool.pending.iter().map(|(_, holder)| *holder);
        if !has_room(holders.clone(), account, limits.pending_connections, limits.peers) {
            let oldest = holders.clone().position(|holder| holder == account).unwrap_or(0);
            pool.pending.remove(oldest).iter().for_each(|(link, _)| link.close());
        }
        pool.pending.push_back((link.clone(), account));
        drop(pool);
        let speech = Speech {
            format: Format { version: shared.version, ..Format::default() },
            ..Speech::default()
        };
        Self {
            lines: Lines::default(),
            last_line: now,
            handled: 0,
            peer: Peer { shared, link, credentials, speech, caller: None, welcoming: None },
        }
    }

    pub(crate) fn input(&mut self) -> &mut Lines {
        &mut self.lines
    }

    /// Does all that it can with what has been read. True if it wants more input.
    pub(crate) fn advance(&mut self, now: Instant, cx: &mut Context<'_>) -> bool {
        self.peer.link.unpark();
        self.peer.deliver();
        let wants_input = loop {
            self.peer.welcoming.take_if(|welcoming| welcoming.as_mut().poll(cx).is_ready());
            if self.peer.welcoming.is_some() || !self.peer.link.has_room() {
                // It is not the peer that is silent.
                self.last_line = now;
                break false;
            }
            let is_framed = self.peer.speech.format.has_frames();
            let (limit, name) = self.peer.line_limit();
            match self.lines.next_as(is_framed, limit) {
                Ok(None) => break true,
                Ok(Some(line)) => {
                    self.last_line = now;
                    self.handled += 1;
                    if is_framed {
                        self.peer.handle_frame(line, now)
                    } else {
                        self.peer.handle_line(line, now)
                    }
                }
                Err(TooLong) => {
                    self.peer.reject(
                        None,
                        Fault::of(
                            session::ProtocolLineLimit,
                            format!("a line may have {limit} bytes at most, by `{name}`"),
                        ),
                    );
                    self.peer.link.close();
                }
            }
        };
        self.peer.deliver();
        if now >= self.idle_deadline() {
            tracing::debug!("closing an idle connection");
            self.peer.link.close();
        }
        wants_input
    }

    pub(crate) fn take_count_handled(&mut self) -> usize {
        std::mem::take(&mut self.handled)
    }

    /// When to call `advance` even if nothing has happened.
    pub(crate) fn idle_deadline(&self) -> Instant {
        self.last_line + self.peer.shared.limits.idle_line
    }

    /// A one-liner's items are held back by nothing but its socket, so a pause there is no fault.
    pub(crate) fn write_timeout(&self) -> Duration {
        let limits = &self.peer.shared.limits;
        self.peer.one_liner().map_or(limits.write, |_| limits.idle_line.max(limits.write))
    }

    pub(crate) fn take_output(&mut self, empty: &mut Output) {
        self.peer.link.take_output(empty);
        // A one-liner sends no acknowledgements or keepalives. That it takes its output stands for both.
        if let Some(caller) = self.peer.one_liner().filter(|_| !empty.is_empty()) {
            let state = caller.session.state();
            state
                .ledger
                .running()
                .filter_map(|(_, running)| running.signal.as_ref())
                .for_each(|signal| signal.acknowledge_all());
            drop(state);
            self.last_line = self.peer.shared.platform.now();
        }
    }

    /// Whether it must stay open after the peer's last byte. `echo` has ended long before its answer.
    pub(crate) fn owes_answers(&self) -> bool {
        self.peer.one_liner().is_some_and(|caller| caller.session.state().unfinished > 0)
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.peer.link.is_closed()
    }

    /// Asks for `waker` to be woken by new output. False if there is some already.
    pub(super) fn park(&self, waker: &Waker) -> bool {
        self.peer.link.park(waker);
        !self.peer.link.has_news()
    }
}

impl Peer {
    fn one_liner(&self) -> Option<&Caller> {
        self.caller.as_deref().filter(|caller| caller.session.is_one_liner())
    }

    /// A peer that has shown no token must cost little.
    fn line_limit(&self) -> (usize, &'static str) {
        let limits = &self.shared.limits;
        match self.caller {
            None if limits.hello_bytes < limits.line_bytes => (limits.hello_bytes, "hello_bytes"),
            _ => (limits.line_bytes, "line_bytes"),
        }
    }

    fn handle_line(&mut self, line: &[u8], now: Instant) {
        let Ok(line) = str::from_utf8(line) else {
            return self.reject_envelope(Rejection::Malformed("the line is not UTF-8".to_owned()));
        };
        let version = self.shared.version;
        if let Some(caller) = &self.caller
            && let Some(envelope) = request::guess(line, version)
            && let prepared @ Some((_, Ok(_))) = caller.prepare(&envelope)
        {
            self.link.hear(now);
            return caller
                .admit(&envelope, prepared)
                .unwrap_or_else(|fault| self.reject(envelope.id, fault));
        }
        if let Some(preface) = Preface::read(line).filter(|_| self.caller.is_none()) {
            return self.handle_preface(preface);
        }
        let is_notification =
            |name: &str| self.shared.routes.find(name).is_some_and(|route| route.is_notification());
        match request::parse(line, version, is_notification) {
            Ok(envelope) => self.handle(&envelope, now),
            Err(rejection) => self.reject_envelope(rejection),
        }
    }

    fn handle_frame(&mut self, frame: &[u8], now: Instant) {
        match request::unframe(frame, self.speech.format.envelope) {
            Ok(envelope) => self.handle(&envelope, now),
            Err(rejection) => self.reject_envelope(rejection),
        }
    }

    fn handle_preface(&mut self, preface: Result<Preface<'_>, String>) {
        let Preface { encoding, digest, .. } = match preface {
            Ok(preface) if preface.version == self.shared.version => preface,
            Ok(_) => return self.reject_envelope(Rejection::VersionMismatch),
            Err(cause) => return self.reject_envelope(Rejection::Malformed(cause)),
        };
        let Some(agreed) = self.shared.routes.agree(encoding, digest) else {
            let cause = "the server was built from another version of the schema, and postcard needs the same on both sides; build them from one, or use JSON or protobuf";
            return self.refuse(None, Fault::of(session::ProtocolVersionMismatch, cause).into());
        };
        self.link.send(|out| _ = out.text(&agreement(encoding)).text("\n"));
        self.speech =
            Speech { format: Format { envelope: encoding, ..self.speech.format }, agreed };
        self.link.set_format(self.speech.format);
    }

    fn handle(&mut self, envelope: &Envelope<'_>, now: Instant) {
        match (&self.caller, envelope.id.filter(|_| envelope.method == wire::HELLO)) {
            (Some(caller), None) => {
                self.link.hear(now);
                let admitted = caller.admit(envelope, caller.prepare(envelope));
                admitted.unwrap_or_else(|fault| self.reject(envelope.id, fault));
            }
            (Some(_), id) => {
                self.reject(id, Fault::of(session::AuthDenied, "hello comes first, and once"))
            }
            (None, Some(id)) => self.hello(id, envelope.params.unwrap_or(View::Json("{}")), now),
            (None, None) => {
                match admit_one_liner(
                    &self.shared,
                    (&self.link, self.speech.clone()),
                    self.credentials,
                    now,
                ) {
                    Ok(caller) => {
                        self.caller = Some(Arc::new(caller));
                        self.handle(envelope, now);
                    }
                    Err(refusal) => self.refuse(envelope.id, refusal),
                }
            }
        }
    }

    fn hello(&mut self, id: u64, params: View<'_>, now: Instant) {
        if !self.shared.routes.has_built_ins_in(params.encoding()) {
            let fault =
                Fault::of(session::ProtocolInvalidParams, "hello takes JSON here; set `is_json`");
            return self.refuse(Some(id), fault.into());
        }
        self.speech.format.unasked = params.encoding();
        self.link.set_format(self.speech.format);
        match greet(&self.shared, (&self.link, self.speech.clone()), self.credentials, params, now)
        {
            Ok((caller, welcome)) => {
                let caller = Arc::clone(self.caller.insert(Arc::new(caller)));
                self.welcoming = Some(Box::pin(async move {
                    caller.session.gate.until_empty().await;
                    caller
                        .link
                        .send(|out| out.success(id, &out.format.built_in(&welcome, &[]), None));
                }));
            }
            Err(refusal) => self.refuse(Some(id), refusal),
        }
    }

    fn refuse(&self, id: Option<u64>, refusal: Refusal) {
        if let Refusal::Fault(fault) = refusal {
            self.reject(id, fault);
        }
        self.link.close();
    }

    fn reject_envelope(&self, rejection: Rejection) {
        let (fault, closes) = match rejection {
            Rejection::Malformed(cause) => {
                (Fault::of(session::ProtocolMalformed, cause), self.caller.is_none())
            }
            Rejection::BadNotification(cause) => {
                (Fault::of(session::ProtocolMalformed, cause), false)
            }
            Rejection::VersionMismatch => (
                Fault::of(
                    session::ProtocolVersionMismatch,
                    format!("`v` must be {}", self.shared.version),
                ),
                true,
            ),
        };
        self.reject(None, fault);
        if closes {
            self.link.close();
        }
    }

    /// Answers a line that used up no ID.
    fn reject(&self, id: Option<u64>, mut fault: Box<Fault>) {
        tracing::debug!(code = fault.code, id, "rejected a line");
        count(&self.shared.tally.rejected);
        // These two are about an ID that an earlier line did use up.
        fault.non_admitted =
            !fault.is::<session::RequestExpired>() && !fault.is::<session::RequestConflict>();
        self.link.send(|out| out.failure(id, &fault));
    }

    /// Pulls what this connection's streams are due, while there is room for it.
    fn deliver(&self) {
        if !self.link.take_streams_ready() {
            return;
        }
        while self.link.has_room() {
            let mut published = self.shared.hub.published();
            if self.link.holds_streams() {
                return;
            }
            let published_now = &mut *published;
            let deliveries = published_now.streams.poll_delivery(&self.link, &published_now.log);
            drop(published);
            if deliveries.is_empty() {
                return;
            }
            deliveries.into_iter().for_each(|delivery| self.send_delivery(delivery));
        }
        self.link.wake();
    }

    fn send_delivery(&self, delivery: Delivery) {
        match delivery {
            Delivery::Data(pending) => {
                let stamp = pending.stamp();
                let params = self.speech.format.built_in(&pending.to_notification(), stamp.added());
                self.link
                    .send(|out| out.notification(SubDataNotification::NAME, &params, Some(stamp)));
            }
            Delivery::Ended(StreamStatus { stream_id, state, reason }) => {
                self.link
                    .send(|out| out.tell(&SubExpiredNotification { stream_id, state, reason }));
            }
        }
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let Self { shared, link, caller, .. } = self;
        link.close();
        link.take_output(&mut Output::default());
        let mut pool = lock(&shared.pool);
        pool.pending.retain(|(other, _)| other != link);
        pool.greeted.retain(|(other, _)| other != link);
        drop(pool);
        let Some(caller) = caller else { return };
        let mut state = caller.session.state();
        let now = shared.platform.now();
        if link.is_current() {
            let next = if caller.session.is_one_liner() {
                Attachment::Ended
            } else {
                Attachment::Detached { since: now }
            };
            state.fence(next, "connection.lost");
        }
        drop(state);
        shared.hub.published().streams.handle_outlet_lost(link, StreamReason::ConnectionLost, true);
        if caller.session.is_one_liner() {
            shared.sweep_sessions(&mut lock(&shared.sessions), now);
        }
    }
}
