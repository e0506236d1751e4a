//! Named fields, and the rules over them.

use seamwire_schema::model::{Field, Presence, Quantifier, Record, Rule, Value};

use super::{Definitions, Keywords, documentation, is, texts};

impl Definitions<'_> {
    /// `tag` is a field that stands beside the record's own, with its value.
    pub(super) fn record(&mut self, record: &Record, tag: Option<(&str, &str)>) -> Keywords {
        let mut properties = Vec::new();
        properties.extend(tag.map(|(name, value)| (name, Value::map([("const", value.into())]))));
        let mut required: Vec<_> = tag.iter().map(|(name, _)| *name).collect();
        for field in &record.fields {
            properties.push((&field.decl.wire_name, self.field(field, documentation(&field.decl))));
            required
                .extend((field.presence == Presence::Required).then_some(&*field.decl.wire_name));
        }
        let rules: Vec<_> = record.rules.iter().flat_map(|rule| conditions(record, rule)).collect();
        let mut keywords = vec![is("object"), ("properties", Value::map(properties))];
        keywords.extend((!required.is_empty()).then(|| ("required", texts(required))));
        keywords.extend((!record.open).then_some(("additionalProperties", Value::Bool(false))));
        keywords.extend((!rules.is_empty()).then_some(("allOf", Value::List(rules))));
        keywords
    }

    pub(crate) fn field(&mut self, field: &Field, mut notes: Keywords) -> Value {
        if let Presence::Default(id) = field.presence {
            notes.push(("default", self.schema.to_json(&field.ty, &self.schema[id])));
        }
        self.described(&field.ty, notes)
    }
}

fn conditions(record: &Record, rule: &Rule) -> Vec<Value> {
    let has = |names: &[String]| {
        let fields = names.iter().filter_map(|name| record.field(name));
        Value::map([("required", texts(fields.map(|field| &*field.decl.wire_name)))])
    };
    let any = |schemas: Vec<Value>| Value::map([("anyOf", Value::List(schemas))]);
    let together = rule.groups.iter().filter(|group| group.len() > 1).map(|group| {
        Value::map([("if", any(group.chunks(1).map(has).collect())), ("then", has(group))])
    });
    let mut groups: Vec<_> = rule.groups.iter().map(|group| has(group)).collect();
    if rule.quantifier == Quantifier::AtMost {
        groups.push(Value::map([("not", any(groups.clone()))]));
    }
    let how_many = if rule.quantifier == Quantifier::AtLeast { "anyOf" } else { "oneOf" };
    together.chain([Value::map([(how_many, Value::List(groups))])]).collect()
}
