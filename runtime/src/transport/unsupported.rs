//! A system with no Unix sockets. The wires still work over a stream that the program brings.

use std::io;
use std::path::Path;

use super::RunningServer;
use crate::{Credentials, Endpoint, Registry, StartError};

const NO_TRANSPORT: &str = "Seamwire has no local socket on this system";

/// No value of it is ever made here.
pub(crate) type Stream = tokio::net::TcpStream;

pub(crate) enum Listener {}

impl Listener {
    pub(crate) fn open(
        endpoint: &Endpoint,
        _: Option<&str>,
        _: &Registry,
        has_policy: bool,
    ) -> Result<Self, StartError> {
        endpoint.check(has_policy)?;
        Err(StartError::new(NO_TRANSPORT))
    }

    pub(crate) fn socket(&self) -> &Path {
        match *self {}
    }

    pub(crate) async fn until_client(&self) -> io::Result<()> {
        match *self {}
    }

    pub(crate) fn start(self) -> Result<Acceptor, StartError> {
        match self {}
    }
}

pub(crate) enum Acceptor {}

impl Acceptor {
    pub(crate) async fn accept(&self) -> io::Result<(Stream, Credentials)> {
        match *self {}
    }
}

pub(crate) async fn connect(_: &Path) -> io::Result<Stream> {
    Err(io::Error::new(io::ErrorKind::Unsupported, NO_TRANSPORT))
}

pub(crate) fn open_token(socket: &Path) -> io::Result<std::fs::File> {
    std::fs::File::open(super::token_path(socket))
}

/// Completes at Ctrl-C.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

/// Lists this user's running servers, of which this system has none.
pub fn running_servers() -> Vec<RunningServer> {
    Vec::new()
}
