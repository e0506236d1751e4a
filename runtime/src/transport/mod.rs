//! Where bytes travel: the socket, its files, and moving bytes through any stream.

#[cfg(unix)]
mod directory;
mod endpoint;
#[cfg(unix)]
mod inherited;
pub(crate) mod pump;
#[cfg(unix)]
mod stream;
#[cfg(unix)]
mod takeover;
#[cfg(unix)]
mod unix;
#[cfg(not(unix))]
mod unsupported;

use std::path::{Path, PathBuf};

use tokio::io::{AsyncRead, AsyncWrite};

#[cfg(unix)]
pub use self::directory::running_servers;
pub use self::endpoint::Endpoint;
#[cfg(unix)]
pub(crate) use self::stream::Stream;
#[cfg(unix)]
pub use self::unix::stop_signal;
#[cfg(unix)]
pub(crate) use self::unix::{Acceptor, Listener, connect, open_token};
#[cfg(not(unix))]
pub(crate) use self::unsupported::{Acceptor, Listener, Stream, connect, open_token};
#[cfg(not(unix))]
pub use self::unsupported::{running_servers, stop_signal};

/// A server of this user's that is listening now.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct RunningServer {
    /// The name of its protocol.
    pub protocol: String,
    /// The version of its protocol.
    pub version: String,
    /// Its process.
    pub pid: u32,
    /// Where it listens.
    pub socket: PathBuf,
}

/// This process's standard input and output, as one stream.
pub(crate) fn stdio() -> impl AsyncRead + AsyncWrite + Send + 'static {
    tokio::io::join(tokio::io::stdin(), tokio::io::stdout())
}

pub(crate) fn token_path(socket: &Path) -> PathBuf {
    let mut path = socket.as_os_str().to_owned();
    path.push(".token");
    path.into()
}

fn runtime_folder() -> Option<PathBuf> {
    std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from).filter(|folder| folder.is_absolute())
}
