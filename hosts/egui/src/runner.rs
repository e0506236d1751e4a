//! The entry point, which decides how the app runs.

use std::error::Error;
use std::{env, fmt};

use eframe::{App, AppCreator, CreationContext, NativeOptions};

use crate::Surface;
use crate::shell::{Shell, Undriven};

const HEADLESS_VARIABLE: &str = "SEAMWIRE_HEADLESS";

pub(crate) type Created<A> = Result<Box<A>, Box<dyn Error + Send + Sync>>;

/// Like `eframe::run_native`, for an app whose widgets are all that clients need.
pub fn run_native(name: &str, options: NativeOptions, create: AppCreator<'_>) -> eframe::Result {
    Runner::new(name, options, Surface::new()).run(create)
}

/// Runs an app that has exports or commands.
///
/// | Variable | Values |
/// |---|---|
/// | `LURPIC_DRIVE` | `off`, `on[:<grants>]`, `unix:<path>[:<grants>]` |
/// | `SEAMWIRE_HEADLESS` | `1` runs with no window, GPU or display |
/// | `SEAMWIRE_CLOCK` | `virtual` starts with time parked |
#[must_use]
pub struct Runner<A: ?Sized> {
    pub(crate) name: String,
    pub(crate) options: NativeOptions,
    pub(crate) surface: Surface<A>,
    is_headless: bool,
}

impl<A: App + ?Sized> Runner<A> {
    /// `name` and `options` are as for eframe.
    pub fn new(name: &str, options: NativeOptions, surface: Surface<A>) -> Self {
        Self { name: name.to_owned(), options, surface, is_headless: false }
    }

    /// If `is_headless`, runs with no window whatever `SEAMWIRE_HEADLESS` says.
    pub fn headless(self, is_headless: bool) -> Self {
        Self { is_headless, ..self }
    }

    /// Creates the app and runs it until it closes.
    pub fn run(self, create: impl FnOnce(&CreationContext<'_>) -> Created<A>) -> eframe::Result {
        let is_headless = match env::var_os(HEADLESS_VARIABLE).unwrap_or_default().to_str() {
            Some("" | "0") => self.is_headless,
            Some("1") => true,
            _ => return Err(refusal(format!("{HEADLESS_VARIABLE}: write `1` or `0`"))),
        };
        let is_off =
            env::var_os("LURPIC_DRIVE").is_none_or(|value| value.is_empty() || value == "off");
        if is_off && !is_headless {
            return self.run_undriven(create);
        }
        #[cfg(ldp)]
        return crate::driven::run(self, is_headless, create);
        #[cfg(not(ldp))]
        Err(refusal(
            "drive unavailable: this build has no LDP and no headless mode; build it with the feature `drive` of \
             seamwire-egui, and for Android as a debug build",
        ))
    }

    fn run_undriven(
        self,
        create: impl FnOnce(&CreationContext<'_>) -> Created<A>,
    ) -> eframe::Result {
        let jobs = self.surface.jobs();
        let create: AppCreator<'_> = Box::new(move |creation| {
            let context = creation.egui_ctx.clone();
            jobs.on_finished(move || context.request_repaint());
            Ok(Box::new(Shell::new(create(creation)?, Undriven(jobs))))
        });
        eframe::run_native(&self.name, self.options, create)
    }
}

impl<A: ?Sized> fmt::Debug for Runner<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner").field("name", &self.name).finish_non_exhaustive()
    }
}

/// The only error of eframe's that can carry a message.
pub(crate) fn refusal(cause: impl fmt::Display) -> eframe::Error {
    eframe::Error::AppCreation(cause.to_string().into())
}
