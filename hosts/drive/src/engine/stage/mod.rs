//! Who holds input and time, and what waits for a frame.
//!
//! This is a state machine that is handed the time and does no I/O. The server's thread submits work in
//! `requests`, the UI thread takes it up in `frames`, and `control` takes it away again.

mod clock;
mod command;
mod control;
mod frames;
mod plan;
mod requests;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use seamwire::{Call, Operation};
use seamwire_protocols::ldp::{Drawn, Mode};
use tokio::sync::oneshot;

use self::clock::{Clock, FRAME};
pub(super) use self::command::{Execution, Progress};
pub(super) use self::frames::Duty;
pub(super) use self::plan::{Plan, Step};
pub(super) use self::requests::Submitted;
use super::Outcome;
use super::input::{Hand, Performance, Report};
use super::observe::Cut;

pub(super) struct Stage {
    pub(super) cut: Arc<Cut>,
    /// What draws the frames.
    backend: String,
    clock: Clock,
    lease: Lease,
    pub(super) hand: Hand,
    /// The gesture that a client holds between its requests.
    gesture: Option<Gesture>,
    input: Option<Task<Input, Report>>,
    plan: Option<Task<Plan, Plan>>,
    /// `pending_frame_requests` bounds it.
    ticks: VecDeque<Task<Tick, Drawn>>,
    /// Only the first has started. `pending_commands` bounds it.
    commands: VecDeque<Task<Execution, Execution>>,
    /// A frame has begun, and has not been drawn.
    is_in_frame: bool,
    /// Frames that may still run for the app to settle, before the first client is let in.
    warm_up: u32,
    audience: Audience,
    /// The toolkit was kept from frames, or has to let go of something.
    owes_frame: bool,
    must_let_go: bool,
    is_driven: bool,
    /// The toolkit holds a person's events, which get the next frame to themselves.
    has_human_events: bool,
    /// Numbers gestures and runs of commands.
    last_serial: u64,
    /// How often a person has used the app.
    pub(super) human_inputs: u64,
}

/// Widgets are not gathered until a client comes, so the first gets a frame before it is let in.
#[derive(Clone, Copy, PartialEq)]
enum Audience {
    Nobody,
    Waiting,
    BeingShown,
    Present,
}

enum Lease {
    Free,
    /// The app started on virtual time. The deadline is set when clients are let in.
    Bootstrap(Option<Instant>),
    Held(Call),
}

struct Gesture {
    holder: Call,
    handle: String,
}

struct Input {
    performance: Performance,
    /// On virtual time it runs its own frames.
    is_self_paced: bool,
}

/// A request for exactly one frame.
struct Tick {
    step: Duration,
    /// The mode that the clock has from that frame on.
    mode: Mode,
    has_begun: bool,
}

/// An operation, its work `W`, and the way to give its handler a `T`.
struct Task<W, T> {
    work: W,
    operation: Operation,
    done: Option<oneshot::Sender<Outcome<T>>>,
}

impl<W, T> Task<W, T> {
    fn new(work: W, operation: &Operation) -> (Self, Submitted<T>) {
        let (done, submitted) = oneshot::channel();
        (Self { work, operation: operation.clone(), done: Some(done) }, submitted)
    }

    fn finish(&mut self, outcome: Outcome<T>) {
        if let Some(done) = self.done.take() {
            self.operation.stamp_now();
            // The handler has gone only if the server has.
            let _ = done.send(outcome);
        }
    }
}

fn is_same_connection(one: &Call, other: &Call) -> bool {
    one.session_id() == other.session_id() && one.generation() == other.generation()
}

impl Stage {
    pub(super) fn new(cut: Cut, backend: String, starts_virtual: bool, now: Instant) -> Self {
        Self {
            cut: Arc::new(cut),
            backend,
            clock: Clock::new(if starts_virtual { Mode::Virtual } else { Mode::Wall }, now),
            lease: if starts_virtual { Lease::Bootstrap(None) } else { Lease::Free },
            hand: Hand::default(),
            gesture: None,
            input: None,
            plan: None,
            ticks: VecDeque::new(),
            commands: VecDeque::new(),
            is_in_frame: false,
            warm_up: frames::WARM_UP_FRAMES,
            audience: if starts_virtual { Audience::Present } else { Audience::Nobody },
            owes_frame: false,
            must_let_go: false,
            is_driven: starts_virtual,
            has_human_events: false,
            last_serial: 0,
            human_inputs: 0,
        }
    }

    /// The mode that the clock will have once every pending request has had its frame.
    pub(super) fn mode(&self) -> Mode {
        self.ticks.back().map_or(self.clock.mode, |tick| tick.work.mode)
    }

    /// The engine's time.
    pub(super) fn time(&self) -> Duration {
        self.clock.time
    }

    pub(super) fn is_warm(&self) -> bool {
        self.warm_up == 0 && matches!(self.audience, Audience::Nobody | Audience::Present)
    }

    pub(super) fn is_observed(&self) -> bool {
        self.audience != Audience::Nobody
    }

    pub(super) fn expect_client(&mut self) {
        self.audience = Audience::Waiting;
    }

    pub(super) fn backend(&self) -> &str {
        &self.backend
    }

    pub(super) fn next_serial(&mut self) -> u64 {
        self.last_serial += 1;
        self.last_serial
    }
}
