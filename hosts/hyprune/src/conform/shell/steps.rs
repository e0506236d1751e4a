//! What several scripts do, and ask of a connection.

use std::time::Duration;

use seamwire_protocols::hyprune::{Opaque, WorldLoadParams};

use super::audit::Request;
use super::line::Line;
use super::stage::{MOMENT, Stage};
use crate::conform::report::{Verdict, ensure};
use crate::contract::name::*;
use crate::contract::{overlays, own};
use crate::daemon::Simulation;

/// Long enough to see a retry that comes each second.
pub(super) const WHILE: Duration = Duration::from_millis(2500);
/// What only a user's wish may cause.
pub(super) const WISHES: [&str; 4] = [LOAD, FOCUS, MOVE, EXIT];

pub(super) fn is_answered(method: &'static str) -> impl Fn(&Line) -> bool {
    move |line| line.answered.iter().any(|each| each == method)
}

pub(super) fn is_sent(method: &'static str) -> impl Fn(&Line) -> bool {
    move |line| line.sent(method).next().is_some()
}

pub(super) fn grabs(line: &Line) -> usize {
    line.sent(OVERLAY).filter(|request| request.params["exclusiveInput"] == true).count()
}

pub(super) fn wishes(line: &Line) -> Vec<Request> {
    line.requests
        .iter()
        .filter(|request| WISHES.contains(&request.method.as_str()))
        .cloned()
        .collect()
}

impl Stage {
    pub(super) async fn subscribes(&mut self) -> Verdict {
        self.until("say hello with a token; it must write `renew` and a line break, and then read one line", is_answered(HELLO)).await?;
        self.until("subscribe", is_sent(SUBSCRIBE)).await
    }

    pub(super) async fn starts(&mut self) -> Verdict {
        self.subscribes().await?;
        self.until("claim an output", is_answered(CLAIM)).await?;
        self.watch(MOMENT).await
    }

    pub(super) async fn happens(
        &mut self,
        what: &str,
        edit: impl FnOnce(&mut Simulation),
    ) -> Verdict {
        self.change(what, |world| {
            edit(world);
            Ok(())
        })
        .await
    }

    pub(super) async fn nudge(&mut self) -> Verdict {
        self.happens("the user moves", |world| world.state.movement.position[0] += 1.0).await
    }

    pub(super) async fn load(&mut self, world: &str) -> Verdict {
        self.change(&format!("{world} is loaded"), |simulation| {
            simulation.load(WorldLoadParams::new(own(world)))
        })
        .await
    }

    pub(super) fn outputs(&self) -> Vec<Opaque> {
        self.daemon().latest().state.0.runtime.outputs.clone()
    }

    /// The next delta is lost, and those after it go through.
    pub(super) async fn lose_a_delta(&mut self) -> Verdict {
        self.holds.messages.push(DELTA);
        self.nudge().await?;
        self.holds.messages.retain(|name| *name != DELTA);
        self.transcript.note("that delta is lost");
        self.line()?.held_messages.retain(|message| message.name != DELTA);
        Ok(())
    }

    /// Only a shell that has the right revision takes a delta in silence, and then notices a gap.
    pub(super) async fn is_in_step(&mut self) -> Verdict {
        let snapshots = self.count(SNAPSHOT);
        self.daemon().change(|world| {
            world.state.movement.position[1] += 1.0;
            Ok(())
        })?;
        // The first delta has both changes, and so skips a revision.
        self.nudge().await?;
        self.nudge().await?;
        self.watch(MOMENT).await?;
        ensure(
            self.count(SNAPSHOT) == snapshots,
            "the shell asked for a snapshot though it was sent every delta, so it has lost its place",
        )?;
        self.lose_a_delta().await?;
        self.nudge().await?;
        self.until("ask for a snapshot after a gap", |line| line.sent(SNAPSHOT).count() > snapshots)
            .await
    }

    /// Says whether there was a user to open it.
    pub(super) async fn opens_overlay(&mut self) -> Verdict<bool> {
        if !self.user(&["open-overlay"]).await? {
            self.caveat = (self.count(OVERLAY) == 0).then_some("no overlay was opened");
            return Ok(false);
        }
        let is_shown = |line: &Line| {
            line.strict
                .state()
                .is_some_and(|(state, _)| overlays(state).any(|(_, overlay)| overlay.visible))
        };
        self.until("ask for an overlay", is_shown).await?;
        self.user(&["see-overlay"]).await
    }

    /// After the daemon has taken the input away, the shell must not take it back or undo that.
    pub(super) async fn yields(
        &mut self,
        what: &str,
        edit: impl FnOnce(&mut Simulation),
    ) -> Verdict {
        let before = self.line().map(|line| (grabs(line), wishes(line).len()))?;
        let shell = self.daemon().latest().state.0.shell.clone();
        self.happens(what, edit).await?;
        self.watch(WHILE).await?;
        ensure(
            grabs(self.line()?) == before.0,
            "the shell asked for exclusive input again, unprompted",
        )?;
        ensure(
            wishes(self.line()?).len() == before.1,
            "the shell made a change that its user had not asked for",
        )?;
        // A lock leaves alone an overlay that has no grab.
        if self.daemon().latest().state.0.shell != shell {
            self.user(&["see-no-overlay"]).await?;
        }
        Ok(())
    }

    /// The last reply goes first. Events keep their order, behind the replies.
    pub(super) async fn release_reversed(&mut self) -> Verdict {
        let held = &mut self.line()?.held_messages;
        let (replies, events): (Vec<_>, Vec<_>) =
            held.drain(..).partition(|message| message.is_reply);
        held.extend(replies.into_iter().rev().chain(events));
        self.release().await
    }
}
