//! What Hyprune IPC 0.1 asks beyond the shapes in its schema.

mod frames;
mod state;
mod strict;
#[cfg(test)]
mod tests;

use std::fmt::Debug;
use std::str::FromStr;
use std::time::Duration;

use seamwire::registry::Kind;
use seamwire_protocols::hyprune::REGISTRY;

pub(crate) use self::frames::{Framed, frame};
pub(crate) use self::state::{Tracked, check_invariants, overlays};
pub(crate) use self::strict::{Refusal, Reply, Strict, Told};

/// The names of methods and events.
pub(crate) mod name {
    pub(crate) const HELLO: &str = "session.hello";
    pub(crate) const PING: &str = "session.ping";
    pub(crate) const SUBSCRIBE: &str = "state.subscribe";
    pub(crate) const SNAPSHOT: &str = "state.snapshot";
    pub(crate) const UNSUBSCRIBE: &str = "state.unsubscribe";
    pub(crate) const LOAD: &str = "world.load";
    pub(crate) const FOCUS: &str = "surface.focus";
    pub(crate) const MOVE: &str = "movement.set";
    pub(crate) const CLAIM: &str = "shell.claim";
    pub(crate) const RELEASE: &str = "shell.release";
    pub(crate) const OVERLAY: &str = "shell.overlay";
    pub(crate) const EXIT: &str = "runtime.exit";
    pub(crate) const DELTA: &str = "state.delta";
    pub(crate) const NOTICE: &str = "runtime.notice";
    pub(crate) const REVOKED: &str = "session.revoked";
}

pub(crate) const FLY: &str = "com.hyprune.fly";
pub(crate) const WALK: &str = "com.hyprune.walk";

/// The schema's declarations of one kind.
pub(crate) fn declared(kind: Kind) -> impl Iterator<Item = &'static seamwire::registry::Entry> {
    REGISTRY.entries().filter(move |entry| entry.kind == kind)
}

pub(crate) fn all_grants() -> Vec<String> {
    declared(Kind::Grant).map(|grant| grant.name.to_owned()).collect()
}

pub(crate) fn limit(name: &'static str) -> usize {
    let value = REGISTRY.find(Kind::Limit, name).and_then(|limit| limit.number);
    value.expect("the schema declares this limit") as usize
}

pub(crate) fn seconds(name: &'static str) -> Duration {
    Duration::from_secs(limit(name) as u64)
}

/// A name of this program's own choosing. What a user or a peer gives never comes here.
pub(crate) fn own<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().expect("the program's own names fit the schema")
}
