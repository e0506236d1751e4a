//! The host's say in whether a request is admitted.

use std::fmt;

use super::Call;
use crate::Invalid;
use crate::registry::Entry;
use crate::session::Fault;

pub(super) type Screen = dyn Fn(&Incoming<'_>) -> Result<(), Box<Fault>> + Send + Sync;

/// A request that [`Server::screen`](crate::Server::screen) is asked about.
#[non_exhaustive]
pub struct Incoming<'a> {
    /// Who makes it. Its grants have not been checked yet.
    pub call: &'a Call,
    /// The method or operation.
    pub entry: &'static Entry,
    /// What is wrong with its parameters, if anything is.
    pub invalid: Option<&'a Invalid>,
}

impl fmt::Debug for Incoming<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Incoming").field("method", &self.entry.name).finish_non_exhaustive()
    }
}
