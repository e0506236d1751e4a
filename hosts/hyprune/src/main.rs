//! A fake daemon, a reference shell and a conformance suite for Hyprune's shell IPC.
//!
//! `contract` and `launch` hold what all three must agree on. `client` is a shell's duties with no
//! window, and `shell` gives it one.

mod client;
mod conform;
mod contract;
mod daemon;
mod launch;
mod shell;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError};

use clap::Parser;

seamwire::include_protocol!("hyprune_fake");

/// What went wrong, as a sentence for the user.
type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A fake daemon, a reference shell and a conformance suite for Hyprune IPC 0.1.
#[derive(Parser)]
#[command(name = "seamwire-hyprune", version, after_help = EXAMPLES)]
enum Cli {
    /// Serve the control plane over a simulated world
    Daemon(daemon::Options),
    /// Open the reference shell
    Shell(shell::Options),
    /// Run the conformance suite against a shell or a daemon
    Conform(conform::Options),
}

const EXAMPLES: &str = "\
Examples:
  seamwire-hyprune daemon --socket /tmp/hyprune/control.sock -- seamwire-hyprune shell
  seamwire-hyprune conform -- ./my-shell
  seamwire-hyprune daemon --socket /tmp/hyprune/control.sock -- seamwire-hyprune conform --daemon";

fn main() -> ExitCode {
    let outcome = match Cli::parse() {
        Cli::Daemon(options) => block_on(options.run()),
        Cli::Shell(options) => options.run(),
        Cli::Conform(options) => options.run(),
    };
    outcome.unwrap_or_else(|error| {
        note(&error.to_string());
        ExitCode::FAILURE
    })
}

fn block_on<T>(work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(work);
    // A read from a supervisor that never answers cannot be interrupted.
    runtime.shutdown_background();
    outcome
}

/// What a peer has put in `text` stays text in a terminal.
fn printable(text: &str) -> String {
    let moves_the_terminal = |c: char| {
        (c.is_control() && c != '\n')
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace(moves_the_terminal, "\u{fffd}")
}

fn note(message: &str) {
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(io::stderr(), "seamwire-hyprune: {}", printable(message));
}

/// Every change under these locks is made whole or not at all, so a poisoned one still holds sound data.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
