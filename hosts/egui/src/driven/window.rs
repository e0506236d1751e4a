//! Running an app in a window.
//!
//! No hook of egui's can stop a frame, so this stands between winit and eframe. It withholds redraws
//! while time is parked, and still sees what a person does.

use std::cell::{Cell, OnceCell};
use std::sync::{Arc, Weak};
use std::time::Instant;

use eframe::egui::ViewportId;
use eframe::{App, AppCreator, CreationContext, EframeWinitApplication, NativeOptions, UserEvent};
use seamwire_drive::host::{Engine, Pace, Settings};
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use super::Rigged;
use super::human::Lookout;
use crate::Runner;
use crate::runner::{Created, refusal};

/// Marks a request that only wakes the loop. No real pass has this number.
const WAKE: u64 = u64::MAX;

pub(super) fn run<A: App + ?Sized>(
    Runner { name, mut options, surface, .. }: Runner<A>,
    settings: Settings,
    create: impl FnOnce(&CreationContext<'_>) -> Created<A>,
) -> eframe::Result {
    let no_window = |cause: &dyn std::fmt::Display| {
        refusal(format!(
            "cannot open a window: {cause}; set SEAMWIRE_HEADLESS=1 to run without one"
        ))
    };
    let event_loop = event_loop(&mut options).map_err(|error| no_window(&error))?;
    let proxy = event_loop.create_proxy();
    let wake = move || {
        let request = UserEvent::RequestRepaint {
            viewport_id: ViewportId::ROOT,
            when: Instant::now(),
            cumulative_pass_nr: WAKE,
        };
        // It fails once the loop has ended.
        let _ = proxy.send_event(request);
    };
    let engine = Engine::start(surface, settings, wake).map_err(refusal)?;

    // eframe's own loop keeps its errors to itself when it is run this way.
    let (opened, failure) = (OnceCell::new(), Cell::new(None));
    let create: AppCreator<'_> = Box::new(|creation| {
        let app = create(creation).map_err(|error| {
            let message = error.to_string();
            failure.set(Some(error));
            message
        })?;
        let shell = Rigged::rig(app, engine);
        let window = creation.winit_window().map(Arc::downgrade).unwrap_or_default();
        Ok(Box::new(opened.get_or_init(|| (shell, window)).0.clone()))
    });
    let eframe = eframe::create_native(&name, options, create, &event_loop);
    event_loop.run_app(&mut Gate { eframe, opened: &opened, lookout: None })?;
    match (failure.take(), opened.get()) {
        (Some(error), _) => Err(eframe::Error::AppCreation(error)),
        (None, None) => Err(no_window(&"the renderer did not start")),
        (None, Some(_)) => Ok(()),
    }
}

fn event_loop(
    options: &mut NativeOptions,
) -> Result<EventLoop<UserEvent>, winit::error::EventLoopError> {
    let mut builder = EventLoop::with_user_event();
    #[cfg(target_os = "android")]
    if let Some(app) = options.android_app.take() {
        winit::platform::android::EventLoopBuilderExtAndroid::with_android_app(&mut builder, app);
    }
    options.event_loop_builder.take().into_iter().for_each(|configure| configure(&mut builder));
    builder.build()
}

struct Gate<'a, A: ?Sized> {
    eframe: EframeWinitApplication<'a>,
    /// Set once eframe has a window, and has created the app.
    opened: &'a OnceCell<(Rigged<A>, Weak<Window>)>,
    /// Set after the first frame, which is when eframe shows the window.
    lookout: Option<Lookout>,
}

impl<A: App + ?Sized> ApplicationHandler<UserEvent> for Gate<'_, A> {
    fn window_event(&mut self, event_loop: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        let Some((shell, _)) = self.opened.get() else {
            return self.eframe.window_event(event_loop, id, event);
        };
        if event == WindowEvent::RedrawRequested {
            shell.frame(|| self.eframe.window_event(event_loop, id, event));
            self.lookout.get_or_insert_with(|| Lookout::new(Instant::now()));
            return;
        }
        if let Some(device) =
            self.lookout.as_mut().and_then(|lookout| lookout.sees(&event, Instant::now()))
        {
            shell.with(|_, rig| rig.engine.human_input(device));
        }
        self.eframe.window_event(event_loop, id, event);
    }

    fn user_event(&mut self, event_loop: &ActiveEventLoop, event: UserEvent) {
        // The engine asks for a frame of its own when time is no longer parked.
        let is_parked = || self.opened.get().is_some_and(|(shell, _)| shell.pace() == Pace::Parked);
        if !matches!(event, UserEvent::RequestRepaint { cumulative_pass_nr, .. } if cumulative_pass_nr == WAKE || is_parked())
        {
            self.eframe.user_event(event_loop, event);
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        self.eframe.about_to_wait(event_loop);
        let Some((shell, window)) = self.opened.get() else { return };
        match (shell.pace(), window.upgrade()) {
            (Pace::Quit, _) => event_loop.exit(),
            (Pace::Frame, Some(window)) if window.is_minimized() != Some(true) => {
                window.request_redraw()
            }
            (Pace::Frame, _) => shell
                .with(|app, rig| rig.engine.cannot_draw(app, "the window is minimised or closed")),
            (Pace::Free | Pace::Parked, _) => {}
        }
    }

    fn new_events(&mut self, event_loop: &ActiveEventLoop, cause: StartCause) {
        self.eframe.new_events(event_loop, cause);
    }

    fn device_event(&mut self, event_loop: &ActiveEventLoop, id: DeviceId, event: DeviceEvent) {
        self.eframe.device_event(event_loop, id, event);
    }

    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.eframe.resumed(event_loop);
    }

    fn suspended(&mut self, event_loop: &ActiveEventLoop) {
        self.eframe.suspended(event_loop);
    }

    fn exiting(&mut self, event_loop: &ActiveEventLoop) {
        self.eframe.exiting(event_loop);
    }

    fn memory_warning(&mut self, event_loop: &ActiveEventLoop) {
        self.eframe.memory_warning(event_loop);
    }
}
