//! A secure local control socket, served from one schema file.
//!
//! ```text
//! protocol greeter 1 { wire session }
//!
//! method greet(name: string @len(1, 80)) -> string requires read
//! ```
//!
//! `build.rs` calls `seamwire_codegen::build("greeter.seam")`, and [`include_protocol!`] brings in the
//! types, the handler trait and the client that it generated. This crate serves and calls them.
//!
//! ```
//! use greeter::{GreetParams, GreeterClient, GreeterHandler, GreeterService};
//! use seamwire::{Answer, Call, Connector, Endpoint, Server, Wait};
//!
//! seamwire::include_protocol!("greeter");
//!
//! struct Greeter;
//!
//! impl GreeterHandler for Greeter {
//!     async fn greet(&self, _: Call, params: GreetParams) -> Answer<String> {
//!         Ok(format!("Hello, {}!", params.name))
//!     }
//! }
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//! #   if cfg!(not(unix)) { return Ok(()); }
//!     let socket = std::env::temp_dir().join(format!("greeter-{}/g.sock", std::process::id()));
//!     let server = Server::new(GreeterService::new(Greeter));
//!     let _running = server.listen(&Endpoint::unix(&socket))?.spawn()?;
//!
//!     let client: GreeterClient = Connector::new(socket).connect_blocking()?;
//!     assert_eq!(client.greet(GreetParams { name: "you".to_owned() }).wait()?, "Hello, you!");
//!     Ok(())
//! }
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | serve a protocol | [`Server`] |
//! | serve several users, or as a system service | [`Server::policy`], [`Endpoint`] |
//! | write a handler | [`Call`], [`Operation`], [`Answer`] |
//! | publish events and state | [`Hub`] |
//! | call a server | [`connect`], [`Connector`], [`Encoding`] |
//! | serve or call another wire | `jsonrpc` or `messages`, each behind the feature of its name |

// Generated code names this crate `::seamwire`, and the built-ins are generated code too.
extern crate self as seamwire;

mod access;
mod client;
mod codec;
mod encoding;
pub mod export;
mod failure;
mod hosting;
mod hub;
mod invalid;
mod json;
#[cfg(feature = "jsonrpc")]
pub mod jsonrpc;
#[cfg(feature = "messages")]
pub mod messages;
mod notice;
mod redact;
pub mod registry;
mod server;
mod state;
mod transport;
mod wire;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use access::{Applicant, Credentials, Identity, Permit};
pub use client::{
    CallError, Connection, ConnectionError, Connector, Observed, Reply, Running, Start,
    Subscription, TypedClient, Values, Wait, connect,
};
pub use encoding::Encoding;
pub use failure::{Answer, Failure, NoError, SchemaError, Stopped};
pub use hosting::{Background, StartError};
pub use hub::{Batch, Hub};
pub use invalid::Invalid;
pub use json::Json;
pub use notice::Notice;
pub use registry::Registry;
pub use server::{
    Call, Counters, Incoming, Items, Listening, Operation, Server, Service, StreamServer,
};
pub use transport::{Endpoint, RunningServer, running_servers, stop_signal};

include_protocol!("session");

/// Declares the module that `seamwire_codegen::build` generated for the protocol of this name.
///
/// For `protocol counter 1 { … }`, `include_protocol!("counter")` declares `pub mod counter`.
#[macro_export]
macro_rules! include_protocol {
    ($protocol:literal) => {
        include!(concat!(
            env!("OUT_DIR", "add a build.rs that calls seamwire_codegen::build"),
            "/",
            $protocol,
            ".rs"
        ));
    };
}

/// The fields of an `event` in a schema.
pub trait Event: codec::Data {
    /// Its name on the wire, which is also its class in a subscription.
    const NAME: &'static str;
}

/// The parameters of a `notification … from server` in a schema.
pub trait Notification: codec::Data {
    /// Its name on the wire.
    const NAME: &'static str;
}

/// What only generated code calls. It may change in any release, along with the generator.
#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

/// No code of a user's runs under this crate's locks, so a poisoned one still holds sound data.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}
