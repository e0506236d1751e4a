//! How starting a server fails, on any wire.

use std::fmt;
use std::io::{self, ErrorKind};

/// Why a server cannot start. The message names the cause and the remedy.
pub struct StartError {
    kind: ErrorKind,
    message: String,
}

impl StartError {
    /// For a library that builds a server for its own users.
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Other, message: message.into() }
    }

    /// `AddrInUse` if a live server has the socket. Most other causes are `Other`.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl From<io::Error> for StartError {
    fn from(error: io::Error) -> Self {
        Self { kind: error.kind(), message: error.to_string() }
    }
}

impl From<StartError> for io::Error {
    fn from(error: StartError) -> Self {
        Self::new(error.kind, error)
    }
}

impl fmt::Display for StartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// The same as `Display`, so that returning it from `main` prints a sentence.
impl fmt::Debug for StartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for StartError {}
