//! How a call or a connection fails.

use std::fmt::{self, Display};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use crate::session::{Fault, OperationId};
use crate::{Invalid, NoError, SchemaError};

/// Why a call gave no result. `E` lists the errors that its declaration `throws`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum CallError<E = NoError> {
    /// The handler answered with one of its declared errors.
    Thrown {
        /// Which one.
        error: E,
        /// Its explanation for people, if it gave one.
        detail: Option<String>,
    },
    /// The server answered with any other error, such as `grant.denied` or `operation.cancelled`.
    Failed(Box<Fault>),
    /// The parameters break the schema or a limit of the wire. Nothing was sent.
    InvalidParams(Invalid),
    /// The call ran, and its answer does not fit this client's schema.
    InvalidReply(Invalid),
    /// The call did not run, so it is safe to make it again.
    NotSent(ConnectionError),
    /// The call may or may not have run, or may still be running. Check before you make it again.
    OutcomeUnknown {
        /// What `op.status` knows it by, for as long as the session lasts.
        operation_id: OperationId,
        /// Why there is no answer.
        cause: ConnectionError,
    },
    /// A stream has ended, and what it had not delivered is lost. Start again from a fresh read.
    StreamLost(ConnectionError),
}

impl CallError {
    /// Picks out the errors that one method throws.
    pub(crate) fn typed<E: SchemaError>(self) -> CallError<E> {
        match self {
            Self::Thrown { error, .. } => match error {},
            Self::Failed(fault) => match E::from_fault(&fault) {
                Some(error) => CallError::Thrown { error, detail: fault.detail },
                None => CallError::Failed(fault),
            },
            Self::InvalidParams(invalid) => CallError::InvalidParams(invalid),
            Self::InvalidReply(invalid) => CallError::InvalidReply(invalid),
            Self::NotSent(cause) => CallError::NotSent(cause),
            Self::OutcomeUnknown { operation_id, cause } => {
                CallError::OutcomeUnknown { operation_id, cause }
            }
            Self::StreamLost(cause) => CallError::StreamLost(cause),
        }
    }
}

impl<E: Display> Display for CallError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Thrown { error, detail } => {
                Fault { detail: detail.clone(), ..Fault::new(error.to_string()) }.fmt(f)
            }
            Self::Failed(fault) => fault.fmt(f),
            Self::InvalidParams(invalid) => write!(f, "the parameters cannot be sent: {invalid}"),
            Self::InvalidReply(invalid) => {
                write!(f, "the server's answer does not fit the schema: {invalid}")
            }
            Self::NotSent(cause) => write!(f, "the call was not made: {cause}"),
            Self::OutcomeUnknown { operation_id, cause } => {
                write!(f, "the outcome of {operation_id} is unknown: {cause}")
            }
            Self::StreamLost(cause) => write!(f, "the stream has ended: {cause}"),
        }
    }
}

impl<E: std::error::Error> std::error::Error for CallError<E> {}

/// Why there is no connection, or no answer over it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ConnectionError {
    /// The socket or the token file cannot be used.
    Io {
        /// Which of them.
        path: PathBuf,
        /// What the system said.
        error: Arc<io::Error>,
    },
    /// The program's own stream cannot be had or used.
    Stream(Arc<io::Error>),
    /// The server said no: to the token, to a session that is gone, or to an ID that it has forgotten.
    Refused(Box<Fault>),
    /// The server speaks another major version.
    VersionMismatch {
        /// This client's.
        client: u32,
        /// The server's.
        server: u32,
    },
    /// The server sent something that the wire does not allow.
    Protocol(String),
    /// The server closed the connection.
    Dropped,
    /// The server said that it is stopping.
    Shutdown,
    /// This side closed the connection.
    Closed,
    /// The time ran out.
    TimedOut,
    /// Too many calls are waiting to be sent.
    Overloaded,
    /// The subscriber fell so far behind that the server's log moved on without it.
    FellBehind,
}

impl Display for ConnectionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io { path, error } => {
                let advice = match error.kind() {
                    io::ErrorKind::NotFound => {
                        "; check the path, and that the server is running and turned on"
                    }
                    io::ErrorKind::ConnectionRefused => {
                        "; the server that made it is no longer running"
                    }
                    _ => "",
                };
                write!(f, "cannot use {}: {error}{advice}", path.display())
            }
            Self::Stream(error) => write!(f, "the stream failed: {error}"),
            Self::Refused(fault) => fault.fmt(f),
            Self::VersionMismatch { client, server } => {
                write!(
                    f,
                    "the server speaks version {server} and this client {client}; build both from one schema"
                )
            }
            Self::Protocol(cause) => {
                write!(f, "the server broke the protocol: {}", cause.replace(char::is_control, " "))
            }
            Self::Dropped => f.write_str(
                "the server closed the connection; it may be full, or be another user's",
            ),
            Self::Shutdown => f.write_str("the server has stopped"),
            Self::Closed => f.write_str("the connection was closed"),
            Self::TimedOut => f.write_str("the server did not answer in time"),
            Self::Overloaded => {
                f.write_str("too many calls are waiting to be sent; await some first")
            }
            Self::FellBehind => {
                f.write_str("events were not handled in time, and have left the server's log")
            }
        }
    }
}

impl std::error::Error for ConnectionError {}
