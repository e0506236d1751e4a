//! The `seamwire` command.

mod call;
mod describe;
mod diff;
mod drive;
mod files;
mod format;
mod jsonrpc;
mod mcp;
mod messages;
mod mock;
mod new;
mod origin;
mod output;
mod params;
mod schemas;
mod server;
mod session_file;
mod untyped;
mod watch;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::output::{Failure, Outcome, print};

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
    /// Put schemas in the one style
    Fmt(format::Format),
    /// List the changes between two versions of a schema, and whom they break
    Diff(diff::Diff),
    /// Print a schema's contract digest
    Digest(schemas::Digest),
    /// Write code or docs from a schema
    Gen(schemas::Generate),
    /// Serve a schema with sample answers, before its server exists
    Mock(mock::Mock),
    /// List this user's running servers
    Ls,
    /// Show a running server's methods, events and exports
    Describe(describe::Describe),
    /// Call a method, and print its result as JSON
    Call(call::Call),
    /// Print events as they come
    Watch(watch::Watch),
    /// Offer a running server to an AI agent, as MCP tools on stdio
    Mcp(mcp::Mcp),
    /// Read and drive a GUI over LDP
    Drive(Box<drive::Drive>),
    /// Print a script that completes this command in a shell
    #[command(after_help = "Example:\n  source <(seamwire completions bash)")]
    Completions {
        /// The shell
        shell: Shell,
    },
}

fn completions(shell: Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "seamwire", &mut script);
    print(String::from_utf8_lossy(&script).trim_end())
}

fn main() -> ExitCode {
    files::outlive_size_limit();
    let outcome = match Cli::parse().command {
        Command::New(new) => new.run(),
        Command::Check(check) => check.run(),
        Command::Fmt(format) => format.run(),
        Command::Diff(diff) => diff.run(),
        Command::Digest(digest) => digest.run(),
        Command::Gen(generate) => generate.run(),
        Command::Mock(mock) => mock.run(),
        Command::Mcp(mcp) => mcp.run(),
        Command::Ls => server::list(),
        Command::Describe(describe) => describe.run(),
        Command::Call(call) => call.run(),
        Command::Watch(watch) => watch.run(),
        Command::Drive(drive) => drive.run(),
        Command::Completions { shell } => completions(shell),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
