//! The fake daemon: the whole control plane, over a simulated world.

mod control;
mod handler;
mod session;
#[cfg(test)]
mod tests;
mod world;

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};
use std::sync::Arc;

use clap::Args;
use seamwire::Endpoint;
use seamwire::jsonrpc::Server;
use seamwire_protocols::hyprune::{Id, Opaque};

use self::control::Control;
pub(crate) use self::session::{Daemon, TOKEN_LIFETIME};
pub(crate) use self::world::{Change, SAMPLE_WORLDS, Simulation};
use crate::contract::all_grants;
use crate::hyprune_fake::HypruneFakeService;
use crate::launch::{self, FAKE_SOCKET, Launch, SHELL_ID, Supervised};
use crate::{Outcome, note};

#[derive(Args)]
pub(crate) struct Options {
    /// Where to listen [default: $XDG_RUNTIME_DIR/hyprune/$HYPRLAND_INSTANCE_SIGNATURE/control.sock]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,

    /// Where to take scripted faults and changes [default: the socket's path, with the extension `fake`]
    #[arg(long, value_name = "PATH")]
    control: Option<PathBuf>,

    /// The IDs of the outputs
    #[arg(long, value_name = "IDS", value_delimiter = ',', default_value = "o1")]
    outputs: Vec<Opaque>,

    /// The client ID that the command's tokens are for
    #[arg(long, value_name = "ID", default_value = SHELL_ID, requires = "command")]
    client_id: Id,

    /// Give the command one token and then the end of the file, as the original's SDK expects
    #[arg(long, requires = "command")]
    one_token: bool,

    /// Go on serving after the command has ended, and do not exit with its status
    #[arg(long, requires = "command")]
    keep_running: bool,

    /// A client to launch, with every grant
    #[arg(last = true)]
    command: Vec<OsString>,
}

impl Options {
    pub(crate) async fn run(self) -> Outcome<ExitCode> {
        // Before the sockets exist, so that no signal can leave them behind.
        let stopped = launch::stop_signal()?;
        let socket = self.socket()?;
        let scripted_at = std::path::absolute(
            self.control.clone().unwrap_or_else(|| socket.with_extension("fake")),
        )?;
        if let Some(twice) = self
            .outputs
            .iter()
            .enumerate()
            .find_map(|(at, id)| self.outputs[..at].contains(id).then_some(id))
        {
            return Err(format!("`--outputs` has `{twice}` twice; give each once").into());
        }
        let control = Arc::new(Control::new(socket.clone(), self.outputs.clone()));
        control.start()?;
        let scripting = Server::new(HypruneFakeService::from_arc(Arc::clone(&control)))
            .listen(&Endpoint::unix(&scripted_at));
        let served = async {
            let _scripting = scripting?.spawn()?;
            note(&format!(
                "listening at {}, and scripted at {}",
                socket.display(),
                scripted_at.display()
            ));
            let mut client = (!self.command.is_empty())
                .then(|| self.launch(&socket, &scripted_at, &control))
                .transpose()?;
            let status = tokio::select! {
                status = self.until_ended(client.as_mut()) => status?,
                () = stopped => ExitCode::SUCCESS,
            };
            if let Some(client) = client {
                client.stop().await;
            }
            Ok(status)
        };
        let outcome = served.await;
        control.stop();
        outcome
    }

    fn socket(&self) -> Outcome<PathBuf> {
        if let Some(socket) = &self.socket {
            return Ok(std::path::absolute(socket)?);
        }
        let socket = launch::standard_socket()?;
        socket.ancestors().skip(1).take(2).try_for_each(check_private)?;
        Ok(socket)
    }

    fn launch(
        &self,
        socket: &Path,
        scripted_at: &Path,
        control: &Arc<Control>,
    ) -> Outcome<Supervised> {
        let (control, client) = (Arc::clone(control), self.client_id.clone());
        let issue = move || control.daemon().issue(client.clone(), all_grants(), TOKEN_LIFETIME);
        let launch = Launch {
            command: &self.command,
            socket,
            client: &self.client_id,
            has_own_group: false,
            is_renewable: !self.one_token,
        };
        launch.start(|command| command.env(FAKE_SOCKET, scripted_at), issue)
    }

    async fn until_ended(&self, client: Option<&mut Supervised>) -> Outcome<ExitCode> {
        if let Some(client) = client {
            let status = client.child.wait().await?;
            if !self.keep_running {
                return Ok(as_a_shell_reports(status));
            }
            note(&format!("the command has ended ({status})"));
        }
        std::future::pending().await
    }
}

fn as_a_shell_reports(status: ExitStatus) -> ExitCode {
    ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

/// One that is missing is made private by the listener.
fn check_private(folder: &Path) -> Outcome {
    let Ok(found) = fs::symlink_metadata(folder) else { return Ok(()) };
    if found.is_dir()
        && found.uid() == rustix::process::geteuid().as_raw()
        && found.mode() & 0o077 == 0
    {
        return Ok(());
    }
    Err(format!(
        "{} must be a folder of your own with mode 700, and no link; mend or remove it",
        folder.display()
    )
    .into())
}
