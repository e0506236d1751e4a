//! Who holds input and time, and how they lose them.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use seamwire::Call;
use seamwire::session::Fault;
use seamwire_protocols::ldp::{
    Device, InputPreempted, Mode, Owner, Ownership, TimeMode, TimeOwner,
};

use super::{Lease, Stage, Task, Tick, is_same_connection};
use crate::engine::limits::seconds;

fn silence_ends(holder: &Call) -> Instant {
    holder.last_heard() + seconds(holder.limit("keepalive_idle_seconds"))
}

fn cancellation<W, T>(task: &Task<W, T>) -> Option<Box<Fault>> {
    task.operation.check().err().map(Into::into)
}

fn drop_cancelled<W, T>(tasks: &mut VecDeque<Task<W, T>>) {
    tasks.retain_mut(|task| cancellation(task).map(|fault| task.finish(Err(fault))).is_none());
}

impl Stage {
    fn time_holder(&self) -> Option<&Call> {
        if let Lease::Held(holder) = &self.lease { Some(holder) } else { None }
    }

    fn input_holder(&self) -> Option<&Call> {
        let running = self.input.as_ref().map(|input| &*input.operation);
        let planning = self.plan.as_ref().map(|plan| &*plan.operation);
        running.or(planning).or(self.gesture.as_ref().map(|gesture| &gesture.holder))
    }

    /// The connections whose end or silence matters.
    pub(in crate::engine) fn holders(&self) -> [Option<Call>; 2] {
        [self.time_holder().cloned(), self.input_holder().cloned()]
    }

    /// When `tidy` has something to do even if nothing happens.
    pub(in crate::engine) fn deadline(&self) -> Option<Instant> {
        let bootstrap = if let Lease::Bootstrap(deadline) = self.lease { deadline } else { None };
        self.time_holder()
            .into_iter()
            .chain(self.input_holder())
            .map(silence_ends)
            .chain(bootstrap)
            .min()
    }

    /// Clients are let in from `now`.
    pub(in crate::engine) fn open(&mut self, bootstrap_lease: Duration, now: Instant) {
        if let Lease::Bootstrap(deadline) = &mut self.lease {
            *deadline = Some(now + bootstrap_lease);
        }
    }

    /// Drops what was cancelled, and takes input and time from those who have gone or fallen silent.
    pub(in crate::engine) fn tidy(&mut self, now: Instant) {
        let has_lapsed = |holder: &Call| !holder.is_connected() || now >= silence_ends(holder);
        for holder in self.holders().into_iter().flatten().filter(has_lapsed) {
            holder.cancel_operations("connection.lost");
            if self.is_leased_to(&holder) {
                self.lease = Lease::Free;
            }
            if self
                .gesture
                .as_ref()
                .is_some_and(|gesture| is_same_connection(&gesture.holder, &holder))
            {
                self.let_go();
            }
        }
        if let Some(fault) = self.input.as_ref().and_then(cancellation) {
            self.fail_input(fault);
        }
        if let Some(fault) = self.plan.as_ref().and_then(cancellation) {
            self.fail_plan(fault);
        }
        drop_cancelled(&mut self.ticks);
        drop_cancelled(&mut self.commands);
        // A step that was sent behind a change to virtual time, which has been cancelled.
        let is_stranded =
            |tick: &mut Task<Tick, _>| self.clock.mode == Mode::Wall && !tick.work.step.is_zero();
        while let Some(mut tick) = self.ticks.pop_front_if(is_stranded) {
            tick.finish(Err(Fault::of(TimeMode, "the clock is on wall time")));
        }
        let is_over = match self.lease {
            Lease::Free => true,
            Lease::Bootstrap(deadline) => deadline.is_some_and(|deadline| now >= deadline),
            Lease::Held(_) => self.clock.mode == Mode::Wall && self.ticks.is_empty(),
        };
        if is_over {
            self.end_lease(now);
        }
        self.review();
    }

    fn end_lease(&mut self, now: Instant) {
        self.lease = Lease::Free;
        if self.clock.mode == Mode::Virtual {
            self.clock.return_to_wall(now);
            self.owes_frame = true;
        }
        // They were asked for on the strength of the lease, by a holder whose request for it was cancelled.
        let fault = || Fault::of(InputPreempted, "the clock has returned to wall time");
        self.fail_plan(fault());
        self.ticks.drain(..).for_each(|mut tick| tick.finish(Err(fault())));
    }

    fn let_go(&mut self) {
        (self.hand.held, self.gesture) = (None, None);
        (self.must_let_go, self.owes_frame) = (true, true);
    }

    pub(super) fn fail_input(&mut self, fault: Box<Fault>) {
        if let Some(mut input) = self.input.take() {
            input.finish(Err(fault));
            if input.work.performance.report.atoms > 0 || self.gesture.is_some() {
                self.let_go();
            }
        }
    }

    pub(super) fn fail_plan(&mut self, fault: Box<Fault>) {
        if let Some(mut plan) = self.plan.take().filter(|plan| plan.done.is_some()) {
            plan.finish(Err(fault));
            if plan.work.is_mid_input() || self.hand.held.is_some() {
                self.let_go();
            }
        }
    }

    /// A person has used the app. Returns the connections that lost something to them.
    pub(in crate::engine) fn preempt(&mut self, device: Option<Device>, now: Instant) -> Vec<Call> {
        let fault = || Fault::of(InputPreempted, "a person used the app");
        let mut losers: Vec<_> = self.holders().into_iter().flatten().collect();
        // A command that has run is past stopping, and only waits for its jobs.
        self.commands.retain_mut(|command| {
            let has_run = command.work.applied_frame.is_some();
            if !has_run {
                losers.push(Call::clone(&command.operation));
                command.finish(Err(fault()));
            }
            has_run
        });
        self.fail_input(fault());
        self.fail_plan(fault());
        self.ticks.drain(..).for_each(|mut tick| tick.finish(Err(fault())));
        if self.gesture.is_some() {
            self.let_go();
        }
        self.end_lease(now);
        self.hand.device = device.unwrap_or(self.hand.device);
        (self.is_driven, self.has_human_events) = (false, true);
        self.human_inputs += 1;
        losers.sort_by(|one, other| one.session_id().cmp(other.session_id()));
        losers.dedup_by(|one, other| is_same_connection(one, other));
        losers
    }

    pub(in crate::engine) fn time_owner(&self, now: Instant) -> TimeOwner {
        match &self.lease {
            Lease::Free => TimeOwner::Free,
            Lease::Held(holder) => {
                let held = |session| TimeOwner::Held { session, generation: holder.generation() };
                holder.session_id().parse().map_or(TimeOwner::Free, held)
            }
            Lease::Bootstrap(deadline) => {
                let left = deadline.map(|deadline| deadline.saturating_duration_since(now));
                TimeOwner::Bootstrap {
                    lease_expires_in_ms: left.unwrap_or_default().as_millis() as u64,
                }
            }
        }
    }

    pub(in crate::engine) fn ownership(&self, now: Instant) -> Ownership {
        let holder = self.input_holder();
        Ownership {
            owner: holder.map_or(Owner::Human, |_| Owner::Client),
            input_session: holder.map(Call::session_id).unwrap_or_default().to_owned(),
            input_generation: holder.map(Call::generation),
            held_gestures: self.hand.held.is_some().into(),
            mode: self.clock.mode,
            time_owner: self.time_owner(now),
            cut: self.cut.frame,
            frame: self.cut.frame,
        }
    }
}
