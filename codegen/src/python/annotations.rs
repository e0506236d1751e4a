//! Types as annotations, and how a field is stored.

use std::collections::BTreeSet;

use seamwire_schema::model::{Field, Presence, Record, Role, Shape, Type, TypeId, TypeKind, Value};
use seamwire_schema::names::python;

use super::module::{Import, Module};
use super::usage::named;

/// The longest array whose annotation names each item.
const SPELT_OUT: usize = 4;

/// What an optional field holds when it is left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Absence {
    None,
    /// `ABSENT`, since `None` is one of its values.
    Marker,
    /// `False`, for `name?: true`.
    False,
}

/// The fields that have an attribute: all but those that can only have one value.
pub(super) fn stored(record: &Record) -> impl Iterator<Item = &Field> {
    record.fields.iter().filter(|field| is_stored(field))
}

pub(super) fn is_stored(field: &Field) -> bool {
    !field.ty.is_constant() || field.presence == Presence::Optional
}

pub(super) fn attribute(field: &Field, role: Role) -> String {
    let name = if role == Role::Error { python::error_field } else { python::field };
    name(&field.decl.name)
}

impl Module<'_> {
    pub(super) fn annotation(&self, ty: &Type) -> String {
        self.annotation_quoting(ty, None)
    }

    /// An alias is evaluated, so an item that is `undefined` as yet must be in quotes.
    pub(super) fn annotation_quoting(&self, ty: &Type, undefined: Option<TypeId>) -> String {
        let item = |item: &Type| {
            let bare = if let TypeKind::Nullable(inner) = &item.kind { inner } else { item };
            match bare.kind {
                TypeKind::Named(id) if Some(id) == undefined => {
                    format!("\"{}\"", self.annotation(item))
                }
                _ => self.annotation_quoting(item, undefined),
            }
        };
        match &ty.kind {
            TypeKind::Bool => self.builtin("bool"),
            TypeKind::Int(_) => self.builtin("int"),
            TypeKind::Float(_) => self.builtin("float"),
            TypeKind::String => self.builtin("str"),
            TypeKind::Bytes => self.builtin("bytes"),
            TypeKind::Json => self.path(Import::Seamwire, "Json"),
            TypeKind::Empty | TypeKind::Literal(Value::Null) => "None".to_owned(),
            TypeKind::Literal(value) => {
                format!("{}[{}]", self.path(Import::Typing, "Literal"), super::values::plain(value))
            }
            TypeKind::List(inner) => format!("{}[{}]", self.builtin("list"), item(inner)),
            TypeKind::Map(inner) => {
                format!("{}[{}, {}]", self.builtin("dict"), self.builtin("str"), item(inner))
            }
            TypeKind::Array(inner, length) => {
                let items = match *length {
                    0 => "()".to_owned(),
                    1..=SPELT_OUT => vec![item(inner); *length].join(", "),
                    _ => item(inner) + ", ...",
                };
                format!("{}[{items}]", self.builtin("tuple"))
            }
            TypeKind::Nullable(inner) if self.admits_none(inner) => {
                self.annotation_quoting(inner, undefined)
            }
            TypeKind::Nullable(inner) => self.annotation_quoting(inner, undefined) + " | None",
            TypeKind::Named(id) => match &self.schema[*id].shape {
                Shape::Enum(choice) if choice.open => {
                    format!("{} | {}", self.class(*id), self.path(Import::Seamwire, "Unrecognized"))
                }
                _ => self.class(*id),
            },
        }
    }

    pub(super) fn field_annotation(&self, field: &Field) -> String {
        match self.absence(field) {
            None => self.annotation(&field.ty),
            Some(Absence::None) => self.annotation(&field.ty) + " | None",
            Some(Absence::Marker) => self.or_absent(&field.ty),
            Some(Absence::False) => self.builtin("bool"),
        }
    }

    pub(super) fn or_absent(&self, ty: &Type) -> String {
        format!("{} | {}", self.annotation(ty), self.path(Import::Seamwire, "Absent"))
    }

    /// Nothing unless the field is optional.
    pub(super) fn absence(&self, field: &Field) -> Option<Absence> {
        (field.presence == Presence::Optional).then(|| match field.ty.kind {
            TypeKind::Literal(Value::Bool(true)) => Absence::False,
            _ if self.admits_none(&field.ty) => Absence::Marker,
            _ => Absence::None,
        })
    }

    fn admits_none(&self, ty: &Type) -> bool {
        let kind = &self.schema.resolve(ty).kind;
        matches!(kind, TypeKind::Nullable(_) | TypeKind::Json | TypeKind::Literal(Value::Null))
    }

    /// An alias is no class of its own in Python, so whatever holds one must hide its secret.
    pub(super) fn holds_secret<'t>(&'t self, mut ty: &'t Type) -> bool {
        let mut seen = BTreeSet::new();
        while !ty.levels().any(|level| level.constraints.secret) {
            match named(ty).filter(|&id| seen.insert(id)).map(|id| &self.schema[id].shape) {
                Some(Shape::Alias(target)) => ty = target,
                _ => return false,
            }
        }
        true
    }
}
