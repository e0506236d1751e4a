//! A host for waos-dev-protocol that runs WebAssembly components, and its client.

mod client;
mod host;
mod paths;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError};

use clap::Parser;

/// What went wrong, as a sentence for the user.
type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Runs WebAssembly components for waos-dev-protocol, and looks at and drives their windows.
#[derive(Parser)]
#[command(name = "seamwire-waos", version)]
enum Cli {
    /// Listen at the protocol's socket, and run the components that are sent there
    Host(host::Options),
    #[command(flatten)]
    Client(client::Verb),
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            // The original's `open` is another program, which exits 1 for wrong usage.
            let is_open = std::env::args_os().nth(1).is_some_and(|verb| verb == "open");
            return ExitCode::from(if error.use_stderr() { 2 - u8::from(is_open) } else { 0 });
        }
    };
    run(cli).map_or_else(|error| fail(&error), |()| ExitCode::SUCCESS)
}

fn run(cli: Cli) -> Outcome {
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let outcome = match cli {
        Cli::Host(options) => runtime.block_on(host::serve(options, None)),
        Cli::Client(verb) => runtime.block_on(verb.run()),
    };
    // A compile cannot be interrupted, and nobody wants its result any more.
    runtime.shutdown_background();
    outcome
}

fn fail(error: &dyn std::fmt::Display) -> ExitCode {
    note(&error.to_string());
    ExitCode::FAILURE
}

/// What a program or a host has put in `message` stays text in a terminal.
fn note(message: &str) {
    let moves_the_terminal = |c: char| {
        (c.is_control() && c != '\n')
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(
        io::stderr(),
        "seamwire-waos: {}",
        message.replace(moves_the_terminal, "\u{fffd}")
    );
}

/// No code of a program's runs under this crate's locks, so a poisoned one still holds sound data.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
