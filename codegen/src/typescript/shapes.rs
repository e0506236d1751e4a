//! The types as data, from which the runtime checks, writes and reads values.

use std::collections::BTreeSet;

use seamwire_schema::model::*;
use seamwire_schema::names::typescript;

use super::text::{self, flag, list, object, quoted};
use super::types::Place;
use super::{Home, Package};

impl Package<'_> {
    pub(super) fn shapes(&self, home: Home) -> String {
        let defs = self.schema.type_defs().filter(|(_, def)| self.home(&def.decl) == home);
        let constants = defs.map(|(id, def)| {
            let shape = match &def.shape {
                Shape::Alias(ty) => self.shape_from(ty, Some(home)),
                Shape::Struct(record) => {
                    format!("({})", self.record(record, typescript::field, home))
                }
                Shape::Enum(choice) => format!("({})", self.choice("enum", choice, home)),
                Shape::Union(choice) => format!("({})", self.choice("union", choice, home)),
            };
            let (name, ty) = (self.type_name(id), self.reference(id, Place::READ));
            format!("export const {name}: t.Type<{ty}> = t.named(() => {shape});\n")
        });
        constants.collect::<Vec<_>>().join("\n")
    }

    /// The shape of `ty`, from outside the modules of shapes.
    pub(super) fn shape(&self, ty: &Type) -> String {
        self.shape_from(ty, None)
    }

    pub(super) fn shape_of(&self, id: TypeId) -> String {
        self.shape(&TypeKind::Named(id).into())
    }

    fn shape_from(&self, ty: &Type, here: Option<Home>) -> String {
        let shape = |ty| self.shape_from(ty, here);
        let bare = match &ty.kind {
            TypeKind::Bool => "t.bool".to_owned(),
            TypeKind::Int(int) if int.is_wide() && ty.constraints.number => {
                format!("t.{}Number", int.name())
            }
            TypeKind::Int(int) => format!("t.{}", int.name()),
            TypeKind::Float(float) => format!("t.{}", float.name()),
            TypeKind::String => "t.string".to_owned(),
            TypeKind::Bytes => "t.bytes".to_owned(),
            TypeKind::Json => "t.json".to_owned(),
            TypeKind::Empty => "t.nothing".to_owned(),
            TypeKind::Literal(value) => format!("t.literal({})", text::json(value)),
            TypeKind::List(item) => format!("t.list({})", shape(item)),
            TypeKind::Array(item, len) => format!("t.array({}, {len})", shape(item)),
            TypeKind::Map(item) => format!("t.map({})", shape(item)),
            TypeKind::Nullable(inner) => format!("t.nullable({})", shape(inner)),
            TypeKind::Named(id) => match self.home(&self.schema[*id].decl) {
                home if here == Some(home) => self.type_name(*id),
                Home::Own => format!("shapes.{}", self.type_name(*id)),
                Home::BuiltIn => format!("sessionShapes.{}", self.type_name(*id)),
            },
        };
        match self.limits(ty) {
            limits if limits == "{}" => bare,
            limits => format!("t.limited({bare}, {limits})"),
        }
    }

    fn limits(&self, ty: &Type) -> String {
        let mut base = self.schema.resolve(ty);
        if let TypeKind::Nullable(inner) = &base.kind {
            base = self.schema.resolve(inner);
        }
        let is_single = matches!(base.kind, TypeKind::Float(Float::F32));
        let bound = |bound: &Option<Value>| {
            bound.as_ref().map(|bound| match bound {
                Value::Int(whole) if whole.abs() > MAX_SAFE_INTEGER => format!("{whole}n"),
                other => other.to_string(),
            })
        };
        let limits = &ty.constraints;
        let bounds = [
            ("min", &limits.min),
            ("max", &limits.max),
            ("above", &limits.above),
            ("below", &limits.below),
        ];
        let rest = [
            ("single", flag(is_single && bounds.iter().any(|(_, bound)| bound.is_some()))),
            ("minLen", (limits.min_len > 0).then(|| limits.min_len.to_string())),
            ("maxLen", limits.max_len.map(|most| most.to_string())),
            ("maxBytes", limits.max_bytes.map(|most| most.to_string())),
            ("pattern", limits.pattern.as_deref().map(quoted)),
            ("unique", flag(limits.unique)),
        ];
        object(bounds.map(|(key, value)| (key, bound(value))).into_iter().chain(rest))
    }

    /// Whether it holds a secret that no struct or union of its own hides.
    pub(super) fn is_secret<'a>(&'a self, mut ty: &'a Type) -> bool {
        let mut seen = BTreeSet::new();
        while !ty.constraints.secret {
            ty = match (&ty.kind, ty.inner()) {
                (_, Some(inner)) => inner,
                (TypeKind::Named(id), _) if seen.insert(*id) => match &self.schema[*id].shape {
                    Shape::Alias(target) => target,
                    _ => return false,
                },
                _ => return false,
            };
        }
        true
    }

    fn record(&self, record: &Record, name: fn(&str) -> String, here: Home) -> String {
        let fields = record.fields.iter().map(|Field { decl, ty, presence, .. }| {
            let default = match *presence {
                Presence::Default(value) => Some(self.schema.to_json(ty, &self.schema[value])),
                Presence::Required | Presence::Optional => None,
            };
            object([
                ("name", Some(quoted(&name(&decl.name)))),
                ("wire", Some(quoted(&decl.wire_name))),
                ("shape", Some(self.shape_from(ty, Some(here)))),
                ("optional", flag(*presence == Presence::Optional)),
                ("default", default.map(|json| quoted(&json.to_string()))),
                ("secret", flag(self.is_secret(ty))),
            ])
        });
        let rules = record.rules.iter().map(|rule| rule_data(rule, name));
        object([
            ("kind", Some(quoted("struct"))),
            ("fields", Some(list("[", fields, "]"))),
            ("open", flag(record.open)),
            ("rules", (!record.rules.is_empty()).then(|| list("[", rules, "]"))),
        ])
    }

    fn choice(&self, kind: &str, choice: &Choice, here: Home) -> String {
        let variants =
            choice.variants.iter().map(|Variant { decl, payload, number, position, .. }| {
                let carried = match payload {
                    Payload::None => Vec::new(),
                    Payload::Type(ty) => {
                        vec![
                            ("value", Some(self.shape_from(ty, Some(here)))),
                            ("secret", flag(self.is_secret(ty))),
                        ]
                    }
                    Payload::Fields(record) => {
                        vec![("fields", Some(self.record(record, typescript::variant_field, here)))]
                    }
                };
                let wire =
                    number.map_or_else(|| quoted(&decl.wire_name), |number| number.to_string());
                let identity = [
                    ("name", quoted(&decl.name)),
                    ("wire", wire),
                    ("position", position.to_string()),
                ];
                object(identity.map(|(key, value)| (key, Some(value))).into_iter().chain(carried))
            });
        let tag = if let Tagging::Field(tag) = &choice.tagging { Some(quoted(tag)) } else { None };
        object([
            ("kind", Some(quoted(kind))),
            ("variants", Some(list("[", variants, "]"))),
            ("open", choice.open.then(|| choice.positions.to_string())),
            ("tag", tag),
            ("untagged", flag(choice.tagging == Tagging::Untagged)),
        ])
    }
}

fn rule_data(rule: &Rule, name: fn(&str) -> String) -> String {
    let (least, most) = match rule.quantifier {
        Quantifier::Exactly => (1, 1),
        Quantifier::AtMost => (0, 1),
        Quantifier::AtLeast => (1, rule.groups.len()),
    };
    let group =
        |group: &Vec<String>| list("[", group.iter().map(|field| quoted(&name(field))), "]");
    object([
        ("text", Some(quoted(&rule.spell(&name)))),
        ("least", Some(least.to_string())),
        ("most", Some(most.to_string())),
        ("groups", Some(list("[", rule.groups.iter().map(group), "]"))),
    ])
}
