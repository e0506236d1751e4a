//! How a client reaches its server, and where its token comes from.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;

use tokio::io::{AsyncRead, AsyncWrite};

use super::ConnectionError;
use crate::transport::open_token;

const TOKEN_BYTES: u64 = 4096;

pub(super) trait Duplex: AsyncRead + AsyncWrite + Send {}

impl<S: AsyncRead + AsyncWrite + Send> Duplex for S {}

pub(super) type Dialling = Pin<Box<dyn Future<Output = io::Result<Pin<Box<dyn Duplex>>>> + Send>>;

#[derive(Clone)]
pub(super) enum Route {
    Socket(PathBuf),
    Streams(Arc<dyn Fn() -> Dialling + Send + Sync>),
}

impl Route {
    pub(super) fn failed(&self, error: io::Error) -> ConnectionError {
        match (self, error.kind()) {
            (_, ErrorKind::ConnectionReset | ErrorKind::BrokenPipe) => ConnectionError::Dropped,
            (Self::Socket(path), _) => unusable(path, error),
            (Self::Streams(_), _) => ConnectionError::Stream(Arc::new(error)),
        }
    }
}

fn unusable(path: &Path, error: io::Error) -> ConnectionError {
    ConnectionError::Io { path: path.to_owned(), error: Arc::new(error) }
}

#[derive(Clone)]
pub(super) enum Token {
    /// The launcher's, beside this socket. A server with a policy may have none, or keep it from this user.
    Beside(PathBuf),
    File(PathBuf),
    Given(String),
}

impl Token {
    /// It is read for each connection: with a restarted server's token, hello says that it has restarted.
    pub(super) fn read(&self) -> Result<String, ConnectionError> {
        let read = |file: File| {
            io::read_to_string(file.take(TOKEN_BYTES)).map(|text| text.trim().to_owned())
        };
        match self {
            Self::Beside(socket) => Ok(open_token(socket).and_then(read).unwrap_or_default()),
            Self::File(path) => {
                File::open(path).and_then(read).map_err(|error| unusable(path, error))
            }
            Self::Given(token) => Ok(token.clone()),
        }
    }
}
