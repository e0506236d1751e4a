//! Fields, their presence and their order, and the rules over them.

use std::collections::BTreeSet;

use super::{Comparer, Harm, Pair, Route, pairs, with_renames};
use crate::model::{Field, Presence, Record, Schema, Type, TypeKind};

/// Rules are compared by trying every set of their fields. With more than this, any change counts as a break.
const RULED_FIELDS: usize = 14;
pub(super) const KEEP_ORDER: &str =
    "add at the end, and put `reserved` in the place of what you remove";

impl Comparer<'_> {
    pub(super) fn record_fields(
        &mut self,
        (place, route): (&str, Route),
        old: &Record,
        new: &Record,
    ) {
        if old.open != new.open {
            let what = if new.open { "is now open" } else { "is no longer open" };
            self.change(
                (place, route),
                what,
                Harm::wire(route.pick(old.open, false)),
                "keep it `open`",
            );
        }
        let by_name = pairs(&old.fields, &new.fields, |field| &field.decl.wire_name);
        for pair in with_renames(by_name, |field| field.position) {
            let name = &pair.either().decl.wire_name;
            let place = match place.strip_suffix(", parameters") {
                Some(method) => format!("{method}, parameter {name}"),
                None => format!("{place}, field {name}"),
            };
            match pair {
                Pair::Kept(before, after) => {
                    self.order((&place, route), (old, before), (new, after));
                    self.field((&place, Route { is_positional: false, ..route }), before, after);
                }
                Pair::Removed(field) => {
                    let is_missed = route.pick(!new.open, field.presence == Presence::Required);
                    let advice = "keep it, and mark it `@deprecated(\"why\")`";
                    let harm = Harm::wire(is_missed || route.is_unique || route.is_positional);
                    self.change((&place, route), "is removed", harm.and_source(), advice);
                }
                Pair::Added(field) => {
                    let is_required = field.presence == Presence::Required;
                    let (is_broken, advice) = match route.is_unique && route.pick(false, true) {
                        true => (
                            true,
                            "old clients drop it, and may find two items of a `@unique` list the same; add a new list",
                        ),
                        false => (
                            route.pick(is_required, false),
                            "make it optional with `?`, or give it a default",
                        ),
                    };
                    let what = if is_required { "is added, and is required" } else { "is added" };
                    self.change((&place, route), what, Harm::wire(is_broken).and_source(), advice);
                }
            }
        }
        self.rules((place, route), old, new);
    }

    fn order(
        &mut self,
        (place, route): (&str, Route),
        old: (&Record, &Field),
        new: (&Record, &Field),
    ) {
        if old.1.position != new.1.position {
            let what = format!("has moved from position {} to {}", old.1.position, new.1.position);
            let harm = Harm { binary: true, ..Harm::NONE };
            // JSON does not see it, so it cannot change which variant of a union fits.
            self.change((place, Route { is_ambiguous: false, ..route }), what, harm, KEEP_ORDER);
        }
        let index = |(record, field): (&Record, &Field)| {
            record.fields.partition_point(|each| each.position < field.position)
        };
        if route.is_positional && index(old) != index(new) {
            let what = "has another place in an array of parameters";
            self.change((place, route), what, Harm::wire(true), "add parameters at the end");
        }
    }

    fn field(&mut self, at: (&str, Route), old: &Field, new: &Field) {
        self.decl(at.0, &old.decl, &new.decl);
        if old.decl.wire_name != new.decl.wire_name {
            let (what, harm) = (
                format!("is renamed to `{}`", new.decl.wire_name),
                Harm { json: true, ..Harm::SOURCE },
            );
            let advice = format!(
                "keep the name on the wire with `@name({:?})` at the field's end",
                old.decl.wire_name
            );
            self.change(at, what, harm, &advice);
        }
        let (before, after) = (presence(self.old, old), presence(self.new, new));
        if before != after {
            let [was_required, is_required] =
                [old, new].map(|field| field.presence == Presence::Required);
            // A server writes its defaults out, and a client need not.
            let to_server = is_required || matches!(old.presence, Presence::Default(_));
            let is_broken =
                at.1.pick(to_server, new.presence == Presence::Optional) || at.1.is_unique;
            let is_reshaped = was_required != is_required
                && (is_bare(self.old, &old.ty) || is_bare(self.new, &new.ty));
            let advice = match is_broken {
                true => "keep it as it was, and add a new field",
                false => {
                    "protobuf has another form for such a type where it is required; keep it, and add a new field"
                }
            };
            let harm = Harm {
                json: is_broken,
                binary: is_broken || is_reshaped,
                source: before.0 != after.0,
            };
            self.change(
                at,
                format!("{}{}, and {}{}", after.0[0], after.1, before.0[1], before.1),
                harm,
                advice,
            );
        }
        self.ty(at, &old.ty, &new.ty);
    }

    fn rules(&mut self, at: (&str, Route), old: &Record, new: &Record) {
        let spell = |record: &Record| {
            let name = |name: &str| wire_name(record, name).to_owned();
            let rules: BTreeSet<_> =
                record.rules.iter().map(|rule| format!("`{}`", rule.spell(&name))).collect();
            if rules.is_empty() {
                "no rule".to_owned()
            } else {
                Vec::from_iter(rules).join(" and ")
            }
        };
        let (before, after) = (spell(old), spell(new));
        if before != after {
            let (writer, reader) = at.1.writer_first(old, new);
            let advice =
                "a server may only accept more sets of fields, and only send fewer; keep the rule";
            self.change(
                at,
                format!("has {after}, and had {before}"),
                Harm::wire(!keeps_rules(writer, reader)),
                advice,
            );
        }
    }
}

/// In words: as it is and as it was, and then any default.
fn presence(schema: &Schema, field: &Field) -> ([&'static str; 2], String) {
    match field.presence {
        Presence::Required => (["is required", "was required"], String::new()),
        Presence::Optional => (["is optional", "was optional"], String::new()),
        Presence::Default(id) => (
            ["has the default", "had the default"],
            format!(" `{}`", schema.to_json(&field.ty, &schema[id])),
        ),
    }
}

/// Whether protobuf writes a required field of this type in another way than any other field.
fn is_bare(schema: &Schema, ty: &Type) -> bool {
    matches!(
        schema.resolve(ty).kind,
        TypeKind::List(_) | TypeKind::Array(..) | TypeKind::Map(_) | TypeKind::Literal(_)
    )
}

fn wire_name<'a>(record: &'a Record, name: &'a str) -> &'a str {
    record.field(name).map_or(name, |field| &field.decl.wire_name)
}

/// Whether every set of fields that `writer` may send keeps the rules of `reader`.
fn keeps_rules(writer: &Record, reader: &Record) -> bool {
    let ruled = [writer, reader].into_iter().flat_map(|record| {
        record
            .rules
            .iter()
            .flat_map(|rule| rule.groups.iter().flatten())
            .map(|name| wire_name(record, name))
    });
    let names = Vec::from_iter(ruled.collect::<BTreeSet<_>>());
    let presences: Vec<_> = (names.iter())
        .map(|name| {
            writer
                .fields
                .iter()
                .find(|field| field.decl.wire_name == *name)
                .map(|field| field.presence)
        })
        .collect();
    let is_kept_by = |set: u32| {
        let has = |at: usize| {
            presences[at]
                .is_some_and(|presence| presence != Presence::Optional || set >> at & 1 == 1)
        };
        let holds = |record: &Record| {
            record.rules.iter().all(|rule| {
                rule.holds(|name| names.binary_search(&wire_name(record, name)).is_ok_and(has))
            })
        };
        !holds(writer) || holds(reader)
    };
    reader.rules.is_empty()
        || (names.len() <= RULED_FIELDS && (0..1 << names.len()).all(is_kept_by))
}
