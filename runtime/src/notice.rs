//! What a server sends a client unasked.

use std::fmt;

use crate::codec::{self, Data, Reader};
use crate::{Event, Invalid, Json, Notification};

/// A notification from the server or, on `wire jsonrpc`, an event.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Notice {
    /// Its name on the wire.
    pub name: String,
    /// Its fields.
    pub params: Json,
}

impl Notice {
    /// Reads it as the event `E`, if it is that.
    pub fn event<E: Event>(&self) -> Option<Result<E, Invalid>> {
        self.read(E::NAME)
    }

    /// Reads it as the notification `N`, if it is that.
    pub fn notification<N: Notification>(&self) -> Option<Result<N, Invalid>> {
        self.read(N::NAME)
    }

    fn read<T: Data>(&self, name: &str) -> Option<Result<T, Invalid>> {
        (self.name == name)
            .then(|| codec::from_json(T::codec(), self.params.as_str(), Reader::Client))
    }
}

/// Its fields are left out, since one may be a secret.
impl fmt::Debug for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Notice").field("name", &self.name).finish_non_exhaustive()
    }
}
