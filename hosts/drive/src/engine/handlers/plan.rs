//! `frame.run`: checking a plan before its receipt, and the reads that follow it.

use std::collections::HashSet;
use std::time::Duration;

use seamwire::registry::Kind;
use seamwire::session::{Fault, GrantDenied};
use seamwire::{Call, Operation};
use seamwire_protocols::ldp::session::{StoreListResult, SysPingResult};
use seamwire_protocols::ldp::{
    self, FrameRunParams, FrameRunResult, Nothing, Read, ReadResult, Tail,
};

use crate::engine::input::{Action, Reader};
use crate::engine::shared::{Shared, now};
use crate::engine::stage::{Execution, Plan, Stage, Step};
use crate::engine::{Limits, Outcome, blame, invalid};

/// A step or a read needs the grants that it would as a request.
fn check_grants(call: &Call, part: &impl serde::Serialize) -> Outcome {
    let part = serde_json::to_value(part).unwrap_or_default();
    let name = part["method"].as_str().unwrap_or_default();
    let entry =
        [Kind::Method, Kind::Operation].into_iter().find_map(|kind| ldp::REGISTRY.find(kind, name));
    let missing = entry.iter().flat_map(|entry| entry.grants).find(|grant| !call.has_grant(grant));
    missing.map_or(Ok(()), |grant| Err(Fault::of(GrantDenied, *grant)))
}

/// The names of a plan's gestures. Only one can be held at a time.
#[derive(Default)]
struct Gestures {
    bound: HashSet<String>,
    held: Option<String>,
}

impl Gestures {
    /// `name` is the step's `use_gesture`.
    fn check_use(&self, name: Option<&String>) -> Outcome<bool> {
        match (&self.held, name.filter(|name| !name.is_empty())) {
            (held, name) if held.as_ref() == name => Ok(held.is_some()),
            (Some(held), _) => {
                Err(invalid(format!("`{held:.64}` is held; move or release it with `use_gesture`")))
            }
            (None, _) => Err(invalid("`use_gesture` names no gesture that is held")),
        }
    }

    /// `None` is a command.
    fn action(&mut self, step: ldp::Step, reader: &Reader) -> Outcome<Option<Action>> {
        use ldp::Step::*;
        let has_handle = match &step {
            InputMove { params, .. } => params.gesture_handle.is_some(),
            InputRelease { params, .. } => {
                params.as_ref().is_some_and(|params| params.gesture_handle.is_some())
            }
            CmdExecute { .. } => false,
            _ => self.check_use(None)?,
        };
        if has_handle {
            return Err(invalid("a plan's gestures go by `use_gesture`, not by `gesture_handle`"));
        }
        let action = match step {
            CmdExecute { .. } => return Ok(None),
            InputClick { params } => reader.press(params, Action::Click),
            InputPress { params, bind_gesture } => {
                let most = reader.0.plan_gestures;
                if !self.bound.insert(bind_gesture.clone()) || self.bound.len() > most {
                    return Err(invalid(format!(
                        "`bind_gesture` needs a new name, and a plan has {most} at most"
                    )));
                }
                self.held = Some(bind_gesture);
                reader.press(params, Action::Press)
            }
            InputMove { params, use_gesture } => {
                reader.movement(params, self.check_use(use_gesture.as_ref())?)
            }
            InputRelease { params, use_gesture } => {
                self.check_use(Some(&use_gesture))?;
                self.held = None;
                reader.release(params.unwrap_or_default())
            }
            InputDrag { params } => reader.drag(params),
            InputScroll { params } => reader.scroll(params),
            InputType { params } => reader.typing(params),
            InputFocus { params } => reader.focus(params),
        };
        action.map(Some)
    }
}

fn tail_frames(tail: Option<&Tail>) -> Outcome<u32> {
    match tail {
        None => Ok(0),
        Some(Tail::Frames(frames)) => Ok(*frames),
        Some(Tail::Until(until))
            if until.quiescent_frames > Some(0) || until.jobs_drained == Some(true) =>
        {
            Ok(until.max_frames)
        }
        Some(Tail::Until(_)) => {
            Err(invalid("`advance.until`: needs `quiescent_frames` or `jobs_drained`"))
        }
    }
}

/// Locators are left for when their step runs, so that a step can aim at what an earlier one opens.
fn compile(stage: &mut Stage, reader: &Reader, params: FrameRunParams) -> Outcome<Plan> {
    let (mut gestures, mut steps) = (Gestures::default(), Vec::new());
    let mut frames = u64::from(tail_frames(params.advance.as_ref())?);
    for (at, step) in params.steps.into_iter().enumerate() {
        let in_step = |fault| blame(&format!("`steps[{at}]`"), fault);
        if let ldp::Step::CmdExecute { params } = &step {
            let owner = stage.next_serial();
            steps.push(Step::Command(
                Execution::new(params, &stage.cut.commands, owner).map_err(in_step)?,
            ));
            frames += 1;
        }
        if let Some(action) = gestures.action(step, reader).map_err(in_step)? {
            frames += u64::from(action.frames(stage.hand.device));
            steps.push(Step::input(action, &stage.hand));
        }
    }
    if let Some(held) = gestures.held {
        return Err(invalid(format!("the gesture `{held:.64}` is never released")));
    }
    if frames == 0 {
        return Err(invalid("a plan needs a step, or a frame of `advance`"));
    }
    if frames > params.max_frames.into() {
        return Err(invalid(format!("`max_frames`: the steps and the tail can take {frames}")));
    }
    Ok(Plan::new(
        steps,
        params.advance,
        Duration::from_nanos(*params.step_duration_ns),
        params.max_frames,
    ))
}

impl Shared {
    pub(super) async fn run_plan(
        &self,
        operation: &Operation,
        mut params: FrameRunParams,
    ) -> Outcome<FrameRunResult> {
        params.steps.iter().try_for_each(|step| check_grants(operation, step))?;
        params.then.iter().try_for_each(|read| check_grants(operation, read))?;
        let reads = std::mem::take(&mut params.then);
        let submitted = {
            let mut stage = self.stage();
            let plan = compile(&mut stage, &Reader(Limits::of(operation)), params)?;
            stage.submit_plan(operation, plan)?
        };
        let plan = self.outcome(operation, submitted).await?;
        let ready_frame = self.cut(operation).frame;
        let then: Vec<_> =
            reads.into_iter().map(|read| self.read(operation, read)).collect::<Outcome<_>>()?;
        let then = (!then.is_empty()).then_some(then);
        Ok(FrameRunResult {
            applied_steps: plan.applied_steps,
            frames: plan.frames.into(),
            then,
            ready_frame,
        })
    }

    fn read(&self, call: &Call, read: Read) -> Outcome<ReadResult> {
        Ok(match read {
            Read::SysPing { .. } => {
                let SysPingResult { cut, frame } = call.built_in("sys.ping", &Nothing)?;
                ReadResult::Pong { cut, frame }
            }
            Read::CmdList { .. } => ReadResult::Commands(self.cut(call).commands.clone()),
            Read::OwnState { .. } => ReadResult::Ownership(self.stage().ownership(now())),
            Read::SessionState { .. } => ReadResult::Session(self.session(call)?),
            Read::LocateResolve { params } => ReadResult::Identity(self.resolve(call, params)?),
            Read::TreeDump { params } => {
                ReadResult::Tree(self.dump(call, params.unwrap_or_default())?)
            }
            Read::FacetQuery { params } => ReadResult::Facet(self.query(call, params)?),
            Read::StoreList { params } => {
                let StoreListResult { exports, next } =
                    self.list_exports(call, params.unwrap_or_default())?;
                ReadResult::Exports { exports, next }
            }
            Read::StoreRead { params } => ReadResult::Stored(self.read_export(call, params)?),
            Read::DerivedRead { params } => ReadResult::Derived(self.read_derived(call, params)?),
        })
    }
}
