//! Lets tests, scripts and agents read and drive an eframe app, in a window or headless.
//!
//! Call [`run_native`] in place of eframe's. To add exports and commands, give a [`Surface`] to a
//! [`Runner`]. To name widgets, bring [`Mark`] into scope.
//!
//! ```no_run
//! use eframe::egui;
//! use seamwire_egui::{Command, Mark, Runner, Surface};
//!
//! #[derive(Default)]
//! struct Counter { count: u32 }
//!
//! impl eframe::App for Counter {
//!     fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
//!         self.count += u32::from(ui.button("+").test_id("plus").clicked());
//!     }
//! }
//!
//! fn main() -> eframe::Result {
//!     let surface = Surface::<Counter>::new()
//!         .value("count", |app| &app.count)
//!         .command(Command::new("count.reset", 1, "Reset"), |app| app.count = 0);
//!     Runner::new("Counter", Default::default(), surface).run(|_| Ok(Box::default()))
//! }
//! ```
//!
//! LDP is compiled in only with the feature `drive`, and runs only if `LURPIC_DRIVE` turns it on.

#[cfg(ldp)]
mod driven;
mod mark;
mod runner;
mod shell;

pub use seamwire_drive::{Command, Export, Jobs, Surface, TooManyJobs, Verdict};

pub use self::mark::Mark;
pub use self::runner::{Runner, run_native};
