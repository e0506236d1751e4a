//! Type expressions, and the declarations that give them names.

use super::scope::Space;
use super::{Checker, Deferred};
use crate::diagnostic::Diagnostic;
use crate::model::{
    Choice, Decl, Float, Int, MAX_SAFE_INTEGER, Payload, Record, Role, Shape, Type, TypeId,
    TypeKind, Value, Variant,
};
use crate::source::Span;
use crate::syntax::ast::{self, Body, Keyword, Name, ValueKind};
use crate::{bounds, names};

pub(super) const BUILT_IN_TYPES: [&str; 21] = [
    "bool", "u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f64", "string", "bytes",
    "json", "list", "map", "nullable", "grant", "null", "true", "false",
];

/// What this language calls a type that is known from another.
pub(super) fn foreign_type(name: &str) -> Option<&'static str> {
    Some(match name.to_lowercase().as_str() {
        "int" | "integer" | "int32" => "i32",
        "long" | "int64" | "isize" => "i64",
        "uint" | "uint32" => "u32",
        "usize" | "uint64" => "u64",
        "float" | "double" | "number" => "f64",
        "boolean" => "bool",
        "str" => "string",
        "vec" | "array" => "list",
        "option" | "optional" => "nullable",
        "hashmap" | "dict" => "map",
        "any" => "json",
        _ => return None,
    })
}

/// The built-in type of this name that takes no argument.
pub(super) fn scalar(name: &str) -> Option<TypeKind> {
    Some(match name {
        "bool" => TypeKind::Bool,
        "f32" => TypeKind::Float(Float::F32),
        "f64" => TypeKind::Float(Float::F64),
        "string" => TypeKind::String,
        "bytes" => TypeKind::Bytes,
        "json" => TypeKind::Json,
        "null" => TypeKind::Literal(Value::Null),
        "true" | "false" => TypeKind::Literal(Value::Bool(name == "true")),
        _ => TypeKind::Int(Int::ALL.into_iter().find(|int| int.name() == name)?),
    })
}

impl<'a> Checker<'a> {
    pub(super) fn define_types(&mut self) {
        for index in 0..self.schema.types.len() {
            self.define(TypeId(index));
        }
    }

    pub(super) fn define(&mut self, id: TypeId) {
        let Some(&declaration) = self.written.get(&id) else { return };
        if !self.defined.insert(id) {
            return;
        }
        let outer = std::mem::replace(&mut self.layer, self.schema[id].decl.layer);
        self.defining.push(id);
        let (shape, whole) = match &declaration.body {
            Some(Body::Alias(target)) => (self.ty(target).map(Shape::Alias), true),
            Some(Body::Struct(fields)) => {
                let (record, whole) = self.declared_record(id, fields);
                (Some(Shape::Struct(Record { open: declaration.open, ..record })), whole)
            }
            Some(Body::Variants(variants)) => {
                let (choice, whole) = self.choice(id, declaration, variants);
                let shape =
                    if declaration.keyword == Keyword::Enum { Shape::Enum } else { Shape::Union };
                (Some(shape(choice)), whole)
            }
            _ => (None, false),
        };
        if shape.is_none() || !whole {
            self.damaged.insert(id);
        }
        if let Some(shape) = shape {
            self.schema.types[id.0].shape = shape;
        }
        self.defining.pop();
        self.layer = outer;
    }

    /// Gives inline fields a type, named after the declaration that they belong to.
    pub(super) fn derive_type(&mut self, owner: &Decl, role: Role, record: Record) -> TypeId {
        let name = names::derived(&owner.name, role);
        self.add_type(Decl { name, ..owner.clone() }, role, Shape::Struct(record))
    }

    pub(super) fn derive_struct(
        &mut self,
        owner: &Decl,
        role: Role,
        fields: Option<&'a ast::Fields>,
    ) -> TypeId {
        let (record, whole) =
            fields.map_or((Record::default(), true), |fields| self.record(fields));
        let id = self.derive_type(owner, role, record);
        if !whole {
            self.damaged.insert(id);
        }
        id
    }

    /// The type of inline fields. No fields are `{}`, and a lone `...Name` is that struct itself.
    pub(super) fn inline_type(
        &mut self,
        owner: &Decl,
        role: Role,
        fields: &'a ast::Fields,
    ) -> Option<Type> {
        let kind = match &fields.items[..] {
            [] if fields.complete => TypeKind::Empty,
            [ast::Member::Spread(name)] if fields.complete => {
                TypeKind::Named(self.spread_source(name)?)
            }
            _ => TypeKind::Named(self.derive_struct(owner, role, Some(fields))),
        };
        Some(kind.into())
    }

    /// A type in a place where inline fields may stand.
    pub(super) fn outer_type(
        &mut self,
        owner: &Decl,
        role: Role,
        written: &'a ast::Type,
    ) -> Option<Type> {
        match &written.kind {
            ast::TypeKind::Inline(fields) => {
                self.allow_only(&written.attributes, &[], "inline fields");
                self.inline_type(owner, role, fields)
            }
            _ => self.ty(written),
        }
    }

    pub(super) fn ty(&mut self, written: &'a ast::Type) -> Option<Type> {
        let kind = match &written.kind {
            ast::TypeKind::Named(name, arguments) => self.named(name, arguments),
            ast::TypeKind::Literal(value) => self.literal(value),
            ast::TypeKind::Array(item, len) => self.array(item, len),
            ast::TypeKind::Inline(_) => {
                let error = Diagnostic::new(
                    Span { end: written.span.start + 1, ..written.span },
                    "these fields need a name",
                );
                self.refuse(
                    error.help("declare them as `struct Name { … }`, and write `Name` here"),
                )
            }
        };
        self.allow_only(&written.attributes, &ast::Attribute::OF_TYPES, "a type");
        let mut ty = Type::from(kind?);
        self.constrain(&mut ty, written);
        Some(ty)
    }

    fn named(&mut self, name: &Name, arguments: &'a [ast::Type]) -> Option<TypeKind> {
        let word = name.text.as_str();
        let container = match word {
            "list" => TypeKind::List,
            "map" => TypeKind::Map,
            "nullable" => TypeKind::Nullable,
            _ => {
                let kind = match scalar(word) {
                    Some(kind) => kind,
                    None if word == "grant" => TypeKind::Named(self.grant_enum(name.span)?),
                    None => TypeKind::Named(self.find_type(name)?),
                };
                if let Some(first) = arguments.first() {
                    let error =
                        Diagnostic::new(first.span, format!("`{word}` takes no type argument"));
                    return self.refuse(error.help("only `list`, `map` and `nullable` do"));
                }
                return Some(kind);
            }
        };
        let [argument] = arguments else {
            let help = if word == "map" {
                "write `map<T>`; its keys are always strings".to_owned()
            } else {
                format!("write `{word}<T>`")
            };
            return self.refuse(
                Diagnostic::new(name.span, format!("`{word}` takes one type argument")).help(help),
            );
        };
        let inner = self.ty(argument)?;
        if word == "nullable" {
            self.deferred.push(Deferred::Nullable(inner.clone(), argument.span));
        }
        Some(container(Box::new(inner)))
    }

    fn literal(&mut self, value: &ast::Value) -> Option<TypeKind> {
        match &value.kind {
            ValueKind::Text(text) => Some(TypeKind::Literal(text.as_str().into())),
            ValueKind::Int(whole) if whole.unsigned_abs() <= MAX_SAFE_INTEGER as u128 => {
                Some(TypeKind::Literal(Value::Int(*whole)))
            }
            _ => self.refuse(
                Diagnostic::new(value.span, "this number cannot be a literal type")
                    .help("use a whole number within ±(2^53-1), or a number type with `@range`"),
            ),
        }
    }

    fn array(&mut self, item: &'a ast::Type, len: &ast::Value) -> Option<TypeKind> {
        let item = self.ty(item);
        match len.kind {
            ValueKind::Int(count) if (1..=bounds::MEMBERS as i128).contains(&count) => {
                Some(TypeKind::Array(Box::new(item?), count as usize))
            }
            _ => self.refuse(
                Diagnostic::new(
                    len.span,
                    format!("an array has from 1 to {} items", bounds::MEMBERS),
                )
                .help("for another length, write `list<T> @len(n, n)`"),
            ),
        }
    }

    /// The enum that the type `grant` stands for, made on its first use in each layer.
    fn grant_enum(&mut self, span: Span) -> Option<TypeId> {
        let layer = self.layer;
        if let Some((id, _)) = self
            .schema
            .type_defs()
            .find(|(_, def)| def.role == Role::Grant && def.decl.layer == layer)
        {
            return Some(id);
        }
        let grants = self.schema.grants.iter().filter(|grant| grant.layer <= layer).enumerate();
        let variants: Vec<_> = grants
            .map(|(position, decl)| Variant {
                decl: decl.clone(),
                payload: Payload::None,
                number: None,
                position,
            })
            .collect();
        if variants.is_empty() {
            return self.refuse(
                Diagnostic::new(span, "this protocol has no grants")
                    .help("declare one with `grant name`"),
            );
        }
        let extension = (layer > self.schema.base_layer()).then(|| &self.schema[layer].decl.name);
        let name = extension.map(|name| crate::names::camel(name)).unwrap_or_default() + "Grant";
        let docs = "One of the protocol's grants.".to_owned();
        let decl = Decl { wire_name: name.clone(), name, docs, deprecated: None, layer, span };
        let choice = Choice { positions: variants.len(), variants, ..Choice::default() };
        Some(self.add_type(decl, Role::Grant, Shape::Enum(choice)))
    }

    /// The written type that `id` comes to, following aliases, if that is not a struct, enum or union.
    pub(super) fn written_base(&mut self, mut id: TypeId) -> Option<&'a ast::Type> {
        for _ in 0..bounds::TYPE_DEPTH {
            let Some(Body::Alias(target)) = &self.written.get(&id)?.body else { return None };
            let ast::TypeKind::Named(name, _) = &target.kind else { return Some(target) };
            let outer = std::mem::replace(&mut self.layer, self.schema[id].decl.layer);
            let next = self.look_up(Space::Type, &name.text);
            self.layer = outer;
            match next {
                Some(next) => id = TypeId(next),
                None => return Some(target),
            }
        }
        None
    }

    pub(super) fn check_nullable(&mut self, inner: &Type, span: Span) {
        if self.schema.admits_null(inner) {
            let error = Diagnostic::new(span, "this type can be null already");
            self.error(error.help(
                "remove `nullable`; to tell absent from null, put `?` after the field's name",
            ));
        }
    }
}

impl crate::Schema {
    fn admits_null(&self, ty: &Type) -> bool {
        let is_null = |ty: &Type| {
            matches!(
                self.resolve(ty).kind,
                TypeKind::Nullable(_) | TypeKind::Json | TypeKind::Literal(Value::Null)
            )
        };
        match self.resolve(ty).kind {
            TypeKind::Named(id) => match &self[id].shape {
                Shape::Union(choice) if choice.tagging == crate::model::Tagging::Untagged => choice
                    .variants
                    .iter()
                    .any(|variant| matches!(&variant.payload, Payload::Type(ty) if is_null(ty))),
                _ => false,
            },
            _ => is_null(ty),
        }
    }
}
