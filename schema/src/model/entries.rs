//! What a protocol offers: its methods, events, exports and the rest.

use super::{Decl, ErrorId, GrantId, Type, TypeId, ValueId};

/// A named number that a host may override.
#[derive(Debug)]
#[non_exhaustive]
pub struct Limit {
    /// Its name and documentation.
    pub decl: Decl,
    /// Its value unless the host says otherwise.
    pub value: u64,
    /// Hello tells clients of it.
    pub reported: bool,
    pub(crate) replaced: bool,
}

/// A way in which a call can fail.
#[derive(Debug)]
#[non_exhaustive]
pub struct ErrorDef {
    /// Its name and documentation.
    pub decl: Decl,
    /// The struct of its fields, which may have none.
    pub fields: TypeId,
    /// Its number on `wire jsonrpc`.
    pub code: Option<i32>,
    /// The same ID may be sent again. Only a built-in says so.
    pub retryable: bool,
    /// It tells a client that no handler ran, so no handler may throw it.
    pub(crate) admission: bool,
}

/// A method or an operation.
#[derive(Debug)]
#[non_exhaustive]
pub struct Method {
    /// Its name and documentation.
    pub decl: Decl,
    /// Who calls it. Only on `wire jsonrpc` can that be the server.
    pub sender: Side,
    /// It is answered with a receipt, runs alongside other calls, and can be cancelled.
    pub is_operation: bool,
    /// A struct, or `{}`.
    pub params: Type,
    /// What it returns.
    pub result: Type,
    /// What it streams to its caller.
    pub yields: Option<Type>,
    /// All that a caller needs. None if it is `public`.
    pub grants: Vec<GrantId>,
    /// The errors of its own.
    pub throws: Vec<ErrorId>,
    /// It does not wait for the methods before it.
    pub concurrent: bool,
    /// It is a built-in that counts as an extension, and so stays out of the schema digest.
    pub extension: bool,
    /// It is a built-in that a protocol may add to.
    pub extensible: bool,
    /// Parameters to show in documentation.
    pub example_params: Option<ValueId>,
    /// A result to show in documentation.
    pub example_result: Option<ValueId>,
}

/// One end of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The end that connects.
    Client,
    /// The end that listens.
    Server,
}

impl Side {
    /// Its keyword.
    pub fn name(self) -> &'static str {
        match self {
            Self::Client => "client",
            Self::Server => "server",
        }
    }
}

/// A message that gets no answer.
#[derive(Debug)]
#[non_exhaustive]
pub struct Notification {
    /// Its name and documentation.
    pub decl: Decl,
    /// Who sends it.
    pub sender: Side,
    /// The struct of its parameters.
    pub params: TypeId,
    /// All that a client needs to send it.
    pub grants: Vec<GrantId>,
}

/// Something that happened, which clients can watch for.
#[derive(Debug)]
#[non_exhaustive]
pub struct Event {
    /// Its name and documentation.
    pub decl: Decl,
    /// The struct of its fields.
    pub payload: TypeId,
    /// All that a client needs to see it.
    pub grants: Vec<GrantId>,
}

/// A piece of state that clients can read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Export {
    /// Its name and documentation.
    pub decl: Decl,
    /// The type of its value; for a collection, of one item.
    pub ty: Type,
    /// How it is read.
    pub kind: ExportKind,
    /// It describes how the app is shown, not the app's data.
    pub is_view: bool,
    /// What the catalogue calls its type.
    pub label: String,
    /// The most that it may take as JSON.
    pub max_bytes: u32,
    /// All that a client needs to see it.
    pub grants: Vec<GrantId>,
}

impl Export {
    /// What the catalogue calls its class.
    pub fn class(&self) -> &'static str {
        if self.is_view { "view" } else { "domain" }
    }
}

/// How an [`Export`] is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportKind {
    /// Whole.
    Value,
    /// In pages.
    Collection,
    /// Whole, along with whether it is out of date.
    Derived,
}

impl ExportKind {
    /// What the catalogue calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Value => "value",
            Self::Collection => "collection",
            Self::Derived => "derived",
        }
    }
}
