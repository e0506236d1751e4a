//! Taking work in. What is refused here gets no receipt.

use std::time::Duration;

use seamwire::registry::Entry;
use seamwire::session::{CapacityBusy, Fault};
use seamwire::{Call, Operation};
use seamwire_protocols::ldp::{
    CommandUnavailable, Drawn, Execute, InputBusy, InputPreempted, Mode, TimeBusy,
    TimeGestureActive, TimeMode,
};
use tokio::sync::oneshot;

use super::{Execution, Gesture, Input, Lease, Plan, Stage, Task, Tick, is_same_connection};
use crate::engine::input::{Action, Performance, Report};
use crate::engine::{Limits, Outcome};

/// How the work ends.
pub(in crate::engine) type Submitted<T> = oneshot::Receiver<Outcome<T>>;

fn within(pending: usize, limit: usize, what: &str) -> Outcome {
    if pending < limit {
        return Ok(());
    }
    Err(Fault::of(
        CapacityBusy,
        format!("{limit} {what} are pending; send this ID again when one ends"),
    ))
}

impl Stage {
    /// LDP's table of admission, as far as it is about the app. The order of the checks is the table's.
    pub(in crate::engine) fn screen(&self, call: &Call, entry: &Entry) -> Outcome {
        let [is_input, is_time, is_command] =
            ["input", "time", "command"].map(|grant| entry.grants.contains(&grant));
        if !(is_input || is_time || is_command) {
            return Ok(());
        }
        let limits = Limits::of(call);
        let frame_requests = self.ticks.len() + usize::from(self.plan.is_some());
        let queued = frame_requests + self.commands.len() + usize::from(self.input.is_some());
        within(queued, limits.queued_requests, "requests")?;
        self.check_no_plan()?;
        if is_input {
            self.check_input_free(call, matches!(entry.name, "input.move" | "input.release"))?;
        }
        if is_time {
            within(frame_requests, limits.pending_frame_requests, "frame requests")?;
        }
        // A missing grant comes next, and the server sees to that.
        if !entry.grants.iter().all(|grant| call.has_grant(grant)) {
            return Ok(());
        }
        if is_input {
            self.check_may_send_input(call)?;
        }
        if is_command {
            within(self.commands.len(), limits.pending_commands, "commands")?;
        }
        Ok(())
    }

    fn check_no_plan(&self) -> Outcome {
        self.plan.as_ref().map_or(Ok(()), |_| Err(Fault::of(InputBusy, "a plan is running")))
    }

    fn check_input_free(&self, call: &Call, continues_gesture: bool) -> Outcome {
        let may_pass =
            |gesture: &Gesture| continues_gesture && is_same_connection(&gesture.holder, call);
        match (&self.input, &self.gesture) {
            (Some(_), _) => Err(Fault::of(InputBusy, "other input is running")),
            (_, Some(gesture)) if !may_pass(gesture) => {
                Err(Fault::of(InputBusy, "a gesture is held; its holder must release it"))
            }
            _ => Ok(()),
        }
    }

    fn check_may_send_input(&self, call: &Call) -> Outcome {
        if self.mode() == Mode::Wall || self.is_leased_to(call) {
            return Ok(());
        }
        Err(Fault::of(
            TimeBusy,
            "the clock is virtual, and only the holder of its lease may send input",
        ))
    }

    pub(in crate::engine) fn is_leased_to(&self, call: &Call) -> bool {
        matches!(&self.lease, Lease::Held(holder) if is_same_connection(holder, call))
    }

    fn check_lease_is_open_to(&self, call: &Call) -> Outcome {
        match &self.lease {
            Lease::Held(holder) if !is_same_connection(holder, call) => Err(Fault::of(
                TimeBusy,
                format!("the session {} holds the time lease", holder.session_id()),
            )),
            _ => Ok(()),
        }
    }

    fn check_may_step(&self, call: &Call) -> Outcome {
        if self.mode() == Mode::Wall {
            return Err(Fault::of(
                TimeMode,
                "the clock is on wall time; set `time.mode` to `virtual` first",
            ));
        }
        self.check_lease_is_open_to(call)
    }

    /// Checks the handle of a move or a release, and says whether a gesture is held.
    pub(in crate::engine) fn check_handle(&self, handle: Option<&str>) -> Outcome<bool> {
        let handle = handle.filter(|handle| !handle.is_empty());
        if self.gesture.as_ref().map(|gesture| gesture.handle.as_str()) == handle {
            return Ok(handle.is_some());
        }
        Err(Fault::of(InputPreempted, "`gesture_handle` is not that of the held gesture"))
    }

    pub(in crate::engine) fn submit_input(
        &mut self,
        operation: &Operation,
        actions: Vec<Action>,
        is_self_paced: bool,
    ) -> Outcome<Submitted<Report>> {
        let continues_gesture = matches!(actions[..], [Action::Carry(..) | Action::Release(..)]);
        self.check_no_plan()?;
        self.check_input_free(operation, continues_gesture)?;
        self.check_may_send_input(operation)?;
        let mut performance = Performance::new(actions, &self.hand);
        performance.review(&self.cut.tree, &self.hand)?;
        let (task, submitted) = Task::new(Input { performance, is_self_paced }, operation);
        self.input = Some(task);
        self.review();
        Ok(submitted)
    }

    /// As `submit_input`, for a press that stays down. Returns the gesture's handle too.
    pub(in crate::engine) fn submit_press(
        &mut self,
        operation: &Operation,
        press: Action,
    ) -> Outcome<(Submitted<Report>, String)> {
        let submitted = self.submit_input(operation, vec![press], false)?;
        let handle = format!(
            "g/{}/{}/{}",
            operation.session_id(),
            operation.generation(),
            self.next_serial()
        );
        self.gesture = Some(Gesture { holder: Call::clone(operation), handle: handle.clone() });
        Ok((submitted, handle))
    }

    pub(in crate::engine) fn submit_command(
        &mut self,
        operation: &Operation,
        wanted: &Execute,
    ) -> Outcome<Submitted<Execution>> {
        self.check_no_plan()?;
        let owner = self.next_serial();
        let execution = Execution::new(wanted, &self.cut.commands, owner)?;
        if self.commands.is_empty() && execution.is_disabled(&self.cut.commands) {
            return Err(Fault::of(CommandUnavailable, format!("`{}` is disabled", execution.id)));
        }
        let (task, submitted) = Task::new(execution, operation);
        self.commands.push_back(task);
        Ok(submitted)
    }

    /// `None` if the clock is in that mode already.
    pub(in crate::engine) fn submit_mode(
        &mut self,
        operation: &Operation,
        mode: Mode,
    ) -> Outcome<Option<Submitted<Drawn>>> {
        let is_a_change = self.mode() != mode;
        if mode == Mode::Wall && !is_a_change {
            return Ok(None);
        }
        self.check_lease_is_open_to(operation)?;
        if mode == Mode::Wall && !self.is_leased_to(operation) {
            return Err(Fault::of(
                TimeBusy,
                "only the holder of the time lease may end virtual time",
            ));
        }
        if is_a_change && (self.gesture.is_some() || self.hand.held.is_some()) {
            return Err(Fault::of(TimeGestureActive, "release the gesture first"));
        }
        // It could not step the clock to finish.
        if is_a_change
            && self
                .input
                .as_ref()
                .is_some_and(|input| !is_same_connection(&input.operation, operation))
        {
            return Err(Fault::of(InputBusy, "another session's input is running"));
        }
        self.lease = Lease::Held(Call::clone(operation));
        Ok(is_a_change.then(|| self.submit_tick(operation, Duration::ZERO, mode)))
    }

    pub(in crate::engine) fn submit_advance(
        &mut self,
        operation: &Operation,
        step: Duration,
    ) -> Outcome<Submitted<Drawn>> {
        self.check_may_step(operation)?;
        self.lease = Lease::Held(Call::clone(operation));
        Ok(self.submit_tick(operation, step, Mode::Virtual))
    }

    fn submit_tick(
        &mut self,
        operation: &Operation,
        step: Duration,
        mode: Mode,
    ) -> Submitted<Drawn> {
        let (task, submitted) = Task::new(Tick { step, mode, has_begun: false }, operation);
        self.ticks.push_back(task);
        submitted
    }

    pub(in crate::engine) fn submit_plan(
        &mut self,
        operation: &Operation,
        plan: Plan,
    ) -> Outcome<Submitted<Plan>> {
        self.check_may_step(operation)?;
        self.check_no_plan()?;
        self.check_input_free(operation, false)?;
        if !self.commands.is_empty() {
            return Err(Fault::of(
                InputBusy,
                "commands are pending; advance the clock until they end",
            ));
        }
        self.lease = Lease::Held(Call::clone(operation));
        let (task, submitted) = Task::new(plan, operation);
        self.plan = Some(task);
        self.review();
        Ok(submitted)
    }
}
