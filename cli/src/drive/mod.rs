//! `drive`

mod actions;
mod looks;
mod protocol;
mod time;
mod watch;

use std::time::Duration;

use clap::{Args, Subcommand};
use seamwire::Connection;
use seamwire_drive::client::drive::Timeout;
use seamwire_drive::client::ldp;

use crate::output::{Failure, Outcome, failed, print};
use crate::server::ServerArgs;

/// How long an app that has just been started may take to make its socket.
const APP_START: Duration = Duration::from_secs(2);
const WIDGET_TIMEOUT: Duration = Duration::from_secs(5);

const AFTER_HELP: &str = "\
A SELECTOR is written as `tree` prints it:
  add                    the test ID `add`
  '\"Add\"'                what is named so
  'button \"Add\"'         the same, with that role
  'role=checkbox nth=2'  terms: testid, role, name, contains, key, kind, value, id, nth
  'key=7 >> done'        the second part, within the first
  120,48                 a point of the window

Start the app with LURPIC_DRIVE=on:read,input and name it with `--protocol ldp`.";

#[derive(Args)]
#[command(after_help = AFTER_HELP, arg_required_else_help = true)]
pub(crate) struct Drive {
    /// Say whether the app speaks the same LDP as this command
    #[arg(long)]
    check: bool,

    #[command(subcommand)]
    verb: Option<Verb>,

    #[command(flatten)]
    server: ServerArgs,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "a process makes one")]
enum Verb {
    #[command(flatten)]
    Look(looks::Look),
    #[command(flatten)]
    Act(actions::Act),
    /// Show the clock, or stop it and step it for as long as this runs
    Time(time::Time),
    /// Print events as they come
    Watch(watch::Watch),
    #[command(flatten)]
    Protocol(protocol::Verb),
}

impl Drive {
    pub(crate) fn run(mut self) -> Outcome {
        let timeout = self.server.take_timeout().unwrap_or(WIDGET_TIMEOUT).as_millis();
        let timeout = Timeout::new(timeout.try_into().unwrap_or(u32::MAX))
            .map_err(|_| Failure::Usage("`--timeout` may be an hour at most".to_owned()))?;
        let server = self.server.awaited_for(APP_START);
        let outcome = match (self.verb, self.check) {
            (None, true) => server.with_connection(async |connection| check(connection)),
            (Some(Verb::Look(look)), false) => {
                server.with_connection(async |connection| look.run(connection, timeout).await)
            }
            (Some(Verb::Act(act)), false) => act.run(&server, timeout),
            (Some(Verb::Time(time)), false) => time.run(&server),
            (Some(Verb::Watch(watch)), false) => watch.run(server),
            (Some(Verb::Protocol(verb)), false) => {
                server.with_connection(async |connection| verb.run(connection).await)
            }
            _ => Err(Failure::Usage(
                "give a verb or `--check`; `seamwire drive --help` lists them".to_owned(),
            )),
        };
        outcome.map_err(|failure| match failure {
            Failure::Failed(message) => Failure::Drive(advise(message)),
            other => other,
        })
    }
}

fn check(connection: &Connection) -> Outcome {
    let (theirs, ours) = (&connection.welcome().schema_digest, ldp::SCHEMA_DIGEST);
    if theirs != ours {
        return Err(failed(format!(
            "incompatible: the app's digest is {theirs}, and this command's is {ours}"
        )));
    }
    print(&format!("compatible v{} digest={ours}", ldp::REGISTRY.version()))
}

/// Adds the remedy for an error whose detail has none.
fn advise(message: String) -> String {
    match message.strip_prefix("grant.denied: ") {
        Some(grant) => {
            format!("{message}; start the app with `{grant}` among the grants in LURPIC_DRIVE")
        }
        None if message.starts_with("session.fenced") => {
            format!("{message}; give the `--session-file` that it was started with")
        }
        None => message,
    }
}
