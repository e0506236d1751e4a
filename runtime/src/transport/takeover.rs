//! A socket at a fixed path, which a server that died may have left behind.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt};
use std::path::Path;

use super::unix::{Listener, check_length, is_dead};
use crate::Registry;

impl Listener {
    /// Listens at `socket`, unless a live server does. That is `AddrInUse`.
    pub(crate) fn replace_if_dead(socket: &Path, protocol: &Registry) -> io::Result<Self> {
        let socket = &std::path::absolute(socket)?;
        let (folder, shown) = (socket.parent().unwrap_or(socket), socket.display());
        let failed = |error: io::Error| {
            io::Error::new(error.kind(), format!("cannot listen at {shown}: {error}"))
        };
        check_length(socket).map_err(|cause| io::Error::new(ErrorKind::InvalidInput, cause))?;
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(failed)?;
        // Without it, of two servers that both found the old one dead, one could remove the other's socket.
        // The folder is what is locked, so that no file is left over.
        let lock = File::open(folder).map_err(failed)?;
        lock.lock().map_err(failed)?;
        match fs::symlink_metadata(socket) {
            Ok(found) if !found.file_type().is_socket() => {
                let cause = format!("{shown} exists and is not a socket; move it away");
                return Err(io::Error::new(ErrorKind::AlreadyExists, cause));
            }
            Ok(_) if !is_dead(socket) => {
                let cause = format!("another server is listening at {shown}; stop it first");
                return Err(io::Error::new(ErrorKind::AddrInUse, cause));
            }
            // A server that is stopping may remove it first.
            Ok(_) => drop(fs::remove_file(socket)),
            Err(_) => {}
        }
        let listener = Self::without_token(socket, protocol).map_err(failed);
        // Closing it would not do, if another thread has just forked.
        lock.unlock().and(listener)
    }
}
