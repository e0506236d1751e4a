//! The conformance suite. It claims the control plane only: nothing here needs a compositor.

mod daemon;
mod report;
mod shell;
mod transcript;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgGroup, Args};

use self::report::Report;
use crate::launch::{Inherited, stop_signal};
use crate::{Outcome, block_on};

const EXAMPLES: &str = "\
It exits with 0 if no case fails. A daemon's cases need tokens, so have its supervisor launch the suite.

Examples:
  seamwire-hyprune conform -- ./my-shell
  seamwire-hyprune daemon --socket /tmp/hyprune/control.sock -- seamwire-hyprune conform --daemon";

#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("subject").required(true).args(["daemon", "command"]))]
pub(crate) struct Options {
    /// Test the daemon that launched this, and not a shell. It changes that daemon's state
    #[arg(long)]
    daemon: bool,

    /// That daemon's socket [default: $HYPRUNE_SOCKET, or else the standard path]
    #[arg(long, value_name = "PATH", conflicts_with = "command")]
    socket: Option<PathBuf>,

    /// Its control socket, for cases that the wire alone cannot bring about [default: $HYPRUNE_FAKE_SOCKET]
    #[arg(long, value_name = "PATH", conflicts_with = "command")]
    control: Option<PathBuf>,

    /// A program that plays the shell's user: it is run with a word such as `open-overlay` or `see-overlay`
    #[arg(long, value_name = "PROGRAM", conflicts_with = "daemon")]
    user: Option<PathBuf>,

    /// Run only these cases
    #[arg(long = "case", value_name = "NAMES", value_delimiter = ',')]
    cases: Vec<String>,

    /// Print the transcript of every case, and not only of those that fail
    #[arg(long)]
    verbose: bool,

    /// The shell. It is launched afresh for each case
    #[arg(last = true)]
    command: Vec<OsString>,
}

impl Options {
    pub(crate) fn run(self) -> Outcome<ExitCode> {
        let inherited = self.daemon.then(|| Inherited::take(self.socket)).transpose()?;
        let mut report = Report::new(self.cases, self.verbose);
        block_on(async {
            let suite = async {
                match inherited {
                    Some(inherited) => daemon::run(inherited, self.control, &mut report).await,
                    None => shell::run(&self.command, self.user.as_deref(), &mut report).await,
                }
            };
            let stopped = stop_signal()?;
            tokio::select! {
                ran = suite => ran?,
                () = stopped => return Ok(ExitCode::from(130)),
            }
            Ok(report.finish())
        })
    }
}
