//! Finding the running servers. Each one leaves a note in a private folder of its user's.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::RunningServer;
use super::unix::{Made, check_private, is_dead, own_user, private_folder};
use crate::{Registry, hex};

pub(super) struct Announcement {
    note: Option<Made>,
    folder: PathBuf,
}

impl Drop for Announcement {
    fn drop(&mut self) {
        self.note = None;
        // This fails, as it should, while another server has a note there.
        let _ = fs::remove_dir(&self.folder);
    }
}

fn folder() -> PathBuf {
    let fallback = || std::env::temp_dir().join(format!("seamwire-{}", own_user()));
    super::runtime_folder().map_or_else(fallback, |folder| folder.join("seamwire"))
}

/// A server works without its note, so a failure here is only logged.
pub(super) fn announce(socket: &Path, protocol: &Registry) -> Option<Announcement> {
    let (folder, socket) = (folder(), socket.to_str()?);
    let note = json!({ "protocol": protocol.name(), "version": protocol.version(), "pid": std::process::id(), "socket": socket });
    let path = folder.join(hex(&Sha256::digest(socket)[..16]));
    let write = || {
        let _made = private_folder(&folder)?;
        // This server holds the socket, so any note about it is a dead server's.
        let _ = fs::remove_file(&path);
        Made::secret_file(&path, note.to_string().as_bytes()).map_err(|error| error.to_string())
    };
    // A server that is stopping can remove the folder between the two steps.
    let written = write()
        .or_else(|_| write())
        .inspect_err(|cause| tracing::warn!(cause, "`seamwire ls` will not list this server"));
    Some(Announcement { note: Some(written.ok()?), folder })
}

/// Lists this user's running servers, in order of protocol. It clears the notes that killed ones left.
pub fn running_servers() -> Vec<RunningServer> {
    let folder = folder();
    let notes =
        check_private(&folder).ok().and_then(|()| fs::read_dir(folder).ok()).into_iter().flatten();
    let mut servers = Vec::new();
    for path in notes.flatten().map(|note| note.path()) {
        match read(&path) {
            Some(server) if is_dead(&server.socket) => drop(fs::remove_file(path)),
            server => servers.extend(server),
        }
    }
    servers.sort();
    servers
}

fn read(path: &Path) -> Option<RunningServer> {
    let note: Value = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    let text = |key| note.get(key)?.as_str().map(str::to_owned);
    let pid = note.get("pid")?.as_u64()?.try_into().ok()?;
    Some(RunningServer {
        protocol: text("protocol")?,
        version: text("version")?,
        pid,
        socket: text("socket")?.into(),
    })
}
