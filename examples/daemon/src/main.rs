//! A job runner for all the users of a machine.

mod process;
mod runner;

use std::path::PathBuf;

use clap::Parser;
use seamwire::{Applicant, Endpoint, Hub, Permit, Server};

use crate::runner::Runner;

seamwire::include_protocol!("jobs");

/// Runs commands in the background, each as the user who asks.
#[derive(Parser)]
struct Options {
    /// Where to listen, unless systemd has passed a socket
    #[arg(long, value_name = "PATH", default_value = "/run/jobd/control.sock")]
    socket: PathBuf,

    /// Lets this group connect to it
    #[arg(long, value_name = "GID")]
    group: Option<u32>,

    /// A user who may see and stop everyone's jobs, as root and the daemon's own user may
    #[arg(long = "admin", value_name = "UID")]
    admins: Vec<u32>,
}

/// The socket's mode has decided who gets this far.
fn policy(applicant: &Applicant<'_>, admins: &[u32]) -> Option<Permit> {
    let (uid, own) = (applicant.credentials?.uid, rustix::process::geteuid().as_raw());
    // Only root can run a job as someone else, and nobody may run one as the daemon's user.
    let run = (own == 0 || uid == own).then_some("run");
    let admin = (uid == 0 || uid == own || admins.contains(&uid)).then_some("admin");
    Some(Permit::new(["read"].into_iter().chain(run).chain(admin)))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Options { socket, group, admins } = Options::parse();
    let endpoint = Endpoint::inherited()?.unwrap_or_else(|| match group {
        Some(gid) => Endpoint::fixed(socket).group(gid).mode(0o660),
        None => Endpoint::fixed(socket),
    });
    let hub = Hub::new();
    let server = Server::new(jobs::JobsService::new(Runner::new(&hub)?)).hub(&hub);
    Ok(server.policy(move |applicant| policy(applicant, &admins)).one_liners().run(&endpoint)?)
}
