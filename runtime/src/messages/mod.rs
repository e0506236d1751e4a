//! `wire messages`: a number handshake, then frames of one union each way.
//!
//! | To | Start at |
//! |---|---|
//! | serve conversations | [`Server`], with the generated service |
//! | hold one | [`connect`] or [`Connection::open`], then the generated client's `From` |
//! | send and receive freely | [`Connection`] |
//!
//! A connection's errors are `std::io::Error`s.
//!
//! | Kind | Means |
//! |---|---|
//! | `Unsupported` | The two sides have different numbers. It holds a [`NumberMismatch`] |
//! | `InvalidData` | A frame is too large or is no message, or a reply is out of order |
//! | `InvalidInput` | A message breaks its schema or is too large. Nothing of it was sent |
//! | `UnexpectedEof`, `BrokenPipe` | The peer closed the connection too early |

mod connection;
mod frames;
mod peer;
pub(crate) mod replies;
pub(crate) mod server;

use std::fmt;

pub use self::connection::{Connection, NumberMismatch, Receiver, Sender, connect};
pub use self::peer::Peer;
pub use self::replies::Replies;
pub use self::server::{Done, Server, Service};
use crate::Registry;
use crate::codec::Data;
pub use crate::hosting::Listening;

/// The union of all that one side of a protocol sends. Generated code implements it.
pub trait Message: Data + fmt::Debug + Send + Sync + 'static {
    /// What the protocol declares.
    fn registry() -> &'static Registry;
}

/// The limits that the wire enforces, with their defaults.
const LIMITS: &[(&str, u64)] = &[
    ("frame_bytes", 16 << 20),
    ("connections", 64),
    ("request_seconds", 30),
    ("shutdown_seconds", 2),
];
