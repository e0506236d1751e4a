//! A shell's duties, whatever it looks like.
//!
//! [`Machine`](machine::Machine) reconnects, and each of its connections is a `session` with its `leases`.
//! They are handed the time and do no I/O. [`Client`] runs them on a thread, and a shell only gives it
//! [`Action`]s and draws its [`View`].

mod calls;
mod driver;
mod leases;
mod machine;
mod notices;
mod session;
#[cfg(test)]
mod tests;
mod view;

use seamwire_protocols::hyprune::{Id, SurfaceFocusParams, WorldLoadParams};

pub(crate) use self::driver::Client;
pub(crate) use self::notices::Notice;
pub(crate) use self::view::{Holder, Layer, Live, View};

/// What the user asks for. One that cannot be done now is never done later.
#[derive(Debug)]
pub(crate) enum Action {
    OpenOverlay,
    CloseOverlay,
    LoadWorld(WorldLoadParams),
    SetMode(Id),
    Focus(SurfaceFocusParams),
    /// Asks again for outputs that were refused or lost.
    Claim,
    /// Back to the ordinary desktop.
    Exit,
    Dismiss {
        notice: u64,
    },
}
