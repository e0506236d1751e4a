//! The adapter between egui and the engine.

mod events;
mod headless;
mod human;
mod picture;
mod scene;
mod window;

use std::time::{Duration, Instant};

use eframe::egui::{Context, FullOutput, RawInput, Ui, ViewportId};
use eframe::{App, CreationContext, Frame};
use seamwire_drive::host::{Cue, Engine, Pace, Scene, Settings};

use self::events::Hands;
use self::picture::Textures;
use crate::Runner;
use crate::mark::Notes;
use crate::runner::{Created, refusal};
use crate::shell::{Hooks, Shell};

pub(crate) fn run<A: App + ?Sized>(
    runner: Runner<A>,
    is_headless: bool,
    create: impl FnOnce(&CreationContext<'_>) -> Created<A>,
) -> eframe::Result {
    let backend = if is_headless { "egui/headless" } else { "egui/window" };
    let settings = Settings::from_env(backend).map_err(refusal)?;
    match is_headless {
        true => headless::run(runner, settings, create),
        false => window::run(runner, settings, create),
    }
}

/// Passes the engine's cues to egui, and egui's frames back.
struct Rig<A: ?Sized> {
    engine: Engine<A>,
    /// Set during a frame that the engine knows of. eframe runs a few others, as for a hidden window.
    cue: Option<Cue>,
    time: Duration,
    hands: Hands,
    textures: Textures,
    /// Only the first of a frame's passes sees a click.
    clicked: Option<u64>,
}

type Rigged<A> = Shell<A, Rig<A>>;

impl<A: App + ?Sized> Rigged<A> {
    fn rig(app: Box<A>, engine: Engine<A>) -> Self {
        let (hands, textures) = Default::default();
        Self::new(
            app,
            Rig { engine, cue: None, time: Duration::ZERO, hands, textures, clicked: None },
        )
    }

    fn pace(&self) -> Pace {
        self.with(|_, rig| rig.engine.pace())
    }

    /// Lets `run` have egui run a frame, unless time is parked.
    fn frame<T>(&self, run: impl FnOnce() -> T) -> Option<T> {
        self.with(|app, rig| {
            rig.cue = rig.engine.begin_frame(app);
            rig.cue.as_ref().map(|cue| rig.time = cue.time)
        })?;
        let output = run();
        self.with(|_, rig| {
            (rig.cue, rig.clicked) = (None, None);
            rig.engine.end_frame();
        });
        Some(output)
    }
}

impl<A: ?Sized> Rig<A> {
    fn is_parked(&self) -> bool {
        self.cue.is_none() && self.engine.pace() == Pace::Parked
    }
}

impl<A: App + ?Sized> Hooks<A> for Rig<A> {
    fn input(&mut self, app: &mut A, context: &Context, input: &mut RawInput) {
        if self.cue.as_ref().is_some_and(|cue| cue.is_observed) {
            // Each time, since eframe switches this off when a screen reader leaves.
            context.enable_accesskit();
            context.add_plugin(Notes::default());
        }
        // LDP has one window, so the app's others are shown inside it.
        context.set_embed_viewports(true);
        input.time = Some(self.time.as_secs_f64());
        if let Some(cue) = &self.cue {
            self.hands.play(cue, context, input);
        }
        if !self.is_parked() {
            app.raw_input_hook(context, input);
        }
    }

    fn logic(&mut self, app: &mut A, context: &Context, frame: &mut Frame) {
        if self.cue.as_mut().is_some_and(|cue| std::mem::take(&mut cue.lets_go)) {
            // Within the pass, so that the widget hears that its drag has stopped.
            context.stop_dragging();
        }
        if !self.is_parked() {
            app.logic(context, frame);
        }
    }

    fn ui(&mut self, app: &mut A, ui: &mut Ui, frame: &mut Frame) {
        let clicked =
            ui.ctx().interaction_snapshot(|now| now.clicked.filter(|_| now.long_touched.is_none()));
        self.clicked = self.clicked.or(clicked.map(|id| id.accesskit_id().0));
        app.ui(ui, frame);
    }

    fn output(&mut self, app: &mut A, context: &Context, output: &mut FullOutput) {
        app.output_hook(context, output);
        let began = Instant::now();
        self.hands.hear(&output.platform_output);
        let textures = self.textures.update(&output.textures_delta);
        let Some(cue) = &self.cue else { return };
        let mut scene = Scene::default();
        if cue.is_observed {
            scene = scene::gather(context, output.platform_output.accesskit_update.as_ref());
            let background = app.clear_color(&context.global_style().visuals);
            scene.picture = Some(picture::keep(context, output, textures, background));
        }
        let root = output.viewport_output.get(&ViewportId::ROOT);
        scene.is_quiescent = root.is_none_or(|root| !root.repaint_delay.is_zero());
        (scene.clicked, scene.gathered_in) = (self.clicked, began.elapsed());
        self.engine.seal(app, scene);
    }
}
