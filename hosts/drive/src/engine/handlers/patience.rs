//! Looking at frame after frame, until a timeout.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use seamwire::Operation;
use seamwire::session::Fault;
use seamwire_protocols::drive::{Selector, Timeout, WaitTimeout};
use seamwire_protocols::ldp::{InputPreempted, LocatorUnresolved, Mode};
use tokio::sync::watch;

use super::within;
use crate::engine::input::{Action, Place};
use crate::engine::observe::{Cut, Need};
use crate::engine::shared::{Shared, now};
use crate::engine::{Limits, Outcome};
use crate::host::{Atom, Point};

pub(super) struct Patience<'a> {
    shared: &'a Shared,
    operation: &'a Operation,
    timeout: Duration,
    began: Instant,
    /// The engine's time then, for an action that runs its own frames.
    began_in_engine: Duration,
    /// Set for an action, which gives up when a person steps in.
    human_inputs: Option<u64>,
    news: watch::Receiver<()>,
}

impl<'a> Patience<'a> {
    pub(super) fn of_read(
        shared: &'a Shared,
        operation: &'a Operation,
        timeout: &Timeout,
    ) -> Outcome<Self> {
        let waits = shared.waits.fetch_add(1, Ordering::Relaxed) + 1;
        let patience = Self {
            shared,
            operation,
            timeout: Duration::from_millis((**timeout).into()),
            began: now(),
            began_in_engine: shared.stage().time(),
            human_inputs: None,
            news: shared.news.subscribe(),
        };
        within(
            waits,
            Limits::of(operation).pending_waits,
            "there would be",
            "waits",
            "pending_waits",
        )?;
        Ok(patience)
    }

    pub(super) fn of_action(
        shared: &'a Shared,
        operation: &'a Operation,
        timeout: &Timeout,
    ) -> Outcome<Self> {
        let mut patience = Self::of_read(shared, operation, timeout)?;
        patience.human_inputs = Some(shared.stage().human_inputs);
        Ok(patience)
    }

    pub(super) fn look(&mut self) -> Outcome<Arc<Cut>> {
        self.news.mark_unchanged();
        if self.human_inputs.is_some_and(|before| self.shared.stage().human_inputs != before) {
            return Err(Fault::of(InputPreempted, "a person used the app"));
        }
        Ok(self.shared.cut(self.operation))
    }

    fn runs_frames(&self) -> bool {
        let stage = self.shared.stage();
        self.human_inputs.is_some()
            && stage.mode() == Mode::Virtual
            && stage.is_leased_to(self.operation)
    }

    /// Fails if the time is up. `seen` is why the last look did not do.
    fn check(&self, seen: &str) -> Outcome {
        let passed = match self.runs_frames() {
            true => self.shared.stage().time() - self.began_in_engine,
            false => now() - self.began,
        };
        if passed < self.timeout {
            return Ok(());
        }
        Err(Fault::of(WaitTimeout, format!("after {} ms, {seen}", self.timeout.as_millis())))
    }

    /// Waits until another look is worth taking. There is always one at the very end.
    pub(super) async fn wait(&mut self, seen: &str) -> Outcome {
        self.check(seen)?;
        if self.runs_frames() {
            return self.shared.perform(self.operation, vec![Action::Rest]).await;
        }
        let news = tokio::time::timeout_at((self.began + self.timeout).into(), self.news.changed());
        self.operation.unless_cancelled(news).await.map(drop).map_err(Into::into)
    }

    /// Waits until the pointer can get at `target` and it holds still, and scrolls to it if need be.
    pub(super) async fn approach(&mut self, target: &Selector, need: Need) -> Outcome<Place> {
        if let Some([x, y]) = target.coords
            && *target == (Selector { coords: target.coords, ..Selector::default() })
        {
            return Ok(Place::At(Point { x, y }));
        }
        let mut revealed = None;
        loop {
            let cut = self.look()?;
            let tree = &cut.tree;
            let seen = match tree.resolve(target).map(|at| (at, tree.reach(at, need))) {
                Ok((at, Ok(_))) if !cut.is_moving(at) => return Ok(pinned(target, tree[at].id)),
                Ok((at, Ok(_))) => format!("{} is still moving", tree.describe(at)),
                // If scrolling to it did not move it, doing so again will not either.
                Ok((at, Err(miss))) if miss.scrolling_may_help() && revealed != tree[at].bounds => {
                    if std::mem::replace(&mut revealed, tree[at].bounds).is_some() {
                        self.check(&tree.explain(at, miss))?;
                    }
                    let reveal = Action::Send(vec![Atom::Reveal(tree[at].id)]);
                    self.shared
                        .perform(self.operation, vec![reveal, Action::Rest, Action::Rest])
                        .await?;
                    continue;
                }
                Ok((at, Err(miss))) => tree.explain(at, miss),
                Err(fault) => absence(fault)?,
            };
            self.wait(&seen).await?;
        }
    }
}

/// A press can change a widget's value and its place among its like, so its ID stands in for those.
fn pinned(target: &Selector, id: u64) -> Place {
    let facet_id =
        target.facet_id.or((target.value.is_some() || target.nth.is_some()).then_some(id));
    Place::On(Box::new(Selector { facet_id, value: None, nth: None, ..target.clone() }))
}

impl Drop for Patience<'_> {
    fn drop(&mut self) {
        self.shared.waits.fetch_sub(1, Ordering::Relaxed);
    }
}

/// No match may pass, so it is only what was seen. Several are a mistake in the selector.
pub(super) fn absence(fault: Box<Fault>) -> Outcome<String> {
    if fault.is::<LocatorUnresolved>() { Ok(fault.detail.unwrap_or_default()) } else { Err(fault) }
}

impl Shared {
    /// Runs the extension's input, which on virtual time runs its own frames.
    pub(super) async fn perform(&self, operation: &Operation, actions: Vec<Action>) -> Outcome {
        let submitted = self.stage().submit_input(operation, actions, true)?;
        self.outcome(operation, submitted).await.map(drop)
    }
}
