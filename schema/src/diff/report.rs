//! The result of a comparison, as data and in words.

use std::fmt;

use crate::model::WireKind;

/// The changes between two versions of a schema. `Display` lists them, and ends with the verdict.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diff {
    /// All of them, whether they break anything or not. Docs and examples do not count.
    pub changes: Vec<Change>,
    /// The protocol's major version or number went up, which announces a break.
    pub is_version_raised: bool,
    /// The contract digest differs. That is no break, though postcard peers must be built again.
    pub moves_digest: bool,
    pub(super) wire: WireKind,
    pub(super) version: String,
}

/// One difference.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// Such as `method counter.add, parameter by`.
    pub place: String,
    /// What happened there, such as `is removed`.
    pub what: String,
    /// Who stops working.
    pub breaks: Breaks,
    /// If clients do, how to avoid that.
    pub advice: Option<String>,
}

/// Whom a [`Change`] breaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Breaks {
    /// Clients of the old version that speak JSON.
    pub json: bool,
    /// Those that speak protobuf, or are on `wire messages`.
    pub binary: bool,
    /// Code that uses what was generated, once that is generated again.
    pub source: bool,
}

impl Breaks {
    /// Whether a program that is already built stops working.
    pub fn is_on_the_wire(self) -> bool {
        self.json || self.binary
    }
}

impl Diff {
    /// Whether no client breaks, or else the version says that they do.
    pub fn is_allowed(&self) -> bool {
        self.is_version_raised || self.wire_breaks() == 0
    }

    fn wire_breaks(&self) -> usize {
        self.changes.iter().filter(|change| change.breaks.is_on_the_wire()).count()
    }

    fn verdict(&self) -> String {
        let (version, count) = (&self.version, self.wire_breaks());
        let breaks = if count == 1 {
            "1 change breaks".to_owned()
        } else {
            format!("{count} changes break")
        };
        let what = if self.wire == WireKind::Messages { "number" } else { "major version" };
        match count {
            _ if self.is_version_raised => {
                // JSON-RPC has no greeting in which to compare versions.
                let cost = if self.wire == WireKind::JsonRpc { "" } else { " No client of the old one can connect." };
                format!("The {what} is raised to {version}, so any change is allowed.{cost}")
            }
            0 if self.changes.is_empty() && !self.moves_digest => "No change.".to_owned(),
            0 if self.moves_digest && self.wire == WireKind::Session => {
                "No client breaks. The contract digest has moved, so postcard peers must be built again.".to_owned()
            }
            0 => "No client breaks.".to_owned(),
            _ => format!("{breaks} existing clients. Avoid that, or raise the protocol's {what} from {version}."),
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Breaks { json, binary, source } = self.breaks;
        let label = if self.breaks.is_on_the_wire() {
            "break"
        } else if source {
            "source"
        } else {
            "safe"
        };
        write!(f, "{label:6}  {}: {}", self.place, self.what)?;
        if let Some(advice) = &self.advice {
            let whom =
                [(json, "JSON clients"), (binary, "binary clients"), (source, "source code")];
            let whom: Vec<_> =
                whom.into_iter().filter_map(|(is_broken, who)| is_broken.then_some(who)).collect();
            write!(f, "\n        breaks: {}\n        instead: {advice}", whom.join(", "))?;
        } else if source {
            write!(
                f,
                "\n        no built client breaks, but code may need an edit once it is generated again"
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.changes.iter().try_for_each(|change| writeln!(f, "{change}"))?;
        write!(f, "{}{}", if self.changes.is_empty() { "" } else { "\n" }, self.verdict())
    }
}
