//! Types and their constraints, in keywords that mean the same in draft 7 and in 2020-12.

use std::collections::BTreeSet;

use seamwire_schema::Schema;
use seamwire_schema::model::{Int, MAX_SAFE_INTEGER, Record, Shape, Type, TypeId, TypeKind, Value};

use super::{Keywords, documentation, is};

/// Describes types, and keeps track of the named ones that the descriptions refer to.
pub(crate) struct Definitions<'a> {
    pub(super) schema: &'a Schema,
    /// What comes before a name in a reference.
    place: &'static str,
    undefined: BTreeSet<TypeId>,
}

impl<'a> Definitions<'a> {
    pub(crate) fn new(schema: &'a Schema, place: &'static str) -> Self {
        Self { schema, place, undefined: BTreeSet::new() }
    }

    pub(crate) fn of(&mut self, ty: &Type) -> Value {
        self.described(ty, Vec::new())
    }

    /// The definitions of all that has been referred to, and of all that those refer to.
    pub(crate) fn used(mut self) -> Vec<(String, Value)> {
        let mut defined = std::collections::BTreeMap::new();
        while let Some(id) = self.undefined.pop_first() {
            defined.entry(id).or_insert_with(|| self.define(id));
        }
        defined.into_iter().map(|(id, value)| (self.schema.type_name(id), value)).collect()
    }

    pub(super) fn all(mut self) -> Vec<(String, Value)> {
        self.undefined.extend(self.schema.type_defs().map(|(id, _)| id));
        self.used()
    }

    fn define(&mut self, id: TypeId) -> Value {
        let def = &self.schema[id];
        let notes = documentation(&def.decl);
        match &def.shape {
            Shape::Alias(target) => self.described(target, notes),
            Shape::Struct(record) => Value::map([notes, self.record(record, None)].concat()),
            Shape::Enum(choice) => Value::map(super::choices::enumeration(&def.decl, choice)),
            Shape::Union(choice) => Value::map([notes, self.union(choice)].concat()),
        }
    }

    pub(crate) fn described(&mut self, ty: &Type, notes: Keywords) -> Value {
        let example = ty.example.map(|id| self.schema.to_json(ty, &self.schema[id]));
        let example = example.map(|example| ("examples", Value::List(vec![example])));
        let mut keywords = [notes, self.shape(ty), self.constraints(ty)].concat();
        keywords.extend(example);
        // Draft 7 ignores whatever stands beside a reference.
        let has_others = keywords.len() > 1;
        for keyword in keywords.iter_mut().filter(|(name, _)| has_others && *name == "$ref") {
            *keyword = ("allOf", Value::List(vec![Value::map([keyword.clone()])]));
        }
        Value::map(keywords)
    }

    fn shape(&mut self, ty: &Type) -> Keywords {
        match &ty.kind {
            TypeKind::Bool => vec![is("boolean")],
            TypeKind::Int(int) => whole_number(*int, ty),
            TypeKind::Float(_) => vec![is("number")],
            TypeKind::String => vec![is("string")],
            TypeKind::Bytes => vec![is("string"), ("contentEncoding", "base64".into())],
            TypeKind::Json => Vec::new(),
            TypeKind::Empty => self.record(&Record::default(), None),
            TypeKind::Literal(value) => vec![("const", value.clone())],
            TypeKind::List(item) => vec![is("array"), ("items", self.of(item))],
            TypeKind::Array(item, len) => {
                let len = Value::Int(*len as i128);
                vec![
                    is("array"),
                    ("items", self.of(item)),
                    ("minItems", len.clone()),
                    ("maxItems", len),
                ]
            }
            TypeKind::Map(item) => vec![is("object"), ("additionalProperties", self.of(item))],
            TypeKind::Nullable(inner) => {
                vec![("anyOf", Value::List(vec![self.of(inner), Value::map([is("null")])]))]
            }
            TypeKind::Named(id) => {
                self.undefined.insert(*id);
                vec![("$ref", Value::Text(format!("{}{}", self.place, self.schema.type_name(*id))))]
            }
        }
    }

    /// Where JSON Schema cannot say a bound exactly, this gives the nearest that refuses nothing valid.
    fn constraints(&self, ty: &Type) -> Keywords {
        let mut base = self.schema.resolve(ty);
        while let TypeKind::Nullable(inner) = &base.kind {
            base = self.schema.resolve(inner);
        }
        let given = &ty.constraints;
        let least = (given.min_len > 0).then_some(given.min_len);
        let most = given.max_len.into_iter().chain(given.max_bytes).min();
        let lengths = |names: [&'static str; 2], scale: fn(u32) -> i128| {
            names
                .into_iter()
                .zip([least, most].map(|len| len.map(|len| Value::Int(scale(len)))))
                .collect()
        };
        let mut keywords: Vec<(&'static str, Option<Value>)> = match base.kind {
            TypeKind::String => lengths(["minLength", "maxLength"], i128::from),
            TypeKind::Bytes => {
                lengths(["minLength", "maxLength"], |len| i128::from(len.div_ceil(3)) * 4)
            }
            TypeKind::List(_) => lengths(["minItems", "maxItems"], i128::from),
            TypeKind::Map(_) => lengths(["minProperties", "maxProperties"], i128::from),
            // `whole_number` has given these.
            _ if matches!(ty.kind, TypeKind::Int(_)) => Vec::new(),
            TypeKind::Int(int) if int.is_wide() && !base.constraints.number => Vec::new(),
            _ => vec![
                ("minimum", given.min.clone()),
                ("maximum", given.max.clone()),
                ("exclusiveMinimum", given.above.clone()),
                ("exclusiveMaximum", given.below.clone()),
            ],
        };
        keywords.push(("pattern", given.pattern.as_deref().map(ecmascript).map(Value::Text)));
        keywords.push(("uniqueItems", given.unique.then_some(Value::Bool(true))));
        keywords.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}

fn whole_number(int: Int, ty: &Type) -> Keywords {
    let (least, most) = int.range();
    if int.is_wide() && !ty.constraints.number {
        let pattern = if least < 0 { "^(0|-?[1-9][0-9]{0,18})$" } else { "^(0|[1-9][0-9]{0,19})$" };
        return vec![is("string"), ("pattern", pattern.into())];
    }
    let bound = |given: &Option<Value>, otherwise: i128| {
        let bound = if let Some(Value::Int(given)) = given { *given } else { otherwise };
        Value::Int(bound.clamp(-MAX_SAFE_INTEGER, MAX_SAFE_INTEGER))
    };
    vec![
        is("integer"),
        ("minimum", bound(&ty.constraints.min, least)),
        ("maximum", bound(&ty.constraints.max, most)),
    ]
}

/// ECMAScript's `.` leaves out more than a newline, and only its own punctuation may be escaped.
fn ecmascript(pattern: &str) -> String {
    let (mut out, mut in_class, mut chars) = (String::new(), false, pattern.chars());
    while let Some(next) = chars.next() {
        match next {
            '\\' => match chars.next().unwrap_or('\\') {
                kept if kept.is_alphanumeric() || r"^$\.*+?()[]{}|/".contains(kept) => {
                    out.extend(['\\', kept])
                }
                other => out += &format!("\\x{:02x}", u32::from(other)),
            },
            '.' if !in_class => out += r"[^\n]",
            _ => {
                in_class = (in_class || next == '[') && next != ']';
                out.push(next);
            }
        }
    }
    out
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pattern_keeps_its_meaning() {
        assert_eq!(super::ecmascript(r"^.[.\]\-]\.\_\d."), r"^[^\n][.\]\x2d]\.\x5f\d[^\n]");
    }
}
