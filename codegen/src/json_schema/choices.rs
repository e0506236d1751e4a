//! Enums and unions.

use seamwire_schema::model::{Choice, Decl, Payload, Record, Tagging, Value, Variant};

use super::{Definitions, Keywords, documentation, is, texts};
use crate::docs;

fn json_of(variant: &Variant) -> Value {
    variant
        .number
        .map_or(variant.decl.wire_name.as_str().into(), |number| Value::Int(number.into()))
}

/// `enum` has no place for a variant's docs, so they join the type's.
pub(super) fn enumeration(decl: &Decl, choice: &Choice) -> Keywords {
    let mut decl = decl.clone();
    decl.docs.push('\n');
    for variant in choice.variants.iter().filter(|variant| !variant.decl.docs.is_empty()) {
        let (json, meaning) =
            (docs::code(&json_of(variant).to_string()), docs::line(&variant.decl.docs));
        decl.docs += &format!("\n- {json}: {meaning}");
    }
    let mut keywords = documentation(&decl);
    keywords.push(is(if choice.tagging == Tagging::Number { "integer" } else { "string" }));
    let known = Value::List(choice.variants.iter().map(json_of).collect());
    keywords.push((if choice.open { "examples" } else { "enum" }, known));
    keywords
}

impl Definitions<'_> {
    pub(super) fn union(&mut self, choice: &Choice) -> Keywords {
        let known = choice.variants.iter().map(|variant| self.variant(&choice.tagging, variant));
        let unknown = if choice.open { unknown(choice) } else { Vec::new() };
        vec![("anyOf", Value::List(known.chain(unknown).collect()))]
    }

    fn variant(&mut self, tagging: &Tagging, variant: &Variant) -> Value {
        let (name, notes) = (variant.decl.wire_name.as_str(), documentation(&variant.decl));
        let form = match (tagging, &variant.payload) {
            (Tagging::Field(tag), payload) => {
                let (schema, empty) = (self.schema, Record::default());
                let record = match payload {
                    Payload::None => None,
                    Payload::Type(ty) => schema.record(schema.resolve(ty)),
                    Payload::Fields(record) => Some(record),
                };
                self.record(record.unwrap_or(&empty), Some((tag, name)))
            }
            (Tagging::Untagged, payload) => return self.payload(payload, notes),
            (_, Payload::None) => vec![("const", name.into())],
            (_, payload) => vec![
                is("object"),
                ("properties", Value::map([(name, self.payload(payload, Vec::new()))])),
                ("required", texts([name])),
                ("additionalProperties", Value::Bool(false)),
            ],
        };
        Value::map([notes, form].concat())
    }

    fn payload(&mut self, payload: &Payload, notes: Keywords) -> Value {
        match payload {
            Payload::None => Value::map([notes, vec![is("null")]].concat()),
            Payload::Type(ty) => self.described(ty, notes),
            Payload::Fields(record) => Value::map([notes, self.record(record, None)].concat()),
        }
    }
}

/// The forms of a variant that a later version of the schema may add.
fn unknown(choice: &Choice) -> Vec<Value> {
    let names = Value::List(choice.variants.iter().map(json_of).collect());
    let other = Value::map([is("string"), ("not", Value::map([("enum", names)]))]);
    match &choice.tagging {
        Tagging::Untagged => vec![Value::map([])],
        Tagging::Field(tag) => {
            let properties = Value::map([(tag.as_str(), other)]);
            vec![Value::map([
                is("object"),
                ("properties", properties),
                ("required", texts([&**tag])),
            ])]
        }
        Tagging::Name | Tagging::Number => {
            let one = ["minProperties", "maxProperties"].map(|keyword| (keyword, Value::Int(1)));
            let carrying = [is("object"), ("propertyNames", other.clone())].into_iter().chain(one);
            vec![other, Value::map(carrying)]
        }
    }
}
