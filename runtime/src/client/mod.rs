//! Calling `wire session`.
//!
//! `machine` is the protocol, with no I/O, and `driver` puts tokio round it. The rest are handles,
//! which need no runtime of their own, so they can also be [waited for](Wait) from any thread.

pub(crate) mod calls;
mod connection;
mod connector;
mod driver;
mod error;
pub(crate) mod machine;
mod reads;
mod route;
mod subscription;
mod values;
mod wait;

pub use self::calls::{Reply, Running};
pub use self::connection::{Connection, TypedClient};
pub use self::connector::{Connector, connect};
pub use self::error::{CallError, ConnectionError};
pub use self::subscription::{Observed, Start, Subscription};
pub use self::values::Values;
pub use self::wait::Wait;
