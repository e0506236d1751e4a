//! A socket at a fixed path, which a server that died may have left behind.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{Mode, OFlags, open};
use rustix::process::getegid;

use super::endpoint::Sharing;
use super::token_path;
use super::unix::{Listener, check_length, in_use, is_dead, own_user};
use crate::Registry;

/// A server holds the lock only while it binds. These make two seconds.
const LOCK_TRIES: usize = 400;
const LOCK_PAUSE: Duration = Duration::from_millis(5);

impl Listener {
    /// Listens at `socket`, unless a live server does. That is `AddrInUse`.
    pub(super) fn take_over(
        socket: &Path,
        token: Option<&str>,
        sharing: Sharing,
        protocol: &Registry,
    ) -> io::Result<Self> {
        let socket = &std::path::absolute(socket)?;
        let (folder, shown) = (socket.parent().unwrap_or(socket), socket.display());
        let failed = |error: io::Error| {
            io::Error::new(error.kind(), format!("cannot listen at {shown}: {error}"))
        };
        check_length(socket).map_err(|cause| io::Error::new(ErrorKind::InvalidInput, cause))?;
        let folder_mode = if sharing.lets_others_in() { 0o755 } else { 0o700 };
        DirBuilder::new().recursive(true).mode(folder_mode).create(folder).map_err(failed)?;
        check_guarded(folder).map_err(failed)?;
        // Without it, of two servers that both found the old one dead, one could remove the other's socket.
        let _lock = Lock::take(socket.with_added_extension("lock")).map_err(failed)?;
        match fs::symlink_metadata(socket) {
            Ok(found) if !found.file_type().is_socket() => {
                let cause = format!("{shown} exists and is not a socket; move it away");
                return Err(io::Error::new(ErrorKind::AlreadyExists, cause));
            }
            Ok(_) if !is_dead(socket) => return Err(in_use(socket)),
            // A server that is stopping may remove it first.
            Ok(_) => drop(fs::remove_file(socket)),
            Err(_) => {}
        }
        let cleared =
            token.map_or(Ok(()), |token| remove_old_token(&token_path(socket), token.len()));
        cleared.and_then(|()| Self::make(socket, token, sharing, protocol)).map_err(failed)
    }
}

/// A server that died while writing it has left it empty.
fn remove_old_token(path: &Path, length: usize) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found)
            if found.is_file()
                && found.uid() == own_user()
                && [0, length as u64].contains(&found.len()) =>
        {
            // A server that is stopping may remove it first.
            drop(fs::remove_file(path));
            Ok(())
        }
        Ok(_) => Err(io::Error::new(
            ErrorKind::AlreadyExists,
            format!("{} is no token of this user's; move it away", path.display()),
        )),
        Err(_) => Ok(()),
    }
}

/// Others may look into the folder. One who could replace the socket would get what its clients send.
fn check_guarded(folder: &Path) -> io::Result<()> {
    const OTHERS_WRITE: u32 = 0o002;
    const GROUP_WRITE: u32 = 0o020;
    const STICKY: u32 = 0o1000;
    let found = fs::metadata(folder)?;
    let cause = if ![own_user(), 0].contains(&found.uid()) {
        "its folder belongs to another user; choose a folder of your own"
    } else if found.mode() & (OTHERS_WRITE | STICKY) == OTHERS_WRITE {
        "anyone can write to its folder; choose another, or `chmod o-w` this one"
    } else if found.mode() & (GROUP_WRITE | STICKY) == GROUP_WRITE
        && found.gid() != getegid().as_raw()
    {
        "another group can write to its folder; choose another, or `chmod g-w` this one"
    } else {
        return Ok(());
    };
    Err(io::Error::new(ErrorKind::PermissionDenied, cause))
}

/// A file that only this user can open, and so lock. It is there only while it is held.
struct Lock(File, PathBuf);

impl Lock {
    fn take(path: PathBuf) -> io::Result<Self> {
        let flags = OFlags::CREATE | OFlags::RDWR | OFlags::CLOEXEC | OFlags::NOFOLLOW;
        for _ in 0..LOCK_TRIES {
            let file = File::from(open(&path, flags, Mode::RUSR | Mode::WUSR)?);
            let opened = file.metadata()?;
            if !opened.is_file() || opened.uid() != own_user() || opened.len() > 0 {
                let cause = format!("{} is no lock of this user's; move it away", path.display());
                return Err(io::Error::new(ErrorKind::AlreadyExists, cause));
            }
            // Its last holder may have removed it since it was opened.
            let is_current =
                || fs::symlink_metadata(&path).is_ok_and(|now| now.ino() == opened.ino());
            match file.try_lock() {
                Ok(()) if is_current() => return Ok(Self(file, path)),
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_PAUSE),
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
        let cause = format!("another process keeps {} locked; stop that first", path.display());
        Err(io::Error::new(ErrorKind::TimedOut, cause))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing it would not unlock it, if another thread has just forked.
        drop((fs::remove_file(&self.1), self.0.unlock()));
    }
}
