//! How deep the shallowest value of a type is.

use super::{Payload, Presence, Quantifier, Record, Schema, Shape, Type, TypeKind};

/// The height of a type that has no finite value.
pub(crate) const INFINITE: usize = usize::MAX;

impl Schema {
    pub(crate) fn height(&self, ty: &Type) -> usize {
        match &ty.kind {
            TypeKind::Named(id) => self[*id].height,
            TypeKind::Array(item, _) => self.height(item),
            TypeKind::List(item) | TypeKind::Map(item) if ty.constraints.min_len > 0 => {
                self.height(item)
            }
            _ => 0,
        }
    }

    pub(crate) fn payload_height(&self, payload: &Payload) -> usize {
        match payload {
            Payload::None => 0,
            Payload::Type(ty) => self.height(ty),
            Payload::Fields(record) => self.record_height(record),
        }
    }

    pub(crate) fn shape_height(&self, shape: &Shape) -> usize {
        let below = match shape {
            Shape::Alias(ty) => self.height(ty),
            Shape::Struct(record) => self.record_height(record),
            Shape::Enum(choice) | Shape::Union(choice) => choice
                .variants
                .iter()
                .map(|variant| self.payload_height(&variant.payload))
                .min()
                .unwrap_or(0),
        };
        below.saturating_add(1)
    }

    fn record_height(&self, record: &Record) -> usize {
        let present = record.fields.iter().filter(|field| field.presence != Presence::Optional);
        let group_height = |group: &Vec<String>| {
            group
                .iter()
                .filter_map(|name| record.field(name))
                .map(|field| self.height(&field.ty))
                .max()
        };
        let demanding = record.rules.iter().filter(|rule| rule.quantifier != Quantifier::AtMost);
        let demanded =
            demanding.filter_map(|rule| rule.groups.iter().filter_map(group_height).min());
        present.map(|field| self.height(&field.ty)).chain(demanded).max().unwrap_or(0)
    }
}
