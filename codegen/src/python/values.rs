//! A constant as a Python expression.

use seamwire_schema::model::{
    Field, Payload, Presence, Record, Role, Shape, Type, TypeId, TypeKind, Value,
};
use seamwire_schema::names::python;

use super::annotations::{Absence, attribute, stored};
use super::layout::Code;
use super::module::{Import, Module};
use super::text::{bytes, string};

/// As `json.loads` would give it.
pub(super) fn plain(value: &Value) -> Code {
    match value {
        Value::Null => "None".into(),
        Value::Bool(flag) => if *flag { "True" } else { "False" }.into(),
        Value::Int(whole) => whole.to_string().into(),
        Value::Float(real) => format!("{real:?}").into(),
        Value::Text(text) => string(text).into(),
        Value::List(items) => Code::brackets("[", items.iter().map(plain), "]"),
        Value::Map(entries) => {
            Code::dict(entries.iter().map(|(key, value)| (string(key), plain(value))))
        }
    }
}

/// The JSON of a type that has only one value.
pub(super) fn only_value(ty: &Type) -> Code {
    match &ty.kind {
        TypeKind::Array(item, length) => Code::brackets("[", vec![only_value(item); *length], "]"),
        TypeKind::Literal(value) => plain(value),
        _ => plain(&Value::Null),
    }
}

/// What a field holds when it is left out.
pub(super) enum Fallback {
    /// One object serves every use.
    Shared(Code),
    /// It must be made for each use: it can change, or its class is not yet defined.
    Fresh(Code),
}

impl Module<'_> {
    pub(super) fn fallback(&self, field: &Field) -> Option<Fallback> {
        if let Presence::Default(id) = field.presence {
            let (ty, value) = (&field.ty, &self.schema[id]);
            let kind = if self.can_share(ty, value) { Fallback::Shared } else { Fallback::Fresh };
            return Some(kind(self.inferable(ty, value)));
        }
        Some(Fallback::Shared(match self.absence(field)? {
            Absence::None => "None".into(),
            Absence::Marker => self.path(Import::Seamwire, "ABSENT").into(),
            Absence::False => "False".into(),
        }))
    }

    /// Through a factory, mypy infers only a flat collection that is not nullable.
    fn inferable(&self, ty: &Type, value: &Value) -> Code {
        let (code, kind) = (self.expression(ty, value), &self.schema.resolve(ty).kind);
        let is_collection = |value: &Value| matches!(value, Value::List(_) | Value::Map(_));
        let (count, nests) = match value {
            Value::List(items) => (items.len(), items.iter().any(is_collection)),
            Value::Map(entries) => {
                (entries.len(), entries.iter().any(|(_, each)| is_collection(each)))
            }
            _ => (0, false),
        };
        let is_plain =
            matches!(kind, TypeKind::Named(_)) || !(nests || matches!(kind, TypeKind::Nullable(_)));
        if count == 0 || is_plain || self.can_share(ty, value) {
            return code;
        }
        self.call(Import::Typing, "cast", [self.path(Import::Typing, "Any").into(), code])
    }

    fn can_share(&self, ty: &Type, value: &Value) -> bool {
        match (&self.schema.resolve(ty).kind, value) {
            (TypeKind::Nullable(inner), _) => *value == Value::Null || self.can_share(inner, value),
            (TypeKind::Array(item, _), Value::List(items)) => {
                items.iter().all(|each| self.can_share(item, each))
            }
            (TypeKind::Named(id), _) => {
                let is_defined = self.is_here(*id) || self.place != super::Place::BuiltIns;
                is_defined && matches!(self.schema[*id].shape, Shape::Enum(_))
            }
            (_, value) => !matches!(value, Value::List(_) | Value::Map(_)),
        }
    }

    pub(super) fn expression(&self, ty: &Type, value: &Value) -> Code {
        match (&self.schema.resolve(ty).kind, value) {
            (TypeKind::Nullable(inner), _) if *value != Value::Null => {
                self.expression(inner, value)
            }
            (TypeKind::Bytes, _) => bytes(&value.as_bytes().unwrap_or_default()).into(),
            (TypeKind::List(item), Value::List(items)) => {
                Code::brackets("[", items.iter().map(|each| self.expression(item, each)), "]")
            }
            (TypeKind::Array(item, _), Value::List(items)) => {
                Code::tuple(items.iter().map(|each| self.expression(item, each)))
            }
            (TypeKind::Map(item), Value::Map(entries)) => Code::dict(
                entries.iter().map(|(key, each)| (string(key), self.expression(item, each))),
            ),
            (TypeKind::Named(id), _) => self.instance(*id, value).unwrap_or_else(|| plain(value)),
            _ => plain(value),
        }
    }

    fn instance(&self, id: TypeId, value: &Value) -> Option<Code> {
        Some(match &self.schema[id].shape {
            Shape::Alias(target) => self.expression(target, value),
            Shape::Struct(record) => {
                Code::call(&self.class(id), self.arguments(record, value, Role::Declared))
            }
            Shape::Enum(_) => {
                format!("{}.{}", self.class(id), python::constant(value.as_variant()?.0)).into()
            }
            Shape::Union(choice) => {
                let (name, payload) = value.as_variant()?;
                let arguments = match &choice.variant(name)?.payload {
                    Payload::Type(ty) if !ty.is_constant() => vec![self.expression(ty, payload?)],
                    Payload::Fields(record) => self.arguments(record, payload?, Role::Declared),
                    _ => Vec::new(),
                };
                Code::call(&self.variant_class(id, name), arguments)
            }
        })
    }

    pub(super) fn arguments(&self, record: &Record, value: &Value, role: Role) -> Vec<Code> {
        let given = stored(record).filter_map(|field| {
            let given = self.expression(&field.ty, value.get(&field.decl.name)?);
            Some(Code::keyword(&attribute(field, role), given))
        });
        given.collect()
    }
}
