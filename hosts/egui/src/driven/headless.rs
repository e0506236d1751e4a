//! Running an app with no window, GPU or display.

use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use eframe::egui::{Context, Pos2, RawInput, Rect, Vec2, ViewportCommand, ViewportId, vec2};
use eframe::{App, CreationContext, Frame};
use seamwire_drive::host::{Engine, Pace, Settings};

use super::Rigged;
use crate::Runner;
use crate::runner::{Created, refusal};

/// What eframe gives a window whose size is not set.
const DEFAULT_SIZE: Vec2 = vec2(800.0, 600.0);
/// No display paces an animation here, so this does.
const REFRESH: Duration = Duration::from_micros(16_667);

/// When egui next wants a frame.
struct Alarm {
    due: Mutex<Option<Instant>>,
    ring: SyncSender<()>,
}

impl Alarm {
    fn due(&self) -> std::sync::MutexGuard<'_, Option<Instant>> {
        self.due.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set(&self, delay: Duration) {
        let mut due = self.due();
        *due = due.iter().copied().chain(Instant::now().checked_add(delay)).min();
        self.wake();
    }

    fn wake(&self) {
        // It is full if a wake is pending already.
        let _ = self.ring.try_send(());
    }
}

pub(super) fn run<A: App + ?Sized>(
    runner: Runner<A>,
    settings: Settings,
    create: impl FnOnce(&CreationContext<'_>) -> Created<A>,
) -> eframe::Result {
    if settings.endpoint.is_none() {
        eprintln!(
            "drive: off, so nothing can see this headless app; set LURPIC_DRIVE=on:read,input"
        );
    }
    let (ring, woken) = mpsc::sync_channel(1);
    let alarm = Arc::new(Alarm { due: Mutex::default(), ring });
    let (for_engine, for_egui) = (Arc::clone(&alarm), Arc::clone(&alarm));
    let engine =
        Engine::start(runner.surface, settings, move || for_engine.wake()).map_err(refusal)?;
    let context = Context::default();
    context.set_request_repaint_callback(move |request| for_egui.set(request.delay));
    let app = create(&CreationContext::_new_kittest(context.clone()))
        .map_err(eframe::Error::AppCreation)?;
    let mut shell = Rigged::rig(app, engine);
    let size = runner.options.viewport.inner_size.unwrap_or(DEFAULT_SIZE);
    let viewport = &runner.options.viewport;
    let limits = [
        viewport.min_inner_size.unwrap_or(Vec2::ONE),
        viewport.max_inner_size.unwrap_or(Vec2::INFINITY),
    ];
    let mut screen =
        Screen { context, frame: Frame::_new_kittest(), size, limits, is_closed: false };

    let mut last_frame = Instant::now();
    while !screen.is_closed {
        let due = match shell.pace() {
            Pace::Quit => break,
            Pace::Frame => Some(last_frame),
            Pace::Free => alarm.due().map(|due| due.max(last_frame + REFRESH)),
            Pace::Parked => None,
        };
        match due.map(|due| due.saturating_duration_since(Instant::now())) {
            Some(Duration::ZERO) => {
                (*alarm.due(), last_frame) = (None, Instant::now());
                let delay = shell.clone().frame(|| screen.run(&mut shell));
                delay.into_iter().for_each(|delay| alarm.set(delay));
            }
            wait => drop(woken.recv_timeout(wait.unwrap_or(Duration::MAX))),
        }
    }
    #[cfg(feature = "glow")]
    shell.on_exit(None);
    #[cfg(not(feature = "glow"))]
    shell.on_exit();
    Ok(())
}

/// Stands in for the window.
struct Screen {
    context: Context,
    frame: Frame,
    /// In pixels, which are points unless the app zooms.
    size: Vec2,
    /// The least and the most that the app allows, which a window manager would hold it to.
    limits: [Vec2; 2],
    is_closed: bool,
}

impl Screen {
    /// Returns how soon egui wants another frame.
    fn run(&mut self, app: &mut impl App) -> Duration {
        let inside = Rect::from_min_size(Pos2::ZERO, self.size / self.context.zoom_factor());
        let mut input = RawInput { screen_rect: Some(inside), ..RawInput::default() };
        let viewport = input.viewports.entry(ViewportId::ROOT).or_default();
        (viewport.inner_rect, viewport.native_pixels_per_point) = (Some(inside), Some(1.0));
        app.raw_input_hook(&self.context, &mut input);
        let mut output = self.context.run_ui(input, |ui| {
            app.logic(ui.ctx(), &mut self.frame);
            app.ui(ui, &mut self.frame);
        });
        app.output_hook(&self.context, &mut output);
        // egui insists that they be painted, and the hook has kept them for that.
        output.textures_delta.clear();
        let Some(root) = output.viewport_output.remove(&ViewportId::ROOT) else {
            return Duration::MAX;
        };
        for command in root.commands {
            match command {
                ViewportCommand::InnerSize(size) if size.is_finite() => {
                    self.size =
                        size.min(self.limits[1]).max(self.limits[0]) * self.context.zoom_factor();
                    self.context.request_repaint();
                }
                ViewportCommand::Close => self.is_closed = true,
                _ => {}
            }
        }
        root.repaint_delay
    }
}
