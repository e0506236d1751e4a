//! Where bytes travel: the socket, its files, and moving bytes through any stream.

mod directory;
mod endpoint;
pub(crate) mod pump;
#[cfg(unix)]
mod unix;
#[cfg(not(unix))]
compile_error!("Seamwire has a transport for Unix systems only");

use std::path::{Path, PathBuf};

pub use self::directory::{RunningServer, running_servers};
pub use self::endpoint::Endpoint;
pub(crate) use self::unix::{Acceptor, Listener, connect, stop_signal};

pub(crate) fn token_path(socket: &Path) -> PathBuf {
    let mut path = socket.as_os_str().to_owned();
    path.push(".token");
    path.into()
}

fn runtime_folder() -> Option<PathBuf> {
    std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from).filter(|folder| folder.is_absolute())
}
