//! LDP over any toolkit.
//!
//! This file is the UI thread's side. `handlers` is the server's, `stage` is what the two share, and
//! `observe` is what a sealed frame can be asked.

mod commands;
mod cost;
mod exports;
mod handlers;
mod input;
mod limits;
mod observe;
mod serve;
mod shared;
mod stage;
mod start;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use seamwire::session::{Fault, ProtocolInvalidParams};
use seamwire::{Batch, Event, Invalid};
use seamwire_protocols::drive::FrameCost;
use seamwire_protocols::ldp::session::Stamp;
use seamwire_protocols::ldp::{
    FrameCompletedEvent, FrameReadyEvent, OwnPreemptedEvent, OwnPreemptedNotification,
    TreeChangedEvent,
};

use self::commands::Dispatcher;
use self::exports::Published;
use self::limits::Limits;
use self::observe::{Cut, Tree};
use self::serve::ServerThread;
use self::shared::{Shared, now};
use self::stage::Progress;
pub use self::start::Settings;
use crate::host::{Cue, Device, Pace, Scene};
use crate::jobs::{Census, Owner};
use crate::lock;

type Outcome<T = ()> = Result<T, Box<Fault>>;

fn invalid(detail: impl Into<String>) -> Box<Fault> {
    Fault::of(ProtocolInvalidParams, detail)
}

/// Says which `part` of a request an error is about.
fn blame(part: &str, mut fault: Box<Fault>) -> Box<Fault> {
    fault.detail = fault.detail.map(|detail| format!("{part}: {detail}"));
    fault
}

/// Serves LDP for the app `A`, until it is dropped. It stays on the UI thread.
///
/// A frame is [`begin_frame`](Self::begin_frame), then [`seal`](Self::seal) once the app's code has run,
/// then [`end_frame`](Self::end_frame) once it is on the screen.
pub struct Engine<A: ?Sized> {
    shared: Arc<Shared>,
    dispatcher: Dispatcher<A>,
    exports: Vec<Published<A>>,
    frame: Option<Frame>,
    /// The undeclared fields that have been complained of. The app's source bounds them.
    undeclared: HashSet<&'static str>,
    _server: Option<ServerThread>,
}

/// A frame that has begun.
struct Frame {
    began: Instant,
    progress: Option<(Owner, Progress)>,
    atoms: u32,
    commands: u32,
    jobs: u32,
    dispatching: Duration,
    is_sealed: bool,
}

impl<A: ?Sized> Engine<A> {
    fn census(&self) -> Census {
        let live = self.shared.stage().live_owner();
        self.dispatcher.jobs.census(live)
    }

    /// Whether a frame should run. The answer can change only after a frame, after human input, or with a
    /// call of the `wake` that the engine was started with.
    pub fn pace(&self) -> Pace {
        if self.shared.must_quit.load(Ordering::SeqCst) {
            return Pace::Quit;
        }
        let jobs = self.census();
        self.shared.stage().pace(jobs)
    }

    /// A person pressed, typed, scrolled or moved the pointer, perhaps with this device. Call it before
    /// the toolkit sees the event. They get input and time back at once.
    pub fn human_input(&self, device: Option<Device>) {
        let losers = self.shared.stage().preempt(device, now());
        if !losers.is_empty() {
            self.publish(&OwnPreemptedEvent);
        }
        let notification = OwnPreemptedNotification { reason: Some("human_input".to_owned()) };
        losers.iter().for_each(|loser| drop(loser.notify(&notification)));
        self.shared.news.send_replace(());
    }

    /// Commits jobs and runs a command, and says how to run the frame. `None` means that none may run.
    pub fn begin_frame(&mut self, app: &mut A) -> Option<Cue> {
        let (began, jobs) = (Instant::now(), self.census());
        let (cue, duty) = self.shared.stage().begin_frame(jobs, now())?;
        let (jobs, progress) = self.dispatcher.discharge(&duty, app);
        self.frame = Some(Frame {
            began,
            progress: duty.execution.map(|(owner, _)| (owner, progress)),
            atoms: cue.atom.is_some().into(),
            commands: duty.command.is_some().into(),
            jobs,
            dispatching: began.elapsed(),
            is_sealed: false,
        });
        Some(cue)
    }

    /// Makes `scene` and the app's exports what every read sees.
    pub fn seal(&mut self, app: &A, mut scene: Scene) {
        let (sealing, jobs) = (Instant::now(), self.census());
        let Some(mut frame) = self.frame.take() else { return };
        let shared = Arc::clone(&self.shared);
        let earlier = Arc::clone(&shared.stage().cut);
        let (number, gathered_in) = (earlier.frame + 1, scene.gathered_in);
        let mut batch = shared.hub.batch();
        report(batch.publish(&FrameCompletedEvent { frame: number }));
        let (picture, is_quiescent) = (scene.picture.take(), scene.is_quiescent);
        let mut cut = Cut {
            frame: number,
            tree: Arc::new(Tree::new(scene)),
            earlier_tree: Arc::clone(&earlier.tree),
            tree_digest: Arc::clone(&earlier.tree_digest),
            fields: Arc::clone(&earlier.fields),
            exports: self.exports.iter_mut().map(|export| export.update(app, &mut batch)).collect(),
            commands: self.dispatcher.list(app, &earlier.commands),
            picture,
            is_quiescent,
            pending_jobs: jobs.working + jobs.finished,
        };
        self.follow_tree(&mut cut, &mut batch);
        let nodes = cut.tree.all().len() as u32;

        let mut stage = shared.stage();
        report(batch.commit_stamped(&Stamp { cut: number, frame: number }));
        stage.cut = Arc::new(cut);
        drop(stage);

        let Frame { atoms, commands, jobs: committed, .. } = frame;
        let [commands_ns, observing_ns, total_ns] =
            [frame.dispatching, gathered_in + sealing.elapsed(), frame.began.elapsed()]
                .map(|time| time.as_nanos() as u64);
        let cost = FrameCost {
            frame: number,
            commands_ns,
            observing_ns,
            total_ns,
            atoms,
            commands,
            jobs: committed,
            nodes,
        };
        lock(&shared.costs).record(cost);
        frame.progress.iter_mut().for_each(|(_, progress)| progress.jobs_pending = jobs.owned);
        self.frame = Some(Frame { is_sealed: true, ..frame });
    }

    /// Brings up to date what `cut` has from the frame before.
    fn follow_tree(&mut self, cut: &mut Cut, batch: &mut Batch<'_>) {
        let fields = cut.fields.next(&cut.tree, |field| {
            if self.undeclared.insert(field) {
                eprintln!("drive: a widget exports `{field}`, which stays hidden; declare it with `Surface::widget_value`");
            }
        });
        fields
            .changes_since(&cut.fields)
            .for_each(|(name, event)| report(batch.publish_about(name, &event)));
        cut.fields = Arc::new(fields);
        if !cut.tree.has_shape_of(&cut.earlier_tree) {
            let (root, tree_digest) =
                (cut.tree.all().next().map_or(0, |at| cut.tree[at].id), cut.tree.digest());
            cut.tree_digest = tree_digest.as_str().into();
            report(batch.publish(&TreeChangedEvent { root: format!("facet:{root}"), tree_digest }));
        }
    }

    /// The frame is on the screen, so the work that waited for it ends. If it was never sealed, that work
    /// fails.
    pub fn end_frame(&mut self) {
        match self.frame.take() {
            Some(Frame { is_sealed: true, progress, .. }) => {
                let mut stage = self.shared.stage();
                self.publish(&FrameReadyEvent { frame: stage.cut.frame });
                stage.end_frame(progress);
                drop(stage);
                self.shared.news.send_replace(());
            }
            Some(_) => {
                self.fail_frames("the toolkit did not run the frame, as for a hidden window")
            }
            None => {}
        }
    }

    /// Call it in place of a frame that the pace asks for and that cannot be drawn, for this `cause`. The
    /// requests that wait for one fail, and the app's own jobs still commit.
    pub fn cannot_draw(&self, app: &mut A, cause: &str) {
        self.fail_frames(cause);
        self.census();
        self.dispatcher.jobs.commit_finished(app);
    }

    fn fail_frames(&self, cause: &str) {
        self.shared.stage().fail_frames(cause);
        self.shared.news.send_replace(());
    }

    fn publish(&self, event: &impl Event) {
        report(self.shared.hub.publish(event));
    }
}

/// The engine's own events fit their schema, so only a limit that the app has lowered can refuse one.
fn report(published: Result<(), Invalid>) {
    published.unwrap_or_else(|invalid| tracing::error!(%invalid, "an event was not published"));
}

impl<A: ?Sized> fmt::Debug for Engine<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").finish_non_exhaustive()
    }
}
