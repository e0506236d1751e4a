//! The protocol's own block, its grants and its limits.

use super::{Comparer, Harm, Pair, pairs};
use crate::model::{Layer, Schema};

const KEEP: &str = "keep it as it was";

/// A part of a version after the first counts only while those before it are 0, as in Cargo.
fn major(version: &str) -> Vec<u64> {
    let parts: Vec<u64> = version.split('.').map(|part| part.parse().unwrap_or(0)).collect();
    let zeros = parts.iter().take_while(|&&part| part == 0).count();
    parts.into_iter().take(zeros + 1).collect()
}

pub(super) fn is_version_raised(old: &Schema, new: &Schema) -> bool {
    let is_raised = |layer: fn(&Schema) -> Layer| {
        major(&new[layer(new)].version) > major(&old[layer(old)].version)
    };
    is_raised(Schema::base_layer) || is_raised(Schema::own_layer)
}

impl Comparer<'_> {
    pub(super) fn protocol(&mut self) {
        let (old, new) = (self.old, self.new);
        for layer in [Schema::base_layer, Schema::own_layer] {
            let (before, after) = (&old[layer(old)], &new[layer(new)]);
            let place = format!("protocol {}", before.decl.wire_name);
            self.decl(&place, &before.decl, &after.decl);
            if before.decl.wire_name != after.decl.wire_name {
                self.offer(
                    &place,
                    format!("is renamed to `{}`", after.decl.wire_name),
                    Harm::SOURCE,
                    "",
                );
            }
            if before.version != after.version {
                let harm = Harm::wire(major(&after.version) < major(&before.version));
                let what = format!("has the version {}, and had {}", after.version, before.version);
                self.offer(&place, what, harm, "never lower it");
            }
        }
        let place = format!("protocol {}", old[old.base_layer()].decl.wire_name);
        if old.wire.kind() != new.wire.kind() {
            let what = format!(
                "is on `wire {}`, and was on `wire {}`",
                new.wire.kind().name(),
                old.wire.kind().name()
            );
            self.offer(
                &place,
                what,
                Harm::ALL,
                "serve the new wire as another protocol, on another socket",
            );
        } else {
            self.options(&place);
        }
        if new.extends_built_ins() && !old.extends_built_ins() {
            let harm = Harm { binary: true, ..Harm::SOURCE };
            self.offer(
                &place,
                "adds to the built-ins, which then take JSON only",
                harm,
                "declare a method of your own",
            );
        }
        self.grants_and_limits();
    }

    fn options(&mut self, place: &str) {
        let (old, new) = (&self.old.wire, &self.new.wire);
        for option in old.kind().options() {
            let (name, before, after) =
                (option.name, old.option(option.name), new.option(option.name));
            let is_wider = match name {
                // The unions are compared by their shapes.
                "client" | "server" => continue,
                "ids" | "params" | "members" | "unparsable" | "malformed" | "batches" => {
                    after.is_none()
                }
                "terminal_events" => before.is_none(),
                _ => !option.on_the_wire,
            };
            if before != after {
                let spell = |value: Option<&str>| {
                    value.map_or("the default".to_owned(), |value| format!("`{value}`"))
                };
                let what = format!("is {}, and was {}", spell(after), spell(before));
                self.offer(&format!("{place}, option {name}"), what, Harm::wire(!is_wider), KEEP);
            }
        }
    }

    fn grants_and_limits(&mut self) {
        let (old, new) = (self.old, self.new);
        for pair in pairs(&old.grants, &new.grants, |grant| &grant.wire_name) {
            let place = format!("grant {}", pair.either().wire_name);
            match pair {
                Pair::Kept(before, after) => self.decl(&place, before, after),
                Pair::Removed(_) => self.offer(
                    &place,
                    "is removed, so a launcher may no longer name it",
                    Harm::SOURCE,
                    "",
                ),
                Pair::Added(_) => self.offer(&place, "is added", Harm::NONE, ""),
            }
        }
        let [before, after] =
            [old, new].map(|schema| schema.effective_limits().collect::<Vec<_>>());
        for pair in pairs(&before, &after, |limit| &limit.decl.wire_name) {
            let (what, harm) = match pair {
                Pair::Kept(before, after) if before.value == after.value => continue,
                Pair::Kept(before, after) => {
                    (format!("is {}, and was {}", after.value, before.value), Harm::NONE)
                }
                Pair::Removed(_) => ("is removed".to_owned(), Harm::SOURCE),
                Pair::Added(_) => ("is added".to_owned(), Harm::NONE),
            };
            self.offer(&format!("limit {}", pair.either().decl.wire_name), what, harm, "");
        }
    }
}

impl Schema {
    pub(super) fn extends_built_ins(&self) -> bool {
        self.protocols.iter().any(|protocol| protocol.extends_built_ins)
    }
}
