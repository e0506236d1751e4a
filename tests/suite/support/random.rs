//! Seeded values of any type, as JSON.

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use seamwire_schema::Schema;
use seamwire_schema::model::*;

/// Below this, a value holds only what it must.
const DEPTH: usize = 5;
const TEXTS: [&str; 10] = [
    "",
    "a",
    "__proto__",
    "constructor",
    "é世🦀",
    "\"\\/",
    "\n\t\u{0}\u{7f}",
    "<&>\u{2028}",
    "10",
    "2",
];

pub(crate) fn random_json(schema: &Schema, ty: &Type, seed: u64) -> String {
    let value = Random { schema, dice: Rng::with_seed(seed), is_careless: false }.value(ty, 0);
    schema.to_json(ty, &value).to_string()
}

/// A valid value with its parts at or near the usual bounds, if one turns up.
pub(crate) fn edge_json(schema: &Schema, ty: &Type, seed: u64) -> Option<Value> {
    let mut random = Random { schema, dice: Rng::with_seed(seed), is_careless: true };
    random.valid(ty, 0).map(|value| schema.to_json(ty, &value))
}

struct Random<'a> {
    schema: &'a Schema,
    dice: Rng,
    /// It tries small values whatever the constraints are, and keeps those that fit.
    is_careless: bool,
}

impl Random<'_> {
    fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among[self.dice.usize(..among.len())].clone()
    }

    fn count(&mut self, depth: usize) -> usize {
        if depth < DEPTH { self.dice.usize(..4) } else { 0 }
    }

    fn valid(&mut self, ty: &Type, depth: usize) -> Option<Value> {
        let schema = self.schema;
        let fits =
            |value: &Value| schema.from_json(ty, &schema.to_json(ty, value), Side::Server).is_ok();
        (0..8).map(|_| self.unconstrained(ty, depth)).find(fits)
    }

    fn value(&mut self, ty: &Type, depth: usize) -> Value {
        let mut free = ty.constraints.clone();
        (free.number, free.secret) = (false, false);
        match self.is_careless {
            true => self.valid(ty, depth).or_else(|| self.schema.sample(ty)).unwrap_or(Value::Null),
            false if free == Constraints::default() => self.unconstrained(ty, depth),
            false => self.schema.sample(ty).unwrap(),
        }
    }

    fn unconstrained(&mut self, ty: &Type, depth: usize) -> Value {
        let is_small = self.is_careless && self.dice.u8(..4) > 0;
        match &ty.kind {
            TypeKind::Int(_) if is_small => Value::Int(self.dice.i128(-6..=10)),
            TypeKind::Float(_) if is_small => Value::Float(f64::from(self.dice.i8(-1..=11)) / 2.0),
            TypeKind::String if is_small => {
                self.pick(&["", "a", "ab", "bcd", "abcd", "éé", "ééé", "abcde"]).into()
            }
            TypeKind::Bool => Value::Bool(self.dice.bool()),
            TypeKind::Int(int) => {
                let most = if ty.constraints.number { MAX_SAFE_INTEGER } else { i128::MAX };
                let (low, high) = (int.range().0.max(-most), int.range().1.min(most));
                let any = self.dice.i128(low..=high);
                Value::Int(self.pick(&[low, high, 0, 127, any, any]))
            }
            TypeKind::Float(Float::F32) => {
                let any = f32::from_bits(self.dice.u32(..));
                let any = if any.is_finite() { any } else { 0.1 };
                Value::Float(self.pick(&[0.0, 1.0, f32::MAX, f32::MIN_POSITIVE, any, any]).into())
            }
            TypeKind::Float(Float::F64) => {
                let any = f64::from_bits(self.dice.u64(..));
                let any = if any.is_finite() { any } else { 0.1 };
                Value::Float(self.pick(&[0.0, -3.0, 1e21, f64::MAX, 5e-324, any, any]))
            }
            TypeKind::String => self.pick(&TEXTS).into(),
            TypeKind::Bytes => {
                let len = self.pick(&[0, 1, 2, 200]);
                let bytes: Vec<_> = (0..len).map(|_| self.dice.u8(..)).collect();
                Value::Text(BASE64_STANDARD.encode(bytes))
            }
            TypeKind::Json => {
                let text = Value::from(self.pick(&TEXTS));
                let nested = Value::map([("a", Value::List(vec![Value::Float(0.5), Value::Null]))]);
                self.pick(&[Value::Null, Value::Bool(false), Value::Int(-7), text, nested])
            }
            TypeKind::Empty => Value::map([]),
            TypeKind::Literal(value) => value.clone(),
            TypeKind::List(item) => {
                Value::List((0..self.count(depth)).map(|_| self.value(item, depth + 1)).collect())
            }
            TypeKind::Array(item, len) => {
                Value::List((0..*len).map(|_| self.value(item, depth + 1)).collect())
            }
            TypeKind::Map(item) => {
                let keys = TEXTS.iter().cycle().skip(self.dice.usize(..TEXTS.len()));
                let keys = keys.take(self.count(depth));
                Value::map(keys.map(|key| (*key, self.value(item, depth + 1))))
            }
            TypeKind::Nullable(_) if self.count(depth) == 0 => Value::Null,
            TypeKind::Nullable(inner) => self.value(inner, depth),
            TypeKind::Named(id) => match &self.schema[*id].shape {
                Shape::Alias(target) => self.value(target, depth),
                Shape::Struct(record) if record.rules.is_empty() || self.is_careless => {
                    self.record(record, depth)
                }
                Shape::Enum(choice) | Shape::Union(choice) if depth < DEPTH => {
                    self.variant(choice, depth)
                }
                _ => self.schema.sample(ty).unwrap(),
            },
        }
    }

    fn record(&mut self, record: &Record, depth: usize) -> Value {
        Value::map(record.fields.iter().filter_map(|field| {
            let is_there = field.presence == Presence::Required || self.count(depth) > 0;
            is_there.then(|| (field.decl.name.as_str(), self.value(&field.ty, depth + 1)))
        }))
    }

    fn variant(&mut self, choice: &Choice, depth: usize) -> Value {
        let variant = &choice.variants[self.dice.usize(..choice.variants.len())];
        let name = variant.decl.name.as_str();
        match &variant.payload {
            Payload::None => name.into(),
            Payload::Type(ty) => Value::map([(name, self.value(ty, depth + 1))]),
            Payload::Fields(record) if record.rules.is_empty() => {
                Value::map([(name, self.record(record, depth))])
            }
            Payload::Fields(_) => self.schema.sample_variant(choice, name).unwrap(),
        }
    }
}
