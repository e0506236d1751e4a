//! Values as postcard, by their types in the schema.

use base64::prelude::{BASE64_STANDARD, Engine};
use seamwire_schema::Schema;
use seamwire_schema::model::{
    Choice, Float, Int, Payload, Presence, Record, Shape, Side, Tagging, Type, TypeKind, Value,
};
use serde::{Deserialize, Serialize};

/// Types inside types.
const DEPTH: usize = 400;
/// Parts of one value. Some take no bytes, so the frame's size does not bound them.
const PARTS: usize = 1 << 22;

type Result<T> = std::result::Result<T, String>;

/// `value` must be of type `ty`.
pub(crate) fn write(schema: &Schema, ty: &Type, value: &Value) -> Result<Vec<u8>> {
    let mut writer = Writer { schema, bytes: Vec::new() };
    writer.value(ty, value).map(|()| writer.bytes)
}

/// It checks the constraints too.
pub(crate) fn read(schema: &Schema, ty: &Type, bytes: &[u8]) -> Result<Value> {
    let value = Reader { schema, bytes, depth: 0, parts: 0 }.value(ty)?;
    let checked = schema.from_json(ty, &schema.to_json(ty, &value), Side::Server);
    checked.map(|_| value).map_err(|misfit| misfit.to_string())
}

struct Writer<'a> {
    schema: &'a Schema,
    bytes: Vec<u8>,
}

impl Writer<'_> {
    fn put(&mut self, scalar: impl Serialize) -> Result<()> {
        postcard::to_io(&scalar, &mut self.bytes).map(drop).map_err(|error| error.to_string())
    }

    fn option(&mut self, ty: &Type, value: Option<&Value>) -> Result<()> {
        self.put(value.is_some())?;
        value.map_or(Ok(()), |value| self.value(ty, value))
    }

    fn value(&mut self, ty: &Type, value: &Value) -> Result<()> {
        let schema = self.schema;
        match (&schema.resolve(ty).kind, value) {
            (TypeKind::Literal(_) | TypeKind::Empty, _) => Ok(()),
            (TypeKind::Nullable(inner), _) => {
                self.option(inner, Some(value).filter(|value| **value != Value::Null))
            }
            (TypeKind::Json, _) => self.put(value.to_string()),
            (TypeKind::Bytes, _) => self.put(value.as_bytes().unwrap_or_default()),
            (TypeKind::Int(Int::U8 | Int::I8), &Value::Int(whole)) => self.put(whole as u8),
            (TypeKind::Int(int), &Value::Int(whole)) if int.range().0 < 0 => self.put(whole as i64),
            (_, &Value::Int(whole)) => self.put(whole as u64),
            (TypeKind::Float(Float::F32), &Value::Float(real)) => self.put(real as f32),
            (TypeKind::Array(item, _), Value::List(items)) => {
                items.iter().try_for_each(|each| self.value(item, each))
            }
            (TypeKind::List(item), Value::List(items)) => {
                self.put(items.len())?;
                items.iter().try_for_each(|each| self.value(item, each))
            }
            (TypeKind::Map(item), Value::Map(entries)) => {
                self.put(entries.len())?;
                entries
                    .iter()
                    .try_for_each(|(key, each)| self.put(key).and_then(|()| self.value(item, each)))
            }
            (TypeKind::Named(id), _) => match &schema[*id].shape {
                Shape::Alias(target) => self.value(target, value),
                Shape::Struct(record) => self.record(record, value),
                Shape::Enum(choice) | Shape::Union(choice) => self.variant(choice, value),
            },
            _ => self.put(value),
        }
    }

    fn record(&mut self, record: &Record, value: &Value) -> Result<()> {
        record.fields.iter().try_for_each(|field| {
            match (field.presence, value.get(&field.decl.name)) {
                (Presence::Default(id), None) => self.value(&field.ty, &self.schema[id]),
                (Presence::Required | Presence::Default(_), Some(given)) => {
                    self.value(&field.ty, given)
                }
                (_, given) => self.option(&field.ty, given),
            }
        })
    }

    fn variant(&mut self, choice: &Choice, value: &Value) -> Result<()> {
        let found =
            value.as_variant().and_then(|(name, payload)| Some((choice.variant(name)?, payload)));
        let (variant, payload) = found.ok_or("this cannot send a variant that the schema lacks")?;
        self.put(variant.position)?;
        match (&variant.payload, payload) {
            (Payload::Type(ty), Some(payload)) => self.value(ty, payload),
            (Payload::Fields(record), Some(payload)) => self.record(record, payload),
            _ => Ok(()),
        }
    }
}

struct Reader<'a> {
    schema: &'a Schema,
    bytes: &'a [u8],
    depth: usize,
    parts: usize,
}

impl<'a> Reader<'a> {
    fn take<T: Deserialize<'a>>(&mut self) -> Result<T> {
        let (scalar, rest) = postcard::take_from_bytes(self.bytes)
            .map_err(|error| format!("it is no message: {error}"))?;
        self.bytes = rest;
        Ok(scalar)
    }

    fn json(&mut self) -> Result<Value> {
        serde_json::from_str(self.take()?).map_err(|error| format!("a `json` is not JSON: {error}"))
    }

    fn value(&mut self, ty: &Type) -> Result<Value> {
        (self.depth, self.parts) = (self.depth + 1, self.parts + 1);
        if self.depth > DEPTH || self.parts > PARTS {
            return Err(format!("this command takes {PARTS} values in a message, {DEPTH} deep"));
        }
        let schema = self.schema;
        let value = match &schema.resolve(ty).kind {
            TypeKind::Literal(only) => only.clone(),
            TypeKind::Empty => Value::Map(Vec::new()),
            TypeKind::Bool => Value::Bool(self.take()?),
            TypeKind::Int(Int::U8) => Value::Int(self.take::<u8>()?.into()),
            TypeKind::Int(Int::I8) => Value::Int(self.take::<i8>()?.into()),
            TypeKind::Int(int) if int.range().0 < 0 => Value::Int(self.take::<i64>()?.into()),
            TypeKind::Int(_) => Value::Int(self.take::<u64>()?.into()),
            TypeKind::Float(Float::F32) => Value::Float(self.take::<f32>()?.into()),
            TypeKind::Float(Float::F64) => Value::Float(self.take()?),
            TypeKind::String => Value::Text(self.take()?),
            TypeKind::Bytes => Value::Text(BASE64_STANDARD.encode(self.take::<&[u8]>()?)),
            TypeKind::Json => self.json()?,
            TypeKind::Nullable(inner) => self.option(inner)?.unwrap_or(Value::Null),
            TypeKind::Array(item, len) => {
                Value::List((0..*len).map(|_| self.value(item)).collect::<Result<_>>()?)
            }
            TypeKind::List(item) => Value::List(
                (0..self.take::<u32>()?).map(|_| self.value(item)).collect::<Result<_>>()?,
            ),
            TypeKind::Map(item) => Value::Map(
                (0..self.take::<u32>()?)
                    .map(|_| Ok((self.take()?, self.value(item)?)))
                    .collect::<Result<_>>()?,
            ),
            TypeKind::Named(id) => match &schema[*id].shape {
                Shape::Alias(target) => self.value(target)?,
                Shape::Struct(record) => self.record(record)?,
                Shape::Enum(choice) => self.variant(choice, true)?,
                Shape::Union(choice) => self.variant(choice, false)?,
            },
        };
        self.depth -= 1;
        Ok(value)
    }

    fn option(&mut self, ty: &Type) -> Result<Option<Value>> {
        self.take::<bool>()?.then(|| self.value(ty)).transpose()
    }

    fn record(&mut self, record: &Record) -> Result<Value> {
        let mut fields = Vec::new();
        for field in &record.fields {
            let value = if field.presence == Presence::Optional {
                self.option(&field.ty)?
            } else {
                Some(self.value(&field.ty)?)
            };
            fields.extend(value.map(|value| (field.decl.name.clone(), value)));
        }
        Ok(Value::Map(fields))
    }

    fn variant(&mut self, choice: &Choice, is_enum: bool) -> Result<Value> {
        let unrecognized = |reader: &mut Self| match choice.tagging {
            Tagging::Number => reader.take::<i32>().map(|number| Value::Int(number.into())),
            _ if is_enum => reader.take().map(Value::Text),
            _ => reader.json(),
        };
        let position = self.take::<u32>()? as usize;
        let Some(variant) = choice.variants.iter().find(|variant| variant.position == position)
        else {
            return match choice.open && position == choice.positions {
                true => Ok(Value::map([("", unrecognized(self)?)])),
                false => Err(format!("there is no variant at position {position}")),
            };
        };
        let name = variant.decl.name.as_str();
        Ok(match &variant.payload {
            Payload::None => name.into(),
            Payload::Type(ty) => Value::map([(name, self.value(ty)?)]),
            Payload::Fields(record) => Value::map([(name, self.record(record)?)]),
        })
    }
}
