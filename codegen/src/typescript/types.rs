//! The types that users see.
//!
//! A field with a default is always there in what is read, and may be left out of what is sent. So a type that holds
//! one has a second form, in the namespace `input`. Parameters that a client only sends have just that form.

use std::collections::BTreeSet;

use seamwire_schema::Schema;
use seamwire_schema::model::*;
use seamwire_schema::names::typescript;

use super::text::{self, block, comment, indent, quoted};
use super::{Home, Package};
use crate::docs;

/// A longer array is typed as a list.
const TUPLE_ITEMS: usize = 16;
const NO_FIELDS: &str = "{ [key: string]: never }";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Read,
    Sent,
}

/// Where a type is written down.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// The module of types that it is in, if any.
    home: Option<Home>,
    form: Form,
}

impl Place {
    pub(super) const READ: Self = Self { home: None, form: Form::Read };
    pub(super) const SENT: Self = Self { home: None, form: Form::Sent };
}

fn only_sent(schema: &Schema) -> BTreeSet<TypeId> {
    let calls = schema.methods.iter().filter(|method| method.sender == Side::Client);
    let calls = calls.filter_map(|method| named(&method.params));
    let told = schema.notifications.iter().filter(|each| each.sender == Side::Client);
    calls
        .chain(told.map(|each| each.params))
        .filter(|&id| schema[id].role != Role::Declared)
        .collect()
}

fn named(ty: &Type) -> Option<TypeId> {
    if let TypeKind::Named(id) = ty.levels().last()?.kind { Some(id) } else { None }
}

/// The types that hold a default, at any depth.
pub(super) fn with_input(schema: &Schema) -> BTreeSet<TypeId> {
    let mut found = BTreeSet::new();
    loop {
        let before = found.len();
        for (id, def) in schema.type_defs() {
            let mut fields = def.shape.records().into_iter().flat_map(|record| &record.fields);
            if fields.any(|field| matches!(field.presence, Presence::Default(_)))
                || def.shape.types().into_iter().filter_map(named).any(|held| found.contains(&held))
            {
                found.insert(id);
            }
        }
        if found.len() == before {
            return &found - &only_sent(schema);
        }
    }
}

impl Package<'_> {
    pub(super) fn type_name(&self, id: TypeId) -> String {
        typescript::item(&self.schema[id].decl.name)
    }

    pub(super) fn types(&self, home: Home) -> String {
        let only_sent = only_sent(self.schema);
        let ids = || {
            self.schema
                .type_defs()
                .filter(|(_, def)| self.home(&def.decl) == home)
                .map(|(id, _)| id)
        };
        let define = |id, form| self.definition(id, Place { home: Some(home), form });
        let mut parts: Vec<_> = ids()
            .map(|id| define(id, if only_sent.contains(&id) { Form::Sent } else { Form::Read }))
            .collect();
        let inputs: Vec<_> = ids()
            .filter(|id| self.with_input.contains(id))
            .map(|id| define(id, Form::Sent))
            .collect();
        if !inputs.is_empty() {
            let note = "/** The types that hold defaults, as they may be sent: with those fields left out. */";
            parts.push(format!(
                "{note}\nexport declare namespace input {}\n",
                block([inputs.join("\n")])
            ));
        }
        parts.join("\n")
    }

    fn definition(&self, id: TypeId, place: Place) -> String {
        let (TypeDef { decl, shape, .. }, name) = (&self.schema[id], self.type_name(id));
        let (notes, definition) = match shape {
            Shape::Alias(ty) => {
                (self.notes(ty), format!("type {name} = {};", self.spell(ty, place)))
            }
            Shape::Struct(record) if record.fields.is_empty() => {
                (Vec::new(), format!("type {name} = {NO_FIELDS};"))
            }
            Shape::Struct(record) => {
                let fields = block(self.fields(record, typescript::field, place));
                (rule_notes(record, typescript::field), format!("interface {name} {fields}"))
            }
            Shape::Enum(choice) => {
                let variants = alternatives(choice, |variant| quoted(&variant.decl.name));
                (Vec::new(), format!("type {name} =\n{variants};"))
            }
            Shape::Union(choice) => {
                let variants = alternatives(choice, |variant| self.variant(variant, place));
                (Vec::new(), format!("type {name} =\n{variants};"))
            }
        };
        format!("{}export {definition}\n", comment(decl, &notes))
    }

    pub(super) fn fields(
        &self,
        record: &Record,
        name: fn(&str) -> String,
        place: Place,
    ) -> Vec<String> {
        let member = |Field { decl, ty, presence, .. }: &Field| {
            let mut notes = self.notes(ty);
            let may_be_absent = match *presence {
                Presence::Required => false,
                Presence::Optional => true,
                Presence::Default(value) => {
                    let shown = docs::code(&self.schema[value].to_string());
                    notes.extend((!self.is_secret(ty)).then(|| format!("The default is {shown}.")));
                    place.form == Form::Sent
                }
            };
            let (mark, or) = if may_be_absent { ("?", " | undefined") } else { ("", "") };
            format!(
                "{}{}{mark}: {}{or};\n",
                comment(decl, &notes),
                name(&decl.name),
                self.spell(ty, place)
            )
        };
        record.fields.iter().map(member).collect()
    }

    fn variant(&self, variant: &Variant, place: Place) -> String {
        let kind = format!("kind: {}", quoted(&variant.decl.name));
        match &variant.payload {
            Payload::None => format!("{{ {kind} }}"),
            Payload::Type(ty) => format!("{{ {kind}; value: {} }}", self.spell(ty, place)),
            Payload::Fields(record) => {
                let fields = self.fields(record, typescript::variant_field, place);
                indent(&block([format!("{kind};\n")].into_iter().chain(fields)))
                    .trim_start()
                    .to_owned()
            }
        }
    }

    /// What TypeScript cannot say of a type.
    fn notes(&self, ty: &Type) -> Vec<String> {
        let ty = if let TypeKind::Nullable(inner) = &ty.kind { inner } else { ty };
        let mut attributes = ty.constraints.spell();
        attributes.extend(ty.constraints.secret.then(|| "@secret".to_owned()));
        (!attributes.is_empty()).then(|| docs::code(&attributes.join(" "))).into_iter().collect()
    }

    pub(super) fn spell(&self, ty: &Type, place: Place) -> String {
        let readonly = if place.form == Form::Sent { "readonly " } else { "" };
        match &ty.kind {
            TypeKind::Bool => "boolean".to_owned(),
            TypeKind::Int(int) if int.is_wide() && !ty.constraints.number => "bigint".to_owned(),
            TypeKind::Int(_) | TypeKind::Float(_) => "number".to_owned(),
            TypeKind::String => "string".to_owned(),
            TypeKind::Bytes => self.global("Uint8Array"),
            TypeKind::Json => "seamwire.Json".to_owned(),
            TypeKind::Empty => "void".to_owned(),
            TypeKind::Literal(value) => text::json(value),
            TypeKind::Array(item, len) if *len <= TUPLE_ITEMS && item.inner().is_none() => {
                format!("{readonly}[{}]", vec![self.spell(item, place); *len].join(", "))
            }
            TypeKind::List(item) | TypeKind::Array(item, _) => match self.spell(item, place) {
                item if item.ends_with("| null") || item.starts_with("readonly ") => {
                    format!("{readonly}({item})[]")
                }
                item => format!("{readonly}{item}[]"),
            },
            TypeKind::Map(item) => {
                let map = self.global(if place.form == Form::Sent { "ReadonlyMap" } else { "Map" });
                format!("{map}<string, {}>", self.spell(item, place))
            }
            TypeKind::Nullable(inner) => format!("{} | null", self.spell(inner, place)),
            TypeKind::Named(id) => self.reference(*id, place),
        }
    }

    pub(super) fn reference(&self, id: TypeId, place: Place) -> String {
        let module = match self.home(&self.schema[id].decl) {
            home if place.home == Some(home) => "",
            Home::Own => "types.",
            Home::BuiltIn => "session.",
        };
        let input =
            if place.form == Form::Sent && self.with_input.contains(&id) { "input." } else { "" };
        format!("{module}{input}{}", self.type_name(id))
    }

    /// One of JavaScript's own types, even if the schema has taken its name.
    fn global(&self, name: &str) -> String {
        if self.taken.contains(name) { format!("globalThis.{name}") } else { name.to_owned() }
    }
}

fn alternatives(choice: &Choice, spell: impl Fn(&Variant) -> String) -> String {
    let known = choice.variants.iter().map(|variant| {
        let rules = match &variant.payload {
            Payload::Fields(record) => rule_notes(record, typescript::variant_field),
            Payload::None | Payload::Type(_) => Vec::new(),
        };
        format!("{}| {}", comment(&variant.decl, &rules), spell(variant))
    });
    let all: Vec<_> =
        known.chain(choice.open.then(|| "| seamwire.Unrecognized".to_owned())).collect();
    indent(&all.join("\n"))
}

pub(super) fn rule_notes(record: &Record, name: fn(&str) -> String) -> Vec<String> {
    record
        .rules
        .iter()
        .map(|rule| format!("It has {}.", rule.spell(&|field| docs::code(&name(field)))))
        .collect()
}
