//! How a handler fails.

use std::fmt::{self, Display};

use crate::codec::{self, Reader, Record};
use crate::session::{self, Fault};
use crate::{Invalid, Json};

/// What a handler returns. `E` lists the errors that its declaration `throws`.
pub type Answer<T = (), E = NoError> = Result<T, Failure<E>>;

/// An `error` of a schema, or the enum of those that one method throws.
pub trait SchemaError: std::error::Error + Sized + Send + 'static {
    #[doc(hidden)]
    fn to_fault(&self) -> Result<Fault, Invalid>;

    #[doc(hidden)]
    fn from_fault(fault: &Fault) -> Option<Self>;

    /// Adds an explanation for people, which travels as `detail`.
    fn with_detail<E: From<Self>>(self, detail: impl Into<String>) -> Failure<E> {
        Failure(Cause::Declared(self.into(), Some(detail.into())))
    }
}

/// The errors of a method that has no `throws`: none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoError {}

impl Display for NoError {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {}
    }
}

impl std::error::Error for NoError {}

impl SchemaError for NoError {
    fn to_fault(&self) -> Result<Fault, Invalid> {
        match *self {}
    }

    fn from_fault(_: &Fault) -> Option<Self> {
        None
    }
}

/// Why a handler failed.
///
/// `?` and `.into()` make one from any error that the method throws, from [`Stopped`], and from
/// [`Invalid`]. The last is the handler's own mistake, so its caller gets `internal.panic`.
#[derive(Debug)]
pub struct Failure<E = NoError>(Cause<E>);

#[derive(Debug)]
enum Cause<E> {
    Declared(E, Option<String>),
    Wire(Box<Fault>),
}

impl<E> Failure<E> {
    /// The parameters fit the schema and still make no sense. The caller gets
    /// `protocol.invalid_params`.
    pub fn invalid_params(detail: impl Into<String>) -> Self {
        Self(Cause::Wire(Fault::of(session::ProtocolInvalidParams, detail)))
    }
}

impl<E: SchemaError> Failure<E> {
    pub(crate) fn into_fault(self) -> Box<Fault> {
        match self.0 {
            Cause::Wire(fault) => fault,
            Cause::Declared(error, detail) => error.to_fault().map_or_else(
                |invalid| broken_contract(&invalid),
                |fault| Box::new(Fault { detail, ..fault }),
            ),
        }
    }
}

impl<X: SchemaError, E: From<X>> From<X> for Failure<E> {
    fn from(error: X) -> Self {
        Self(Cause::Declared(error.into(), None))
    }
}

/// For code that several handlers share. The error must be one that the method throws, or one that any
/// call can end with. Another is the handler's mistake, so its caller gets `internal.panic`.
impl<E: SchemaError> From<Box<Fault>> for Failure<E> {
    fn from(fault: Box<Fault>) -> Self {
        let is_allowed = fault.is::<E>()
            || fault.is::<session::ProtocolInvalidParams>()
            || fault.is::<session::OperationCancelled>()
            || fault.is::<session::InternalPanic>();
        if is_allowed {
            return Self(Cause::Wire(fault));
        }
        Invalid::new(format!("it failed with an error that it does not declare: {fault}")).into()
    }
}

impl From<Stopped> for Box<Fault> {
    fn from(stopped: Stopped) -> Self {
        stopped.0
    }
}

impl<E> From<Stopped> for Failure<E> {
    fn from(stopped: Stopped) -> Self {
        Self(Cause::Wire(stopped.0))
    }
}

impl<E> From<Invalid> for Failure<E> {
    fn from(invalid: Invalid) -> Self {
        Self(Cause::Wire(broken_contract(&invalid)))
    }
}

/// An operation must end here, as a rule because it was cancelled. Pass it on with `?`.
#[derive(Debug)]
pub struct Stopped(pub(crate) Box<Fault>);

impl Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Stopped {}

/// Writes the code, the detail and the fields. Control characters from the peer are replaced.
impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts =
            [Some(&*self.code), self.detail.as_deref(), self.details.as_ref().map(Json::as_str)];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        f.write_str(&parts.join(": ").replace(char::is_control, "\u{fffd}"))
    }
}

impl Fault {
    /// An error as it travels, with an explanation for people.
    pub fn of(error: impl SchemaError, detail: impl Into<String>) -> Box<Self> {
        error.to_fault().map_or_else(
            |invalid| broken_contract(&invalid),
            |fault| Box::new(Self { detail: Some(detail.into()), ..fault }),
        )
    }

    /// Whether this is the error `E`.
    pub fn is<E: SchemaError>(&self) -> bool {
        E::from_fault(self).is_some()
    }
}

pub(crate) fn broken_contract(invalid: &Invalid) -> Box<Fault> {
    tracing::error!(%invalid, "a handler produced a value that its schema forbids");
    Fault::of(
        session::InternalPanic,
        format!("the handler produced a value that the schema forbids: {invalid}"),
    )
}

/// How a generated error travels.
pub fn error_to_fault<E: Record<Value = E>>(
    error: &E,
    code: &str,
    retryable: bool,
) -> Result<Fault, Invalid> {
    let details = (!E::LAYOUT.fields.is_empty()).then(|| Json::encode(codec::fields::<E>(), error));
    Ok(Fault { details: details.transpose()?, retryable, ..Fault::new(code.to_owned()) })
}

/// The generated error that `fault` stands for, if it is this one.
pub fn error_from_fault<E: Record<Value = E>>(fault: &Fault, code: &str) -> Option<E> {
    let details =
        (fault.code == code).then(|| fault.details.as_ref().map_or("{}", Json::as_str))?;
    codec::from_json(codec::fields::<E>(), details, Reader::Client).ok()
}
