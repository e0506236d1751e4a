//! A `frame.run` under way: its steps, then its tail.

use std::collections::VecDeque;
use std::time::Duration;

use seamwire::Json;
use seamwire::session::Fault;
use seamwire_protocols::ldp::{SpentBudget, Tail, TimeMode};

use super::Execution;
use crate::engine::input::{Action, Hand, Performance};
use crate::engine::observe::Cut;
use crate::engine::{Outcome, blame};

/// How many frames a step may wait for a target, while the app is still redrawing. A toolkit often shows
/// what a click opens only a frame or two later.
const GRACE_FRAMES: u32 = 4;

pub(in crate::engine) enum Step {
    Command(Execution),
    /// The action, and the attempt at it that is under way.
    Input(Box<(Action, Performance)>),
}

impl Step {
    pub(in crate::engine) fn input(action: Action, hand: &Hand) -> Self {
        Self::Input(Box::new((action.clone(), Performance::new(vec![action], hand))))
    }
}

#[derive(Default)]
pub(in crate::engine) struct Plan {
    /// The first is under way.
    pub(super) steps: VecDeque<Step>,
    tail: Option<Tail>,
    pub(super) step_duration: Duration,
    budget: u32,
    pub(in crate::engine) applied_steps: u32,
    pub(in crate::engine) frames: u32,
    /// The frame that has begun is one of its own.
    pub(super) is_in_frame: bool,
    /// How many frames the first step has waited for its target.
    waited: u32,
    is_waiting: bool,
    tail_frames: u32,
    /// How many of the tail's latest frames were quiescent.
    quiet_frames: u32,
}

impl Plan {
    pub(in crate::engine) fn new(
        steps: Vec<Step>,
        tail: Option<Tail>,
        step_duration: Duration,
        budget: u32,
    ) -> Self {
        Self { steps: steps.into(), tail, step_duration, budget, ..Self::default() }
    }

    pub(super) fn count_frame(&mut self, cut: &Cut) {
        if !std::mem::take(&mut self.is_in_frame) {
            return;
        }
        self.frames += 1;
        self.waited += u32::from(std::mem::take(&mut self.is_waiting));
        if self.steps.is_empty() {
            self.tail_frames += 1;
            self.quiet_frames = if cut.is_quiescent { self.quiet_frames + 1 } else { 0 };
        }
    }

    /// True if it needs another frame.
    pub(super) fn review(&mut self, cut: &Cut, hand: &Hand) -> Outcome<bool> {
        while let Some(step) = self.steps.front_mut() {
            let has_more = match step {
                Step::Command(execution) => execution.review(),
                Step::Input(input) => {
                    let (action, attempt) = &mut **input;
                    let may_wait = !cut.is_quiescent
                        && self.waited < GRACE_FRAMES
                        && self.frames < self.budget;
                    match attempt.review(&cut.tree, hand) {
                        Err(_) if may_wait && attempt.report.atoms == 0 => {
                            *attempt = Performance::new(vec![action.clone()], hand);
                            self.is_waiting = true;
                            Ok(true)
                        }
                        reviewed => reviewed,
                    }
                }
            };
            if has_more
                .map_err(|fault| blame(&format!("`steps[{}]`", self.applied_steps), fault))?
            {
                return self.afford("`max_frames` ran out before the steps did");
            }
            self.steps.pop_front();
            (self.applied_steps, self.waited) = (self.applied_steps + 1, 0);
        }
        match &self.tail {
            None => Ok(false),
            Some(Tail::Frames(frames)) if self.tail_frames >= *frames => Ok(false),
            Some(Tail::Frames(_)) => self.afford("`max_frames` ran out before the tail did"),
            Some(Tail::Until(until)) => {
                let is_quiet = self.quiet_frames >= until.quiescent_frames.unwrap_or(0);
                let is_drained = until.jobs_drained != Some(true) || cut.pending_jobs == 0;
                let cause =
                    if is_quiet { "jobs are still pending" } else { "the app is still animating" };
                if self.tail_frames > 0 && is_quiet && is_drained {
                    Ok(false)
                } else if self.tail_frames < until.max_frames {
                    self.afford(cause)
                } else {
                    Err(self.spent(cause))
                }
            }
        }
    }

    /// Whether the step under way has sent input.
    pub(super) fn is_mid_input(&self) -> bool {
        matches!(self.steps.front(), Some(Step::Input(input)) if input.1.report.atoms > 0)
    }

    fn afford(&self, or_else: &str) -> Outcome<bool> {
        if self.frames < self.budget { Ok(true) } else { Err(self.spent(or_else)) }
    }

    fn spent(&self, cause: &str) -> Box<Fault> {
        let (applied_steps, frames) = (self.applied_steps, self.frames.into());
        let spent = Json::new(&SpentBudget { applied_steps, frames, detail: cause.to_owned() });
        Fault::of(TimeMode, spent.unwrap_or_default().as_str())
    }
}
