//! The sending half of a connection, which any thread can add lines to.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use crate::lock;
use crate::state::limits::Limits;
use crate::state::streams::Outlet;
use crate::wire::output::Output;
use crate::wire::write::{Format, Writer};

/// With this much waiting, a connection takes no more requests until the peer has read some.
const CROWDED_BYTES: usize = 256 << 10;

#[derive(Clone)]
pub(crate) struct Link(Arc<Inner>);

struct Inner {
    outbox: Mutex<Outbox>,
    most_lines: usize,
    most_bytes: usize,
    /// False once its session has moved on without it.
    is_current: AtomicBool,
    retired: Notify,
    opened: Instant,
    /// Nanoseconds from `opened` to the last well-formed line.
    heard: AtomicU64,
    /// The ID of a `sub.watch` that is not answered yet, or 0. Streams wait for that answer.
    opening_stream: AtomicU64,
}

#[derive(Default)]
struct Outbox {
    format: Format,
    bytes: Output,
    lines: usize,
    streams_ready: bool,
    /// Nothing more is taken. What is here still goes out.
    closed: bool,
    /// Set only while the connection has nothing to do, so that it does not wake itself.
    parked: Option<Waker>,
}

impl Link {
    pub(super) fn new(version: u32, limits: &Limits, now: Instant) -> Self {
        Self(Arc::new(Inner {
            outbox: Mutex::new(Outbox {
                format: Format { version, ..Format::default() },
                ..Outbox::default()
            }),
            most_lines: limits.queued_lines,
            most_bytes: limits.queued_bytes,
            is_current: AtomicBool::new(true),
            retired: Notify::new(),
            opened: now,
            heard: AtomicU64::new(0),
            opening_stream: AtomicU64::new(0),
        }))
    }

    fn change<T>(&self, change: impl FnOnce(&mut Outbox) -> T) -> T {
        let mut outbox = lock(&self.0.outbox);
        let (changed, parked) = (change(&mut outbox), outbox.parked.take());
        drop(outbox);
        parked.into_iter().for_each(Waker::wake);
        changed
    }

    /// Queues a line whose number something else bounds: a request, or a window of credit.
    pub(super) fn send(&self, write: impl FnOnce(&mut Writer<'_>)) {
        self.queue(usize::MAX, write);
    }

    /// Queues a line unless `queued_lines` are waiting, and says whether it did.
    pub(super) fn offer(&self, write: impl FnOnce(&mut Writer<'_>)) -> bool {
        self.queue(self.0.most_lines, write)
    }

    fn queue(&self, most_lines: usize, write: impl FnOnce(&mut Writer<'_>)) -> bool {
        self.change(|outbox| {
            if outbox.bytes.len() > self.0.most_bytes {
                tracing::warn!("closing a connection that does not read what it is sent");
                *outbox =
                    Outbox { closed: true, parked: outbox.parked.take(), ..Outbox::default() };
            }
            let is_taken = !outbox.closed && outbox.lines < most_lines;
            if is_taken {
                outbox.lines += 1;
                write(&mut Writer { out: &mut outbox.bytes, format: outbox.format });
            }
            is_taken
        })
    }

    pub(super) fn set_format(&self, format: Format) {
        lock(&self.0.outbox).format = format;
    }

    pub(super) fn close(&self) {
        self.change(|outbox| outbox.closed = true);
    }

    pub(super) fn is_closed(&self) -> bool {
        lock(&self.0.outbox).closed
    }

    /// Half of `queued_lines` is left for what the handlers have to add.
    pub(super) fn has_room(&self) -> bool {
        let outbox = lock(&self.0.outbox);
        !outbox.closed
            && outbox.bytes.len() < CROWDED_BYTES.min(self.0.most_bytes)
            && outbox.lines < self.0.most_lines.div_ceil(2)
    }

    /// Trades an empty buffer for the queued lines.
    pub(super) fn take_output(&self, empty: &mut Output) {
        let mut outbox = lock(&self.0.outbox);
        outbox.lines = 0;
        std::mem::swap(&mut outbox.bytes, empty);
    }

    /// Whoever queues something from now on wakes `waker`.
    pub(super) fn park(&self, waker: &Waker) {
        lock(&self.0.outbox).parked = Some(waker.clone());
    }

    pub(super) fn unpark(&self) {
        lock(&self.0.outbox).parked = None;
    }

    pub(super) fn has_news(&self) -> bool {
        let outbox = lock(&self.0.outbox);
        !outbox.bytes.is_empty() || outbox.streams_ready || outbox.closed
    }

    pub(super) fn take_streams_ready(&self) -> bool {
        std::mem::take(&mut lock(&self.0.outbox).streams_ready)
    }

    pub(super) fn hold_streams(&self, until_answer_to: u64) {
        self.0.opening_stream.store(until_answer_to, Ordering::SeqCst);
    }

    pub(super) fn holds_streams(&self) -> bool {
        self.0.opening_stream.load(Ordering::SeqCst) != 0
    }

    pub(super) fn answered(&self, id: u64) {
        if self.0.opening_stream.load(Ordering::SeqCst) == id {
            self.hold_streams(0);
            self.wake();
        }
    }

    pub(super) fn is_current(&self) -> bool {
        self.0.is_current.load(Ordering::SeqCst)
    }

    pub(super) fn retire(&self) {
        self.0.is_current.store(false, Ordering::SeqCst);
        self.0.retired.notify_waiters();
    }

    pub(super) async fn retired(&self) {
        let retired = self.0.retired.notified();
        if self.is_current() {
            retired.await;
        }
    }

    pub(super) fn hear(&self, now: Instant) {
        let since = now.saturating_duration_since(self.0.opened);
        self.0.heard.store(since.as_nanos() as u64, Ordering::Relaxed);
    }

    pub(super) fn last_heard(&self) -> Instant {
        self.0.opened + Duration::from_nanos(self.0.heard.load(Ordering::Relaxed))
    }
}

impl PartialEq for Link {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Outlet for Link {
    fn wake(&self) {
        self.change(|outbox| outbox.streams_ready = true);
    }
}
