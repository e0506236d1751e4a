//! The variants of enums and unions.

use super::records::KEEP_ORDER;
use super::{Comparer, Harm, Pair, Route, pairs, with_renames};
use crate::model::{Choice, Payload, Schema, Shape, Tagging, Type, TypeKind, Value, Variant};

impl Comparer<'_> {
    pub(super) fn choice(&mut self, (place, route): (&str, Route), old: &Choice, new: &Choice) {
        let route = Route { is_positional: false, ..route };
        if old.tagging != new.tagging {
            let harm = Harm {
                json: true,
                binary: old.tagging == Tagging::Number || new.tagging == Tagging::Number,
                source: false,
            };
            self.change(
                (place, route),
                "tells its variants apart in another way",
                harm,
                "keep it, and add a new type",
            );
        }
        if old.open != new.open {
            let what = if new.open { "is now open" } else { "is no longer open" };
            self.change(
                (place, route),
                what,
                Harm::wire(route.pick(old.open, false)).and_source(),
                "keep it `open`",
            );
        }
        let is_untagged = old.tagging == Tagging::Untagged;
        let is_ambiguous =
            is_untagged && (looks_alike(self.old, old) || looks_alike(self.new, new));
        let inner = Route { is_ambiguous: route.is_ambiguous || is_ambiguous, ..route };
        let by_name = pairs(&old.variants, &new.variants, |variant| {
            variant.number.ok_or(&variant.decl.wire_name)
        });
        // A numeric enum's positions mean nothing, except to postcard.
        let all = if old.tagging == Tagging::Number {
            by_name
        } else {
            with_renames(by_name, |variant| variant.position)
        };
        for pair in all {
            let place = format!("{place}, variant {}", pair.either().decl.wire_name);
            match pair {
                Pair::Kept(before, after) => {
                    self.variant((&place, inner), before, after, is_untagged)
                }
                Pair::Removed(_) => {
                    let harm = Harm::wire(route.pick(true, false)).and_source();
                    self.change(
                        (&place, inner),
                        "is removed",
                        harm,
                        "keep it, and mark it `@deprecated(\"why\")`",
                    );
                }
                Pair::Added(variant) => {
                    // A reader takes the first that fits, so a server's last one takes nothing from the others.
                    let is_harmless = variant.position >= old.positions && route.pick(true, false);
                    let harm = Harm::wire(route.pick(false, !old.open)).and_source();
                    let advice = "old clients refuse a variant that they do not know; add a new field, and declare its type `open`";
                    self.change(
                        (&place, if is_harmless { route } else { inner }),
                        "is added",
                        harm,
                        advice,
                    );
                }
            }
        }
    }

    fn variant(&mut self, at: (&str, Route), old: &Variant, new: &Variant, is_untagged: bool) {
        self.decl(at.0, &old.decl, &new.decl);
        if old.decl.wire_name != new.decl.wire_name {
            let harm = Harm { json: old.number.is_none() && !is_untagged, ..Harm::SOURCE };
            let advice = format!(
                "keep the name on the wire with `@name({:?})` at the variant's end",
                old.decl.wire_name
            );
            self.change(at, format!("is renamed to `{}`", new.decl.wire_name), harm, &advice);
        }
        if old.position != new.position {
            let harm = Harm { binary: old.number.is_none(), ..Harm::NONE };
            self.change(
                at,
                format!("has moved from position {} to {}", old.position, new.position),
                harm,
                KEEP_ORDER,
            );
        }
        let (before, after) = (self.old, self.new);
        let fields = |schema: &'_ Schema, payload: &'_ Payload| match payload {
            Payload::Fields(record) => Some(record.clone()),
            Payload::Type(ty) => schema.record(schema.resolve(ty)).cloned(),
            Payload::None => None,
        };
        match (&old.payload, &new.payload) {
            (Payload::None, Payload::None) => {}
            (Payload::Type(old), Payload::Type(new)) => self.ty(at, old, new),
            (Payload::Fields(old), Payload::Fields(new)) => self.record_fields(at, old, new),
            (old, new)
                if let (Some(old), Some(new)) = (fields(before, old), fields(after, new)) =>
            {
                self.offer(at.0, "carries its fields in another form in code", Harm::SOURCE, "");
                self.record_fields(at, &old, &new);
            }
            _ => self.change(
                at,
                "carries something else",
                Harm::ALL,
                "keep it, and add a new variant",
            ),
        }
    }
}

/// Whether two variants of an untagged union can be the same sort of JSON value.
fn looks_alike(schema: &Schema, choice: &Choice) -> bool {
    let sorts = choice.variants.iter().map(|variant| match &variant.payload {
        Payload::Type(ty) => sorts(schema, ty),
        _ => OBJECT,
    });
    sorts.into_iter().try_fold(0, |taken, own| (taken & own == 0).then_some(taken | own)).is_none()
}

const NULL: u8 = 1;
const BOOLEAN: u8 = 2;
const NUMBER: u8 = 4;
const STRING: u8 = 8;
const ARRAY: u8 = 16;
const OBJECT: u8 = 32;
const ANY: u8 = u8::MAX;

fn sorts(schema: &Schema, ty: &Type) -> u8 {
    let ty = schema.resolve(ty);
    match &ty.kind {
        TypeKind::Literal(Value::Null) => NULL,
        TypeKind::Bool | TypeKind::Literal(Value::Bool(_)) => BOOLEAN,
        TypeKind::Int(int) if int.is_wide() && !ty.constraints.number => STRING,
        TypeKind::String | TypeKind::Bytes | TypeKind::Literal(Value::Text(_)) => STRING,
        TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Literal(_) => NUMBER,
        TypeKind::List(_) | TypeKind::Array(..) => ARRAY,
        TypeKind::Map(_) | TypeKind::Empty => OBJECT,
        TypeKind::Nullable(inner) => NULL | sorts(schema, inner),
        TypeKind::Json => ANY,
        TypeKind::Named(id) => match &schema[*id].shape {
            Shape::Struct(_) => OBJECT,
            Shape::Enum(choice) if choice.tagging == Tagging::Number => NUMBER,
            Shape::Enum(_) => STRING,
            Shape::Union(_) | Shape::Alias(_) => ANY,
        },
    }
}
