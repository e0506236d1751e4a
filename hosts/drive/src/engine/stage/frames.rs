//! Giving work its frames. The UI thread calls `begin_frame`, sets `cut`, and calls `end_frame`.

use std::time::Instant;

use seamwire::Operation;
use seamwire::session::Fault;
use seamwire_protocols::ldp::{
    CommandId, Drawn, Mode, RenderFailed, RenderUnavailable, TargetUnavailable,
};

use super::{Audience, Execution, FRAME, Plan, Progress, Stage, Step, Task};
use crate::host::{Cue, Pace};
use crate::jobs::{Census, Owner};

/// Half a second, for an app that never stops animating.
pub(super) const WARM_UP_FRAMES: u32 = 30;

/// What a frame does to the app before the toolkit runs.
pub(in crate::engine) struct Duty {
    pub(in crate::engine) commits_jobs: bool,
    /// The command under way: the owner of its jobs, and the operation that fences them.
    pub(in crate::engine) execution: Option<(Owner, Operation)>,
    /// That command, if this is the frame that runs it.
    pub(in crate::engine) command: Option<CommandId>,
}

impl Stage {
    /// A plan waits for the frames that were asked for before it. Once it has finished, it stays on the
    /// stage until its reads are done.
    fn running_plan(&mut self) -> Option<&mut Task<Plan, Plan>> {
        self.plan.as_mut().filter(|plan| plan.done.is_some() && self.ticks.is_empty())
    }

    fn execution(&mut self) -> Option<(&mut Execution, &Operation)> {
        if self.commands.is_empty() {
            let Task { work, operation, .. } = self.running_plan()?;
            let Step::Command(execution) = work.steps.front_mut()? else { return None };
            return Some((execution, operation));
        }
        self.commands.front_mut().map(|task| (&mut task.work, &task.operation))
    }

    /// The one command whose jobs may commit.
    pub(in crate::engine) fn live_owner(&mut self) -> Option<Owner> {
        self.execution().map(|(execution, _)| execution.owner)
    }

    pub(in crate::engine) fn pace(&mut self, jobs: Census) -> Pace {
        let changes_mode = self.ticks.front().is_some_and(|tick| tick.work.mode != self.clock.mode);
        if !self.is_warm() || changes_mode {
            return Pace::Frame;
        }
        if self.clock.mode == Mode::Virtual {
            let is_self_paced = self.input.as_ref().is_some_and(|input| input.work.is_self_paced);
            let is_asked = !self.ticks.is_empty() || is_self_paced || self.running_plan().is_some();
            return if is_asked && jobs.working == 0 { Pace::Frame } else { Pace::Parked };
        }
        let has_command =
            self.execution().is_some_and(|(execution, _)| execution.applied_frame.is_none());
        let has_work = self.owes_frame || self.input.is_some() || has_command || jobs.finished > 0;
        if has_work { Pace::Frame } else { Pace::Free }
    }

    /// `None` while parked.
    pub(in crate::engine) fn begin_frame(
        &mut self,
        jobs: Census,
        now: Instant,
    ) -> Option<(Cue, Duty)> {
        if self.pace(jobs) == Pace::Parked {
            return None;
        }
        let mode_before = self.clock.mode;
        let step = if let Some(Task { work: tick, .. }) = self.ticks.front_mut() {
            (tick.has_begun, self.clock.mode, self.is_driven) = (true, tick.mode, true);
            Some(tick.step)
        } else if let Some(plan) = self.running_plan() {
            Some(plan.work.step_duration)
        } else {
            (!self.is_warm() || self.clock.mode == Mode::Virtual).then_some(FRAME)
        };
        match step {
            Some(step) => self.clock.step(step, now),
            None => {
                let is_mid_input = self
                    .input
                    .as_ref()
                    .is_some_and(|input| input.work.performance.report.atoms > 0);
                self.clock.follow_wall(is_mid_input, now)
            }
        }

        let planned = self.plan.as_mut().filter(|_| self.ticks.is_empty());
        let performance = match planned.and_then(|plan| plan.work.steps.front_mut()) {
            Some(Step::Input(input)) => Some(&mut input.1),
            _ => self.input.as_mut().map(|input| &mut input.work.performance),
        };
        let is_human = std::mem::take(&mut self.has_human_events);
        let atom = performance
            .filter(|_| !is_human)
            .and_then(|performance| performance.next_atom(&self.cut.tree, &mut self.hand));
        (self.is_in_frame, self.owes_frame) = (true, false);
        self.is_driven |= atom.is_some();
        let (time, is_driven, lets_go) =
            (self.clock.time, self.is_driven && !is_human, std::mem::take(&mut self.must_let_go));

        // Which jobs have finished by the first virtual frame is chance, so that one commits none.
        let commits_jobs =
            self.is_warm() && (mode_before, self.clock.mode) != (Mode::Wall, Mode::Virtual);
        let mut duty = Duty { commits_jobs, execution: None, command: None };
        let frame = self.cut.frame + 1;
        if let Some((execution, operation)) = self.execution() {
            duty.execution = Some((execution.owner, operation.clone()));
            duty.command = execution.applied_frame.is_none().then(|| execution.id.clone());
            execution.applied_frame.get_or_insert(frame);
        }
        let is_planned = self.ticks.is_empty();
        self.plan
            .iter_mut()
            .for_each(|plan| plan.work.is_in_frame = is_planned && plan.done.is_some());
        if self.audience == Audience::Waiting {
            self.audience = Audience::BeingShown;
        }
        Some((Cue { time, step, is_driven, lets_go, is_observed: self.is_observed(), atom }, duty))
    }

    /// The frame of `cut` has been drawn.
    pub(in crate::engine) fn end_frame(&mut self, progress: Option<(Owner, Progress)>) {
        self.is_in_frame = false;
        self.warm_up = if self.cut.is_quiescent { 0 } else { self.warm_up.saturating_sub(1) };
        if self.audience == Audience::BeingShown {
            self.audience = Audience::Present;
        }
        if let (Some((owner, progress)), Some((execution, _))) = (progress, self.execution())
            && execution.owner == owner
        {
            execution.record(progress);
        }
        self.plan.iter_mut().for_each(|plan| plan.work.count_frame(&self.cut));
        if let Some(mut tick) = self.ticks.pop_front_if(|tick| tick.work.has_begun) {
            let (frame, ready_backend) = (self.cut.frame, self.backend.clone());
            tick.finish(Ok(Drawn { cut: frame, frame, ready_frame: frame, ready_backend }));
        }
        self.review();
    }

    /// Ends the work that is done or cannot go on. Between frames, what is left needs the next.
    pub(super) fn review(&mut self) {
        if self.is_in_frame {
            return;
        }
        if let Some(input) = &mut self.input {
            match input.work.performance.review(&self.cut.tree, &self.hand) {
                Ok(true) => {}
                Ok(false) => {
                    input.finish(Ok(input.work.performance.report));
                    self.input = None;
                    self.gesture.take_if(|_| self.hand.held.is_none());
                }
                Err(fault) => self.fail_input(fault),
            }
        }
        if let Some(command) = self.commands.front_mut() {
            let ended =
                command.work.review().map(|has_more| (!has_more).then(|| command.work.clone()));
            if let Some(outcome) = ended.transpose() {
                command.finish(outcome);
                self.commands.pop_front();
            }
        }
        if let Some(plan) =
            self.plan.as_mut().filter(|plan| plan.done.is_some() && self.ticks.is_empty())
        {
            match plan.work.review(&self.cut, &self.hand) {
                Ok(true) => {}
                Ok(false) => {
                    let finished = std::mem::take(&mut plan.work);
                    plan.finish(Ok(finished));
                }
                Err(fault) => self.fail_plan(fault),
            }
        }
    }

    /// Fails all that waits for a frame, because the one that began was not drawn or because none can be.
    pub(in crate::engine) fn fail_frames(&mut self, cause: &str) {
        let fault = match std::mem::take(&mut self.is_in_frame) {
            true => Fault::of(RenderFailed, cause),
            false => Fault::of(RenderUnavailable, cause),
        };
        self.fail_input(Fault::of(TargetUnavailable, cause));
        self.fail_plan(fault.clone());
        self.ticks.drain(..).for_each(|mut tick| tick.finish(Err(fault.clone())));
        self.commands.drain(..).for_each(|mut command| command.finish(Err(fault.clone())));
        // Clients are let in all the same, so that they hear why.
        self.warm_up = 0;
        if self.is_observed() {
            self.audience = Audience::Present;
        }
    }
}
