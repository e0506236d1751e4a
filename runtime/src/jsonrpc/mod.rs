//! `wire jsonrpc`: JSON-RPC 2.0, or a profile of it.
//!
//! | To | Start at |
//! |---|---|
//! | serve a protocol | [`Server`], with the generated service |
//! | write a handler | [`Call`], [`Answer`](crate::Answer) |
//! | send events | [`Peers`] to everyone, [`Peer`] to one |
//! | ask a client something | [`Peer::request`], [`Connection::answer`] |
//! | let clients keep a copy of some state | [`revisions`] |
//! | give each client grants of its own | [`Tokens`], [`Peer::set_grants`] |
//! | call a server | [`connect`], [`open`] |

mod answering;
pub(crate) mod asking;
pub(crate) mod client;
mod connection;
mod description;
mod dispatch;
mod envelope;
mod error;
mod framing;
mod outbox;
mod peer;
mod profile;
pub mod revisions;
mod server;
pub(crate) mod service;
mod source;
mod tokens;

pub use self::asking::Request;
pub use self::client::{Connection, Events, TypedClient, connect, open};
#[doc(hidden)]
pub use self::description::{Description, describe};
pub use self::error::{CallError, RpcError};
#[doc(hidden)]
pub use self::framing::Framing;
pub use self::peer::{Call, Peer, Peers};
pub use self::server::Server;
pub use self::service::Service;
pub use self::tokens::Tokens;
pub use crate::hosting::Listening;
