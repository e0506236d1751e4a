//! `run`

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use seamwire::messages::Replies;
use seamwire::registry::Kind;
use seamwire_protocols::waos::{self, OutputStream, ProgramId, RunEnd, RunReply, WaosClient};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, sleep, timeout};

use super::try_connect;
use crate::{Outcome, note};

const HOST_START: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_millis(200);
/// When a compile is first said to be under way, and then how often.
const FIRST_NOTE: Duration = Duration::from_secs(1);
const LATER_NOTES: Duration = Duration::from_secs(10);

pub(super) async fn run(file: &Path, id: ProgramId) -> Outcome {
    // On a task of its own, since this one may be stuck writing to a pipe that nobody reads. Exiting closes
    // the connection, which stops the program.
    let mut interrupt = signal(SignalKind::interrupt())?;
    tokio::spawn(async move {
        interrupt.recv().await;
        std::process::exit(130);
    });
    let component =
        read(file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
    let megabytes = component.len() as f64 / 1e6;
    let mut replies = connect_or_launch().await?.run(id.clone(), component).await?;
    let mut reply =
        first_reply(&mut replies, &format!("compiling {id} ({megabytes:.1} MB)")).await?;
    loop {
        match reply.ok_or("the host ended the run without a word")? {
            RunReply::Started => {}
            RunReply::Output { stream: OutputStream::Stdout, bytes } => copy(&bytes, io::stdout())?,
            RunReply::Output { stream: OutputStream::Stderr, bytes } => copy(&bytes, io::stderr())?,
            RunReply::Refused(reason) => {
                return Err(format!("the host refused {id}: {reason}").into());
            }
            RunReply::Ended(end) => return judge(end, &id),
        }
        reply = replies.next().await?;
    }
}

/// It stops one byte past what a frame holds, so that the wire names its own limit.
fn read(file: &Path) -> io::Result<Vec<u8>> {
    let limit = waos::REGISTRY.find(Kind::Limit, "frame_bytes").and_then(|limit| limit.number);
    let mut component = Vec::new();
    File::open(file)?
        .take(limit.unwrap_or_default().unsigned_abs() + 1)
        .read_to_end(&mut component)?;
    Ok(component)
}

async fn connect_or_launch() -> Outcome<WaosClient> {
    if let Some(client) = try_connect().await? {
        return Ok(client);
    }
    // In a group of its own, so that the Ctrl-C that ends this run leaves it running.
    let mut host = Command::new(std::env::current_exe()?);
    let mut host = host
        .arg("host")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()?;
    let deadline = Instant::now() + HOST_START;
    while Instant::now() < deadline {
        sleep(RETRY).await;
        if let Some(client) = try_connect().await? {
            // It has ended if another was started at the same time, and won.
            if host.try_wait()?.is_none() {
                note(&format!(
                    "no host was running, so this started one as the process {}",
                    host.id()
                ));
            }
            return Ok(client);
        }
    }
    Err("the host did not start; run `seamwire-waos host` to see why".into())
}

/// No message tells of progress, so all that can be said is that the host has not gone.
async fn first_reply(replies: &mut Replies<RunReply>, doing: &str) -> io::Result<Option<RunReply>> {
    let (began, mut patience) = (Instant::now(), FIRST_NOTE);
    loop {
        match timeout(std::mem::replace(&mut patience, LATER_NOTES), replies.next()).await {
            Ok(reply) => return reply,
            Err(_) => note(&format!("{doing}: {} s so far", began.elapsed().as_secs())),
        }
    }
}

fn copy(bytes: &[u8], mut to: impl Write) -> Outcome {
    Ok(to
        .write_all(bytes)
        .and_then(|()| to.flush())
        .map_err(|error| format!("cannot write the program's output: {error}"))?)
}

fn judge(end: RunEnd, id: &ProgramId) -> Outcome {
    Err(match end {
        RunEnd::Returned { success: true } => return Ok(()),
        RunEnd::Returned { success: false } => format!("{id} ended with an error"),
        RunEnd::Failed(error) => format!("{id} failed: {error}"),
        RunEnd::Stopped => format!("{id} was stopped by the host"),
        RunEnd::Replaced => format!("{id} was replaced by a later run"),
    }
    .into())
}
