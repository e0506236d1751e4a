//! Errors as they travel, and as a caller gets them.

use std::{fmt, io};

use serde_json::Value;

use super::profile::Profile;
use crate::registry::Kind;
use crate::session::{Fault, ProtocolInvalidParams};
use crate::{Invalid, Json, NoError, SchemaError};

/// A message may quote what a peer sent.
const MESSAGE_CHARS: usize = 1024;

/// The `error` of a reply.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RpcError {
    /// Which error.
    pub code: i64,
    /// For people. That of a declared error starts with its name.
    pub message: String,
    /// What the option `error_data` says.
    pub data: Option<Json>,
}

impl RpcError {
    /// The message is not JSON.
    pub const UNPARSABLE: i64 = -32700;
    /// It is not a request, or not one of this profile.
    pub const INVALID_REQUEST: i64 = -32600;
    /// There is no such method, or the caller lacks its grants.
    pub const UNKNOWN_METHOD: i64 = -32601;
    /// The parameters do not fit.
    pub const INVALID_PARAMS: i64 = -32602;
    /// The handler panicked, or broke its schema.
    pub const INTERNAL: i64 = -32603;
    /// An error that the schema declares with no code.
    pub const UNNUMBERED: i64 = -32000;

    pub(super) fn new(code: i64, message: impl fmt::Display) -> Self {
        Self { code, message: format!("{:.MESSAGE_CHARS$}", message.to_string()), data: None }
    }

    pub(super) fn from_fault(fault: Fault, profile: &Profile) -> Self {
        let Some(declared) = profile.protocol.find(Kind::Error, &fault.code) else {
            let is_the_callers = fault.is::<ProtocolInvalidParams>();
            let code = if is_the_callers { Self::INVALID_PARAMS } else { Self::INTERNAL };
            return Self::new(code, fault.detail.filter(|it| !it.is_empty()).unwrap_or(fault.code));
        };
        let data = match profile.data_is_retryable {
            true => Json::new(&serde_json::json!({ "retryable": fault.retryable })).ok(),
            false => fault.details,
        };
        let message =
            fault.detail.map_or(fault.code, |detail| format!("{}: {detail}", declared.name));
        Self { data, ..Self::new(declared.number.unwrap_or(Self::UNNUMBERED), message) }
    }

    /// The declared error that this stands for, if it is one of `E`.
    pub(super) fn declared<E: SchemaError>(&self, profile: &Profile) -> Option<E> {
        let name = self.message.split(": ").next();
        let mut errors = profile.protocol.entries().filter(|entry| entry.kind == Kind::Error);
        errors.find_map(|entry| {
            let is_unnumbered = || self.code == Self::UNNUMBERED && name == Some(entry.name);
            entry.number.map_or_else(is_unnumbered, |code| code == self.code).then_some(())?;
            let details = self.data.clone().filter(|_| !profile.data_is_retryable);
            E::from_fault(&Fault { details, ..Fault::new(entry.name.to_owned()) })
        })
    }

    pub(super) fn to_json(&self) -> String {
        let (code, message) = (self.code, Value::from(&*self.message));
        let data = self.data.as_ref().map(|data| format!(r#","data":{data}"#)).unwrap_or_default();
        format!(r#"{{"code":{code},"message":{message}{data}}}"#)
    }
}

/// Control characters from the peer are replaced.
impl fmt::Display for RpcError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.message.replace(char::is_control, "\u{fffd}"), self.code)
    }
}

/// `data` is left out, since a field of an error may be a secret.
impl fmt::Debug for RpcError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RpcError")
            .field("code", &self.code)
            .field("message", &self.message)
            .finish_non_exhaustive()
    }
}

impl std::error::Error for RpcError {}

/// Why a call gave no result. `E` lists the errors that its declaration `throws`.
#[derive(Debug)]
#[non_exhaustive]
pub enum CallError<E = NoError> {
    /// The handler answered with one of its declared errors.
    Thrown {
        /// Which one.
        error: E,
        /// How it came.
        reply: RpcError,
    },
    /// The server answered with any other error.
    Failed(RpcError),
    /// The parameters break the schema or a limit of the wire. Nothing was sent.
    InvalidParams(Invalid),
    /// The call ran, and its answer does not fit this client's schema.
    InvalidReply(Invalid),
    /// The connection had ended, so the call did not run.
    NotSent(io::Error),
    /// The connection ended before the reply. The call may have run, and nothing sends it again.
    OutcomeUnknown(io::Error),
}

impl<E> fmt::Display for CallError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Thrown { reply, .. } | Self::Failed(reply) => reply.fmt(f),
            Self::InvalidParams(invalid) => write!(f, "the parameters cannot be sent: {invalid}"),
            Self::InvalidReply(invalid) => {
                write!(f, "the answer does not fit the schema: {invalid}")
            }
            Self::NotSent(cause) => write!(f, "the call was not made: {cause}"),
            Self::OutcomeUnknown(cause) => write!(f, "the outcome is unknown: {cause}"),
        }
    }
}

impl<E: fmt::Debug> std::error::Error for CallError<E> {}
