//! Constant values, and their JSON form.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Choice, Constraints, Payload, Record, Schema, Shape, Tagging, Type, TypeKind};

/// A constant. `Display` writes it as JSON, and `{:#}` indents that.
///
/// Read against a type, it uses the schema's names: a struct is a map by field name, a variant is its
/// name or a map from its name to its payload, and bytes are base64 text. A variant that an open type
/// does not know has an empty name, and its JSON as its payload. [`Schema::to_json`] gives what peers see.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Text(String),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
}

impl Value {
    /// A map with these entries, in this order.
    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    pub(crate) fn unrecognized(json: &Self) -> Self {
        Self::map([("", json.clone())])
    }

    /// The entry of a map.
    pub fn get(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Map(entries) => {
                entries.iter().find(|(name, _)| name == key).map(|(_, value)| value)
            }
            _ => None,
        }
    }

    /// The name and payload of a variant.
    pub fn as_variant(&self) -> Option<(&str, Option<&Self>)> {
        match self {
            Self::Text(name) => Some((name, None)),
            Self::Map(entries) => {
                entries.first().map(|(name, payload)| (name.as_str(), Some(payload)))
            }
            _ => None,
        }
    }

    /// The bytes that base64 text stands for.
    pub fn as_bytes(&self) -> Option<Vec<u8>> {
        match self {
            Self::Text(text) => BASE64_STANDARD.decode(text).ok(),
            _ => None,
        }
    }

    pub(crate) fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Some(a.cmp(b)),
            (Self::Float(a), Self::Float(b)) => a.partial_cmp(b),
            _ => None,
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => out.serialize_unit(),
            Self::Bool(flag) => out.serialize_bool(*flag),
            Self::Int(whole) => out.serialize_i128(*whole),
            Self::Float(real) => out.serialize_f64(*real),
            Self::Text(text) => out.serialize_str(text),
            Self::List(items) => out.collect_seq(items),
            Self::Map(entries) => out.collect_map(entries.iter().map(|(key, value)| (key, value))),
        }
    }
}

/// Keys keep their order, and one that is repeated is refused.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(AnyValue)
    }
}

struct AnyValue;

macro_rules! scalars {
    ($($visit:ident($type:ty) => $variant:ident),*) => {$(
        fn $visit<E>(self, value: $type) -> Result<Value, E> {
            Ok(Value::$variant(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    scalars!(
        visit_bool(bool) => Bool,
        visit_i64(i64) => Int,
        visit_u64(u64) => Int,
        visit_f64(f64) => Float,
        visit_str(&str) => Text
    );

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| input.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let (mut entries, mut keys) = (Vec::new(), HashSet::new());
        while let Some((key, value)) = input.next_entry::<String, Value>()? {
            if !keys.insert(key.clone()) {
                return Err(de::Error::custom(format!("the key `{key:.64}` is given twice")));
            }
            entries.push((key, value));
        }
        Ok(Value::Map(entries))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let write =
            if f.alternate() { serde_json::to_string_pretty } else { serde_json::to_string };
        f.write_str(&write(self).map_err(|_| fmt::Error)?)
    }
}

impl Constraints {
    /// Each attribute that bounds a value, as a schema writes it.
    pub fn spell(&self) -> Vec<String> {
        let open = |bound: Option<String>| bound.unwrap_or("_".to_owned());
        let value = |bound: &Option<Value>| bound.as_ref().map(Value::to_string);
        let all = [
            (self.min.is_some() || self.max.is_some())
                .then(|| format!("@range({}, {})", open(value(&self.min)), open(value(&self.max)))),
            value(&self.above).map(|bound| format!("@above({bound})")),
            value(&self.below).map(|bound| format!("@below({bound})")),
            (self.min_len > 0 || self.max_len.is_some()).then(|| {
                format!(
                    "@len({}, {})",
                    self.min_len,
                    open(self.max_len.map(|most| most.to_string()))
                )
            }),
            self.max_bytes.map(|most| format!("@max_bytes({most})")),
            self.pattern.as_deref().map(|pattern| format!("@pattern({})", Value::from(pattern))),
            self.unique.then(|| "@unique".to_owned()),
        ];
        all.into_iter().flatten().collect()
    }

    /// The attribute that `value` breaks, if any. `base` is the type that the constraints come to.
    pub(crate) fn broken_by(&self, value: &Value, base: &TypeKind) -> Option<&'static str> {
        let (len, bytes) = match (value, base) {
            (_, TypeKind::Bytes) => {
                value.as_bytes().map_or((0, 0), |bytes| (bytes.len(), bytes.len()))
            }
            (Value::Text(text), _) => (text.chars().count(), text.len()),
            (Value::List(items), _) => (items.len(), 0),
            (Value::Map(entries), _) => (entries.len(), 0),
            _ => (0, 0),
        };
        let is = |bound: &Option<Value>, test: fn(Ordering) -> bool| {
            bound.as_ref().and_then(|bound| value.compare(bound)).is_some_and(test)
        };
        let exceeds =
            |count: usize, limit: Option<u32>| limit.is_some_and(|limit| count > limit as usize);
        match value {
            _ if is(&self.min, Ordering::is_lt) || is(&self.max, Ordering::is_gt) => Some("range"),
            _ if is(&self.above, Ordering::is_le) => Some("above"),
            _ if is(&self.below, Ordering::is_ge) => Some("below"),
            _ if len < self.min_len as usize || exceeds(len, self.max_len) => Some("len"),
            _ if exceeds(bytes, self.max_bytes) => Some("max_bytes"),
            Value::Int(whole) if self.number && whole.abs() > super::MAX_SAFE_INTEGER => {
                Some("number")
            }
            Value::Text(text) => {
                let pattern = self.pattern.as_deref()?;
                (!crate::pattern::matches(pattern, text)).then_some("pattern")
            }
            Value::List(items) if self.unique => {
                let distinct: HashSet<_> = items.iter().map(Value::to_string).collect();
                (distinct.len() < items.len()).then_some("unique")
            }
            _ => None,
        }
    }
}

#[doc(hidden)]
impl Schema {
    /// How `value`, which must be of type `ty`, travels as JSON.
    pub fn to_json(&self, ty: &Type, value: &Value) -> Value {
        match (&ty.kind, value) {
            (TypeKind::Int(int), Value::Int(whole)) if int.is_wide() && !ty.constraints.number => {
                Value::Text(whole.to_string())
            }
            (TypeKind::List(item) | TypeKind::Array(item, _), Value::List(items)) => {
                Value::List(items.iter().map(|value| self.to_json(item, value)).collect())
            }
            (TypeKind::Map(item), Value::Map(entries)) => Value::map(
                entries.iter().map(|(key, value)| (key.as_str(), self.to_json(item, value))),
            ),
            (TypeKind::Nullable(inner), _) if *value != Value::Null => self.to_json(inner, value),
            (TypeKind::Named(id), _) => match &self[*id].shape {
                Shape::Alias(target) => self.to_json(target, value),
                Shape::Struct(record) => self.record_to_json(record, value),
                Shape::Enum(choice) | Shape::Union(choice) => {
                    self.variant_to_json(choice, value).unwrap_or(Value::Null)
                }
            },
            _ => value.clone(),
        }
    }

    fn record_to_json(&self, record: &Record, value: &Value) -> Value {
        Value::map(record.fields.iter().filter_map(|field| {
            let given = value.get(&field.decl.name)?;
            Some((field.decl.wire_name.as_str(), self.to_json(&field.ty, given)))
        }))
    }

    fn variant_to_json(&self, choice: &Choice, value: &Value) -> Option<Value> {
        let (name, given) = value.as_variant()?;
        let Some(variant) = choice.variant(name) else { return given.cloned() };
        let name = variant.decl.wire_name.as_str();
        let payload = match &variant.payload {
            Payload::None => None,
            Payload::Type(ty) => Some(self.to_json(ty, given?)),
            Payload::Fields(record) => Some(self.record_to_json(record, given?)),
        };
        Some(match (&choice.tagging, payload) {
            (Tagging::Name, None) => name.into(),
            (Tagging::Name, Some(payload)) => Value::map([(name, payload)]),
            (Tagging::Number, _) => Value::Int(variant.number?.into()),
            (Tagging::Untagged, payload) => payload?,
            (Tagging::Field(tag), Some(Value::Map(fields))) => {
                Value::Map([(tag.clone(), name.into())].into_iter().chain(fields).collect())
            }
            (Tagging::Field(tag), _) => Value::map([(tag.as_str(), name.into())]),
        })
    }
}
