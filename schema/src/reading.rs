//! Reading JSON against a type, for tools that have no generated code. It accepts what generated code does.

use std::fmt;

use crate::diagnostic::{nearest, one_of};
use crate::model::{
    Choice, Constraints, Float, Int, Payload, Presence, Record, Schema, Shape, Side, Tagging, Type,
    TypeKind, Value, Variant,
};

/// Types inside types, on the way to one part of a value.
const DEPTH: usize = 400;
/// Types that are tried for each part of a value. Untagged unions could otherwise take for ever.
const TRIES: usize = 1024;

/// Why a value does not fit a type. It never quotes the value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Misfit {
    /// The way to the part at fault, outermost first: `steps`, `[2]`, `by`.
    pub path: Vec<String>,
    /// What is wrong there.
    pub cause: String,
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.join(".").replace(".[", "[") {
            path if path.is_empty() => f.write_str(&self.cause),
            path => write!(f, "`{path}`: {}", self.cause),
        }
    }
}

impl std::error::Error for Misfit {}

type Read = Result<Value, Misfit>;

fn misfit(cause: impl Into<String>) -> Read {
    Err(Misfit { path: Vec::new(), cause: cause.into() })
}

fn within(step: &str, read: Read) -> Read {
    read.map_err(|mut misfit| {
        misfit.path.insert(0, format!("{step:.64}"));
        misfit
    })
}

#[doc(hidden)]
impl Schema {
    /// The value that `json` stands for, with its defaults filled in: the reverse of [`to_json`](Self::to_json).
    ///
    /// A server refuses fields that it does not know, and a client ignores them.
    pub fn from_json(&self, ty: &Type, json: &Value, reader: Side) -> Result<Value, Misfit> {
        Reader::new(self, json, reader).value(ty, json)
    }

    /// The same for the fields of a variant, which have no type of their own.
    pub fn fields_from_json(
        &self,
        record: &Record,
        json: &Value,
        reader: Side,
    ) -> Result<Value, Misfit> {
        Reader::new(self, json, reader).record(record, json)
    }
}

fn parts(json: &Value) -> usize {
    1 + match json {
        Value::List(items) => items.iter().map(parts).sum(),
        Value::Map(entries) => entries.iter().map(|(_, value)| parts(value)).sum(),
        _ => 0,
    }
}

struct Reader<'a> {
    schema: &'a Schema,
    side: Side,
    depth: usize,
    tries: usize,
}

impl<'a> Reader<'a> {
    fn new(schema: &'a Schema, json: &Value, side: Side) -> Self {
        Self { schema, side, depth: 0, tries: parts(json).saturating_mul(TRIES) }
    }

    fn value(&mut self, ty: &Type, json: &Value) -> Read {
        if self.depth == DEPTH || self.tries == 0 {
            return misfit("is nested too deeply");
        }
        let base = self.schema.resolve(ty);
        (self.depth, self.tries) = (self.depth + 1, self.tries - 1);
        let read = self.unconstrained(base, json);
        self.depth -= 1;
        let (value, mut held) = (read?, base);
        while let TypeKind::Nullable(inner) = &held.kind {
            held = self.schema.resolve(inner);
        }
        let is_broken = |each: &&Constraints| {
            value != Value::Null && each.broken_by(&value, &held.kind).is_some()
        };
        match self.schema.aliases(ty).map(|each| &each.constraints).find(is_broken) {
            Some(broken)
                if broken.number && broken.broken_by(&value, &held.kind) == Some("number") =>
            {
                misfit("must be within ±(2^53-1)")
            }
            Some(broken) => misfit(format!("must keep to `{}`", broken.spell().join(" "))),
            None => Ok(value),
        }
    }

    fn unconstrained(&mut self, ty: &Type, json: &Value) -> Read {
        let schema = self.schema;
        match (&ty.kind, json) {
            (TypeKind::Nullable(_), Value::Null)
            | (TypeKind::Json, _)
            | (TypeKind::Bool, Value::Bool(_))
            | (TypeKind::String, Value::Text(_)) => Ok(json.clone()),
            (TypeKind::Bytes, _) if json.as_bytes().is_some() => Ok(json.clone()),
            (TypeKind::Literal(only), _) if only == json => Ok(json.clone()),
            (TypeKind::Nullable(inner), _) => self.value(inner, json),
            (TypeKind::Int(int), _) => whole(*int, int.is_wide() && !ty.constraints.number, json),
            (TypeKind::Float(float), &Value::Int(whole)) => real(*float, whole as f64),
            (TypeKind::Float(float), &Value::Float(number)) => real(*float, number),
            (TypeKind::List(item), Value::List(items)) => self.items(item, items),
            (TypeKind::Array(item, len), Value::List(items)) if items.len() == *len => {
                self.items(item, items)
            }
            (TypeKind::Map(item), Value::Map(entries)) => {
                let entry = |(key, json): &(String, Value)| {
                    Ok((key.clone(), within(key, self.value(item, json))?))
                };
                entries.iter().map(entry).collect::<Result<_, _>>().map(Value::Map)
            }
            (TypeKind::Empty, _) => self.record(&Record::default(), json),
            (TypeKind::Named(id), _) => match &schema[*id].shape {
                Shape::Alias(target) => self.value(target, json),
                Shape::Struct(record) => self.record(record, json),
                Shape::Enum(_) if matches!(json, Value::Map(_)) => {
                    misfit("must be a variant, not an object")
                }
                Shape::Enum(choice) | Shape::Union(choice) => self.choice(choice, json),
            },
            (TypeKind::Bytes, _) => misfit("must be bytes, as padded base64 in quotes"),
            _ => misfit(format!(
                "must be of type `{}`",
                schema.spell(ty, &|id| schema.type_name(id))
            )),
        }
    }

    fn items(&mut self, item: &Type, items: &[Value]) -> Read {
        let read = |(at, json)| {
            self.value(item, json).or_else(|misfit| within(&format!("[{at}]"), Err(misfit)))
        };
        items.iter().enumerate().map(read).collect::<Result<_, _>>().map(Value::List)
    }

    fn record(&mut self, record: &Record, json: &Value) -> Read {
        let Value::Map(given) = json else { return misfit("must be an object") };
        let names = || record.fields.iter().map(|field| field.decl.wire_name.as_str());
        if self.side == Side::Server
            && !record.open
            && let Some((unknown, _)) =
                given.iter().find(|(key, _)| names().all(|name| name != key))
        {
            return within(unknown, misfit(format!("is not a field{}", advice(unknown, names()))));
        }
        let mut fields = Vec::new();
        for field in &record.fields {
            let read = match (json.get(&field.decl.wire_name), field.presence) {
                (Some(json), _) => self.value(&field.ty, json),
                (None, Presence::Optional) => continue,
                // A default may leave fields to their own defaults.
                (None, Presence::Default(id)) => {
                    let written = self.schema.to_json(&field.ty, &self.schema[id]);
                    self.tries = self.tries.saturating_add(parts(&written));
                    self.value(&field.ty, &written)
                }
                (None, Presence::Required) => misfit("is missing"),
            };
            fields.push((field.decl.name.clone(), within(&field.decl.wire_name, read)?));
        }
        let value = Value::Map(fields);
        match record.rules.iter().find(|rule| !rule.holds(|name| value.get(name).is_some())) {
            Some(rule) => misfit(format!("must have {}", rule.spell(&str::to_owned))),
            None => Ok(value),
        }
    }

    fn choice(&mut self, choice: &Choice, json: &Value) -> Read {
        let by_name = |name: &str| choice.variants.iter().find(|each| each.decl.wire_name == name);
        let unknown = |name: &str| match choice.open {
            true => Ok(Value::unrecognized(json)),
            false => {
                let names = choice.variants.iter().map(|each| each.decl.wire_name.as_str());
                misfit(format!("is no variant{}", advice(name, names)))
            }
        };
        match (&choice.tagging, json) {
            (Tagging::Untagged, _) => self.by_shape(choice, json),
            (Tagging::Number, &Value::Int(number)) if let Ok(number) = i32::try_from(number) => {
                let found = choice.variants.iter().find(|each| each.number == Some(number));
                found.map_or_else(|| unknown(""), |variant| self.variant(variant, None))
            }
            (Tagging::Name, Value::Text(name)) => {
                by_name(name).map_or_else(|| unknown(name), |variant| self.variant(variant, None))
            }
            (Tagging::Name, Value::Map(entries)) if let Some((name, payload)) = entries.first() => {
                match by_name(name) {
                    None => unknown(name),
                    Some(variant) if entries.len() == 1 => {
                        within(name, self.variant(variant, Some(payload)))
                    }
                    Some(_) => misfit("must have one key: the name of its variant"),
                }
            }
            (Tagging::Field(tag), Value::Map(entries))
                if let Some(Value::Text(name)) = json.get(tag) =>
            {
                let Some(variant) = by_name(name) else { return within(tag, unknown(name)) };
                let rest =
                    Value::Map(entries.iter().filter(|(key, _)| key != tag).cloned().collect());
                match variant.payload {
                    Payload::None => {
                        self.record(&Record::default(), &rest).and(self.variant(variant, None))
                    }
                    _ => self.variant(variant, Some(&rest)),
                }
            }
            (Tagging::Field(tag), _) => within(tag, misfit("must be a variant's name")),
            (Tagging::Number, _) => misfit("must be a variant's number"),
            (Tagging::Name, _) => {
                misfit("must be a variant's name, or an object with that as its key")
            }
        }
    }

    /// The first variant that fits exactly. A client then tries again, ignoring unknown fields.
    fn by_shape(&mut self, choice: &Choice, json: &Value) -> Read {
        let own = self.side;
        for side in [Side::Server].into_iter().chain((own == Side::Client).then_some(own)) {
            self.side = side;
            let found = choice.variants.iter().find_map(|each| self.variant(each, Some(json)).ok());
            self.side = own;
            if let Some(value) = found {
                return Ok(value);
            }
        }
        if choice.open && self.tries > 0 {
            Ok(Value::unrecognized(json))
        } else {
            misfit("fits no variant")
        }
    }

    fn variant(&mut self, variant: &Variant, json: Option<&Value>) -> Read {
        let name = variant.decl.name.as_str();
        let payload = match (&variant.payload, json) {
            (Payload::None, None) => return Ok(name.into()),
            (Payload::Type(ty), Some(json)) => self.value(ty, json),
            (Payload::Fields(record), Some(json)) => self.record(record, json),
            (Payload::None, Some(_)) => misfit("carries nothing, so write it as a bare \"name\""),
            (_, None) => misfit("carries a value, so write it as {\"name\": value}"),
        };
        Ok(Value::map([(name, payload?)]))
    }
}

fn advice<'a>(written: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match nearest(written, known.clone()) {
        Some(name) => format!("; did you mean `{name}`?"),
        None if known.clone().next().is_none() => String::new(),
        None => format!("; write {}", one_of(known)),
    }
}

fn whole(int: Int, is_text: bool, json: &Value) -> Read {
    let given = match json {
        Value::Text(text) if is_text => {
            text.parse().ok().filter(|whole: &i128| whole.to_string() == *text)
        }
        Value::Int(whole) if !is_text => Some(*whole),
        _ => None,
    };
    let (least, most) = int.range();
    match given.filter(|whole| (least..=most).contains(whole)) {
        Some(whole) => Ok(Value::Int(whole)),
        None if is_text => {
            misfit(format!("must be {} as a decimal string in quotes, such as \"42\"", int.name()))
        }
        None => misfit(format!("must be a whole number from {least} to {most}")),
    }
}

fn real(float: Float, number: f64) -> Read {
    match float == Float::F32 && number.is_finite() && (number as f32).is_infinite() {
        true => misfit("is too large for f32"),
        false => Ok(Value::Float(number)),
    }
}
