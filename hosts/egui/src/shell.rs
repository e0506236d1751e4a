//! The `App` that eframe is given: the user's, with hooks round it.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use eframe::egui::{Context, FullOutput, RawInput, Ui, Visuals};
use eframe::{App, Frame, Storage};

use crate::Jobs;

/// What happens round each call of the app `A`.
pub(crate) trait Hooks<A: App + ?Sized> {
    fn input(&mut self, app: &mut A, context: &Context, input: &mut RawInput) {
        app.raw_input_hook(context, input);
    }

    fn logic(&mut self, app: &mut A, context: &Context, frame: &mut Frame);

    fn ui(&mut self, app: &mut A, ui: &mut Ui, frame: &mut Frame) {
        app.ui(ui, frame);
    }

    fn output(&mut self, app: &mut A, context: &Context, output: &mut FullOutput) {
        app.output_hook(context, output);
    }
}

/// With LDP off, only the app's jobs need seeing to.
pub(crate) struct Undriven<A: ?Sized>(pub(crate) Jobs<A>);

impl<A: App + ?Sized> Hooks<A> for Undriven<A> {
    fn logic(&mut self, app: &mut A, context: &Context, frame: &mut Frame) {
        self.0.commit_finished(app);
        app.logic(context, frame);
    }
}

/// eframe owns one clone, and whatever paces its frames another.
pub(crate) struct Shell<A: ?Sized, H>(Rc<RefCell<(Box<A>, H)>>);

impl<A: ?Sized, H> Shell<A, H> {
    pub(crate) fn new(app: Box<A>, hooks: H) -> Self {
        Self(Rc::new(RefCell::new((app, hooks))))
    }

    pub(crate) fn with<T>(&self, act: impl FnOnce(&mut A, &mut H) -> T) -> T {
        let (app, hooks) = &mut *self.0.borrow_mut();
        act(app, hooks)
    }
}

impl<A: ?Sized, H> Clone for Shell<A, H> {
    fn clone(&self) -> Self {
        Self(Rc::clone(&self.0))
    }
}

impl<A: App + ?Sized, H: Hooks<A>> App for Shell<A, H> {
    fn raw_input_hook(&mut self, context: &Context, input: &mut RawInput) {
        self.with(|app, hooks| hooks.input(app, context, input));
    }

    fn logic(&mut self, context: &Context, frame: &mut Frame) {
        self.with(|app, hooks| hooks.logic(app, context, frame));
    }

    fn ui(&mut self, ui: &mut Ui, frame: &mut Frame) {
        self.with(|app, hooks| hooks.ui(app, ui, frame));
    }

    fn output_hook(&mut self, context: &Context, output: &mut FullOutput) {
        self.with(|app, hooks| hooks.output(app, context, output));
    }

    fn save(&mut self, storage: &mut dyn Storage) {
        self.with(|app, _| app.save(storage));
    }

    #[cfg(feature = "glow")]
    fn on_exit(&mut self, gl: Option<&eframe::glow::Context>) {
        self.with(|app, _| app.on_exit(gl));
    }

    // The remedy stands in the line that rustc quotes when eframe alone has that feature.
    #[cfg(not(feature = "glow"))]
    fn on_exit(&mut self /* turn on the feature `glow` of seamwire-egui */) {
        self.with(|app, _| app.on_exit());
    }

    fn auto_save_interval(&self) -> Duration {
        self.with(|app, _| app.auto_save_interval())
    }

    fn clear_color(&self, visuals: &Visuals) -> [f32; 4] {
        self.with(|app, _| app.clear_color(visuals))
    }

    fn persist_egui_memory(&self) -> bool {
        self.with(|app, _| app.persist_egui_memory())
    }
}
