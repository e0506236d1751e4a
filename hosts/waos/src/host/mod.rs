//! The host.
//!
//! `handler` holds the conversations, `programs` knows what runs under each ID, and `program` runs one
//! component on a thread of its own, inside a `sandbox`.

mod chord;
mod compiler;
mod desktop;
mod events;
mod handler;
mod home;
mod output;
mod program;
mod programs;
mod sandbox;

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use seamwire::Endpoint;
use seamwire::messages::Server;
use seamwire_protocols::waos::{ProgramId, WaosService};

use self::home::Home;
use self::programs::Programs;
use crate::{Outcome, note, paths};

const MEMORY_MIB: u32 = 1024;

#[derive(Args)]
pub(crate) struct Options {
    /// Where programs, their folders and compiled code are kept [default: $XDG_DATA_HOME/seamwire-waos]
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,

    /// The most memory that each program may have
    #[arg(long, value_name = "MIB", default_value_t = MEMORY_MIB, value_parser = clap::value_parser!(u32).range(1..))]
    memory: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self { home: None, memory: MEMORY_MIB }
    }
}

/// Serves until SIGTERM or Ctrl-C. If it is given files to open, it opens them first.
pub(crate) async fn serve(options: Options, opening: Option<(ProgramId, Vec<String>)>) -> Outcome {
    // Before the socket exists, so that no signal can leave it behind.
    let stop = seamwire::stop_signal()?;
    // The usual soft limit of 1,024 is what two programs may open, and nobody could then connect to stop them.
    let files = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });
    let home = Home::open(&options.home.map_or_else(paths::host_home, Ok)?)?;
    let programs =
        Arc::new(Programs::new(home, (options.memory as usize).saturating_mul(1 << 20))?);
    let listening = Server::new(WaosService::from_arc(Arc::clone(&programs)))
        .listen(&Endpoint::fixed(paths::socket()?))?;
    let announcement = format!("listening at {}", listening.socket().display());
    let (is_stopping, stopping) = tokio::sync::oneshot::channel::<()>();
    let work = async {
        if let Some((id, files)) = opening {
            programs.open(&id, files).await?;
        }
        note(&announcement);
        std::future::pending::<Outcome>().await
    };
    let until_stopped = async {
        let outcome = tokio::select! {
            outcome = work => outcome,
            () = stop => Ok(()),
        };
        programs.stop_all();
        drop(is_stopping);
        outcome
    };
    let (outcome, served) = tokio::join!(until_stopped, listening.serve(stopping));
    outcome.and(served.map_err(Into::into))
}
