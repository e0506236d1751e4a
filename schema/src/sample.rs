//! Valid values for any type, for documentation to show.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::model::{
    Choice, Constraints, Payload, Presence, Quantifier, Record, Schema, Shape, Type, TypeKind,
    Value, ValueId,
};
use crate::pattern;

/// Below this many levels, a sample holds only what it must.
const GENEROUS_DEPTH: usize = 4;
/// Parts in one sample. A type that needs more has none.
const BUDGET: usize = 4096;

#[doc(hidden)]
impl Schema {
    /// A small valid value of `ty`, made from the schema's examples and defaults where it has them.
    ///
    /// It is `None` if the constraints are too tight to meet by guessing. `@example` mends that.
    pub fn sample(&self, ty: &Type) -> Option<Value> {
        Sampler { schema: self, budget: BUDGET }.value(ty, 0, 0)
    }

    /// A method's own `example` if it has one, and otherwise a sample.
    pub fn example_or_sample(&self, ty: &Type, example: Option<ValueId>) -> Option<Value> {
        example.map(|id| self[id].clone()).or_else(|| self.sample(ty))
    }

    /// A valid value of the variant that the schema calls `name`.
    pub fn sample_variant(&self, choice: &Choice, name: &str) -> Option<Value> {
        let payload = &choice.variant(name)?.payload;
        Sampler { schema: self, budget: BUDGET }.variant(name, payload, 0, 0)
    }
}

struct Sampler<'a> {
    schema: &'a Schema,
    budget: usize,
}

impl Sampler<'_> {
    fn spend(&mut self, parts: usize) -> Option<()> {
        self.budget = self.budget.checked_sub(parts)?;
        Some(())
    }

    /// Samples with different values of `nth` differ where they can, which `@unique` needs.
    fn value(&mut self, ty: &Type, depth: usize, nth: usize) -> Option<Value> {
        self.spend(1)?;
        if depth > 2 * crate::bounds::TYPE_DEPTH {
            return None;
        }
        let schema = self.schema;
        let chain: Vec<&Type> = schema.aliases(ty).collect();
        let base = &schema.resolve(ty).kind;
        let all: Vec<&Constraints> = chain.iter().map(|ty| &ty.constraints).collect();
        let fits = |value: &Value| all.iter().all(|each| each.broken_by(value, base).is_none());
        let mut examples = chain.iter().filter_map(|ty| ty.example).map(|id| &schema[id]);
        if let Some(example) = examples.find(|example| nth == 0 && fits(example)) {
            return Some(example.clone());
        }
        let least = all.iter().map(|each| each.min_len as usize).max().unwrap_or(0);
        let most = all.iter().filter_map(|each| each.max_len).min().unwrap_or(u32::MAX) as usize;
        self.spend(least)?;
        let count = least.max(usize::from(depth < GENEROUS_DEPTH)).min(most);
        let candidates = match base {
            TypeKind::Bool => vec![Value::Bool(nth.is_multiple_of(2))],
            TypeKind::Int(int) => {
                let (low, high) = int.range();
                let bounds = all.iter().flat_map(|each| [&each.min, &each.max]).flatten();
                let starts = bounds
                    .filter_map(|bound| if let Value::Int(at) = bound { Some(*at) } else { None });
                let near = [1]
                    .into_iter()
                    .chain(starts)
                    .flat_map(|at| [at + nth as i128, at - nth as i128]);
                near.filter(|whole| (low..=high).contains(whole)).map(Value::Int).collect()
            }
            TypeKind::Float(_) => {
                let bounds =
                    all.iter().flat_map(|each| [&each.min, &each.max, &each.above, &each.below]);
                let bounds: Vec<f64> = bounds
                    .filter_map(
                        |bound| if let Some(Value::Float(at)) = bound { Some(*at) } else { None },
                    )
                    .collect();
                let middle = bounds.iter().sum::<f64>() / bounds.len().max(1) as f64;
                [1.0, middle, middle + 1.0, middle - 1.0]
                    .into_iter()
                    .chain(bounds)
                    .map(Value::Float)
                    .collect()
            }
            TypeKind::String => texts(&all, least, nth),
            TypeKind::Bytes => [3.clamp(least, most.max(least)), least]
                .map(|len| Value::Text(BASE64_STANDARD.encode(vec![nth as u8; len])))
                .to_vec(),
            TypeKind::Json => {
                vec![if nth == 0 { Value::Map(Vec::new()) } else { Value::Int(nth as i128) }]
            }
            TypeKind::Empty => vec![Value::Map(Vec::new())],
            TypeKind::Literal(value) => vec![value.clone()],
            TypeKind::List(item) => vec![Value::List(self.items(item, count, depth, nth)?)],
            TypeKind::Array(item, len) => vec![Value::List(self.items(item, *len, depth, nth)?)],
            TypeKind::Map(item) => {
                let keys = (0..count).map(|index| numbered("key", index));
                vec![Value::Map(keys.zip(self.items(item, count, depth, nth)?).collect())]
            }
            TypeKind::Nullable(inner) if depth < GENEROUS_DEPTH => {
                vec![self.value(inner, depth, nth).unwrap_or(Value::Null)]
            }
            TypeKind::Nullable(_) => vec![Value::Null],
            TypeKind::Named(id) => match &schema[*id].shape {
                Shape::Struct(record) => vec![self.record(record, depth, nth)?],
                Shape::Enum(choice) | Shape::Union(choice) => {
                    vec![self.choice(choice, depth, nth)?]
                }
                Shape::Alias(_) => return None,
            },
        };
        candidates.into_iter().find(fits)
    }

    fn items(&mut self, item: &Type, count: usize, depth: usize, nth: usize) -> Option<Vec<Value>> {
        (0..count).map(|index| self.value(item, depth + 1, nth + index)).collect()
    }

    fn record(&mut self, record: &Record, depth: usize, nth: usize) -> Option<Value> {
        let mut chosen: Vec<&String> = Vec::new();
        for rule in record.rules.iter().filter(|rule| rule.quantifier != Quantifier::AtMost) {
            if !rule.groups.iter().flatten().any(|name| chosen.contains(&name)) {
                let height = |group: &&Vec<String>| {
                    group
                        .iter()
                        .filter_map(|name| record.field(name))
                        .map(|field| self.schema.height(&field.ty))
                        .max()
                };
                chosen.extend(rule.groups.iter().min_by_key(height)?);
            }
        }
        let mut entries = Vec::new();
        for field in &record.fields {
            let name = &field.decl.name;
            match field.presence {
                Presence::Default(value) if field.ty.example.is_none() => {
                    entries.push((name.clone(), self.schema[value].clone()));
                }
                Presence::Optional if !chosen.contains(&name) => {}
                _ => entries.push((name.clone(), self.value(&field.ty, depth + 1, nth)?)),
            }
        }
        let value = Value::Map(entries);
        record
            .rules
            .iter()
            .all(|rule| rule.holds(|name| value.get(name).is_some()))
            .then_some(value)
    }

    fn choice(&mut self, choice: &Choice, depth: usize, nth: usize) -> Option<Value> {
        let variants = &choice.variants;
        let variant = if depth < GENEROUS_DEPTH
            || variants.iter().all(|each| each.payload.types().is_empty())
        {
            variants.get(nth % variants.len().max(1))?
        } else {
            variants.iter().min_by_key(|variant| self.schema.payload_height(&variant.payload))?
        };
        self.variant(&variant.decl.name, &variant.payload, depth, nth)
    }

    fn variant(
        &mut self,
        name: &str,
        payload: &Payload,
        depth: usize,
        nth: usize,
    ) -> Option<Value> {
        Some(match payload {
            Payload::None => name.into(),
            Payload::Type(ty) => Value::map([(name, self.value(ty, depth + 1, nth)?)]),
            Payload::Fields(record) => Value::map([(name, self.record(record, depth, nth)?)]),
        })
    }
}

fn numbered(word: &str, nth: usize) -> String {
    if nth == 0 { word.to_owned() } else { format!("{word}{nth}") }
}

fn texts(all: &[&Constraints], least: usize, nth: usize) -> Vec<Value> {
    let plain = [numbered("text", nth), nth.to_string(), String::new()];
    let mut texts: Vec<_> = plain.iter().map(|text| format!("{text:x<least$}")).collect();
    for pattern in all.iter().filter_map(|each| pattern::parse(each.pattern.as_deref()?).ok()) {
        for times in [3 + nth, 1 + nth, nth, least.saturating_sub(1), least] {
            let mut text = String::new();
            pattern.sample(times as u32, &mut text);
            texts.push(text);
        }
    }
    texts.into_iter().map(Value::Text).collect()
}
