//! The `seamwire` command.

mod call;
mod describe;
mod drive;
mod jsonrpc;
mod new;
mod output;
mod params;
mod schemas;
mod server;
mod session_file;
mod watch;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::output::Failure;

/// One schema file for a local control socket: its server, its clients and its docs.
#[derive(Parser)]
#[command(name = "seamwire", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Results go to stdout, and messages to stderr.
The exit status is 0 for success, 1 for a finding or a failed call, and 2 for wrong usage.";

#[derive(Subcommand)]
enum Command {
    /// Start a crate that builds, serves and passes its tests
    New(new::New),
    /// Report every error in schemas
    Check(schemas::Check),
    /// Print a schema's contract digest
    Digest(schemas::Digest),
    /// Write code or docs from a schema
    Gen(schemas::Generate),
    /// List this user's running servers
    Ls,
    /// Show a running server's methods, events and exports
    Describe(describe::Describe),
    /// Call a method, and print its result as JSON
    Call(call::Call),
    /// Print events as they come
    Watch(watch::Watch),
    /// Read and drive a GUI over LDP
    Drive(Box<drive::Drive>),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::New(new) => new.run(),
        Command::Check(check) => check.run(),
        Command::Digest(digest) => digest.run(),
        Command::Gen(generate) => generate.run(),
        Command::Ls => server::list(),
        Command::Describe(describe) => describe.run(),
        Command::Call(call) => call.run(),
        Command::Watch(watch) => watch.run(),
        Command::Drive(drive) => drive.run(),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
