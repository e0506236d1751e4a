//! The engine's time, which is the sum of its steps and so never goes back.

use std::time::{Duration, Instant};

use seamwire_protocols::ldp::Mode;

/// The step of a frame that the engine runs of its own accord.
pub(super) const FRAME: Duration = Duration::from_nanos(16_666_667);
/// The longest step on the wall clock in the middle of a client's input. A slow machine would otherwise
/// turn a click into a long press.
const LONGEST_MID_INPUT: Duration = Duration::from_millis(50);

pub(super) struct Clock {
    pub(super) mode: Mode,
    pub(super) time: Duration,
    /// The wall clock at the last step, or when it was last followed again.
    synced: Instant,
}

impl Clock {
    pub(super) fn new(mode: Mode, now: Instant) -> Self {
        Self { mode, time: Duration::ZERO, synced: now }
    }

    pub(super) fn step(&mut self, step: Duration, now: Instant) {
        (self.time, self.synced) = (self.time + step, now);
    }

    pub(super) fn follow_wall(&mut self, is_mid_input: bool, now: Instant) {
        let passed = now.saturating_duration_since(self.synced);
        self.step(if is_mid_input { passed.min(LONGEST_MID_INPUT) } else { passed }, now);
    }

    /// The time that was spent parked is skipped.
    pub(super) fn return_to_wall(&mut self, now: Instant) {
        (self.mode, self.synced) = (Mode::Wall, now);
    }
}
