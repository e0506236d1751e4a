//! The limits of a wire that has no schema of built-ins to declare them.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::time::Duration;

use crate::Registry;
use crate::registry::Kind;

/// The wire's defaults, under a schema's `limit`s, under the host's overrides.
#[derive(Clone)]
pub(crate) struct Limits {
    defaults: &'static [(&'static str, u64)],
    in_force: BTreeMap<String, u64>,
}

impl Limits {
    pub(crate) fn new(defaults: &'static [(&'static str, u64)], protocol: &Registry) -> Self {
        let in_force = defaults.iter().map(|&(name, default)| {
            let declared = protocol.find(Kind::Limit, name).and_then(|limit| limit.number);
            (name.to_owned(), declared.map_or(default, i64::unsigned_abs))
        });
        Self { defaults, in_force: in_force.collect() }
    }

    pub(crate) fn set(&mut self, name: &str, value: u64) {
        self.in_force.insert(name.to_owned(), value);
    }

    pub(crate) fn check(&self) -> io::Result<()> {
        let known: Vec<_> = self.defaults.iter().map(|(name, _)| *name).collect();
        let is_wrong =
            |(name, value): &(&String, &u64)| !known.contains(&name.as_str()) || **value == 0;
        let Some((name, _)) = self.in_force.iter().find(is_wrong) else { return Ok(()) };
        let cause =
            format!("the limit `{name}` must be above 0, and one of `{}`", known.join("`, `"));
        Err(io::Error::new(ErrorKind::InvalidInput, cause))
    }

    /// The cap fits a frame's count of four bytes, and as seconds fits in any `Instant`.
    pub(crate) fn count(&self, name: &str) -> usize {
        self.in_force.get(name).map_or(0, |&value| value.min(u32::MAX.into()) as usize)
    }

    pub(crate) fn seconds(&self, name: &str) -> Duration {
        Duration::from_secs(self.count(name) as u64)
    }
}
