//! Reads and drives a GUI over LDP, whatever its toolkit.
//!
//! | To | Start at | Feature |
//! |---|---|---|
//! | say what an app exports and which commands it has | [`Surface`] | |
//! | run work in the background | [`Jobs`] | |
//! | launch an app from a test | `testing::App` | `testing` |
//! | write another client | `client` | `client` |
//! | adapt another toolkit | `host::Engine` | `engine` |
//!
//! An eframe app uses `seamwire-egui`, which brings this crate with it.
//!
//! ```
//! use seamwire_drive::{Command, Surface};
//!
//! struct Tasks { titles: Vec<String> }
//!
//! let surface = Surface::<Tasks>::new()
//!     .collection("tasks", |app| &app.titles)
//!     .command(Command::new("tasks.clear", 1, "Remove every task"), |app| app.titles.clear());
//! ```

#[cfg(feature = "client")]
pub mod client;
#[cfg(feature = "engine")]
mod engine;
#[cfg(feature = "engine")]
pub mod host;
mod jobs;
mod surface;
#[cfg(feature = "testing")]
pub mod testing;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use jobs::{Jobs, TooManyJobs, Verdict};
pub use surface::{Command, Export, Surface};

/// No code of an app's runs under this crate's locks, so a poisoned one still holds sound data.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
