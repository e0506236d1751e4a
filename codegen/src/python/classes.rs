//! The modules of types: enums, dataclasses and exceptions.

use seamwire_schema::model::{
    Choice, Decl, Field, Payload, Record, Role, Shape, Type, TypeId, Variant,
};
use seamwire_schema::names::python;

use super::annotations::{attribute, stored};
use super::layout::{Block, Code};
use super::module::{Import, Module, Place};
use super::text::{docs_of, paragraphs, string};
use super::usage::named;
use super::values::Fallback;

impl Module<'_> {
    /// The types that this module declares.
    pub(super) fn declared(&self) -> impl Iterator<Item = TypeId> {
        self.usage.types.difference(&self.usage.keywords).copied().filter(|&id| self.is_here(id))
    }

    pub(super) fn types(self) -> String {
        // Enums come first, since their members are the defaults of fields.
        let (mut enums, mut classes) = (Vec::new(), Vec::new());
        for id in self.declared() {
            match &self.schema[id].shape {
                Shape::Enum(choice) => enums.push(self.enumeration(id, choice)),
                Shape::Struct(record) => classes.push(self.structure(id, record)),
                Shape::Union(choice) => classes.extend(self.union(id, choice)),
                Shape::Alias(_) => {}
            }
        }
        let body = [enums, classes, self.aliases(), self.replies()].into_iter().flatten().collect();
        let docs = match self.place {
            Place::BuiltIns => "The types, events and errors that `wire session` brings.",
            _ => "The schema's types, events and errors.",
        };
        self.finish(docs, body)
    }

    fn enumeration(&self, id: TypeId, choice: &Choice) -> Block {
        let (decl, mut members) = (&self.schema[id].decl, Block::default());
        for Variant { decl, number, .. } in &choice.variants {
            let value = number.map_or_else(|| string(&decl.wire_name), |number| number.to_string());
            members.statement(1, format!("{} = {value}", python::constant(&decl.name)));
            members.docstring(1, &docs_of(decl));
        }
        let is_numeric = choice.variants.iter().any(|variant| variant.number.is_some());
        let base = self.path(Import::Enum, if is_numeric { "IntEnum" } else { "StrEnum" });
        let mut block = Block::default();
        self.mark_deprecated(&mut block, 0, decl);
        block.class(&self.class(id), Some(base), &docs_of(decl), members);
        block
    }

    fn structure(&self, id: TypeId, record: &Record) -> Block {
        let (def, name) = (&self.schema[id], self.class(id));
        let base = match def.role {
            Role::Error => return self.exception(id, record),
            Role::Event => Some(self.path(Import::Seamwire, "Event")),
            Role::Notification => Some(self.path(Import::Seamwire, "Notification")),
            _ => None,
        };
        let mut decl = def.decl.clone();
        decl.docs = self.part_of_call(id).unwrap_or(decl.docs);
        self.dataclass(&name, &decl, base, record)
    }

    /// A struct that is written inside a method has that method's docs, which are not about it.
    fn part_of_call(&self, id: TypeId) -> Option<String> {
        let part = match self.schema[id].role {
            Role::Params => "The parameters",
            Role::Result => "The result",
            Role::Item => "An item",
            _ => return None,
        };
        let method = self.usage.methods.iter().find(|method| {
            [&method.params, &method.result]
                .into_iter()
                .chain(&method.yields)
                .any(|ty| named(ty) == Some(id))
        })?;
        Some(format!("{part} of `{}`.", method.decl.wire_name))
    }

    fn dataclass(&self, name: &str, decl: &Decl, base: Option<String>, record: &Record) -> Block {
        let mut block = self.decorators(decl, "frozen=True, slots=True, kw_only=True");
        let docs = paragraphs([docs_of(decl), rules(record, Role::Declared)]);
        block.class(name, base, &docs, self.attributes(record, Role::Declared, None));
        block
    }

    fn exception(&self, id: TypeId, record: &Record) -> Block {
        let error = self.schema.errors.iter().find(|error| error.fields == id);
        let decl = error.map_or(&self.schema[id].decl, |error| &error.decl);
        let base = match self.is_built_in(decl) {
            true => self.path(Import::Errors, "KnownError"),
            false => self.path(Import::Seamwire, "DeclaredError"),
        };
        let code = format!("code = {}", string(&decl.wire_name));
        let mut block = self.decorators(decl, "kw_only=True, eq=False");
        block.class(
            &self.class(id),
            Some(base),
            &docs_of(decl),
            self.attributes(record, Role::Error, Some(code)),
        );
        block
    }

    fn union(&self, id: TypeId, choice: &Choice) -> Vec<Block> {
        let (mut blocks, mut members) = (Vec::new(), Vec::new());
        for Variant { decl, payload, .. } in &choice.variants {
            let name = self.variant_class(id, &decl.name);
            blocks.push(match payload {
                Payload::Type(ty) if !ty.is_constant() => self.carrier(&name, decl, ty),
                Payload::Fields(record) => self.dataclass(&name, decl, None, record),
                _ => self.dataclass(&name, decl, None, &Record::default()),
            });
            members.push(name);
        }
        members.extend(choice.open.then(|| self.path(Import::Seamwire, "Unrecognized")));
        let alias = Block::union(&self.alias_target(&self.class(id)), &members);
        blocks.push(alias.documented(&docs_of(&self.schema[id].decl)));
        blocks
    }

    /// The class of `name(T)`, whose one field may be given and matched by position.
    fn carrier(&self, name: &str, decl: &Decl, ty: &Type) -> Block {
        let mut body = Block::default();
        body.statement(1, self.declaration(format!("value: {}", self.annotation(ty)), ty, None));
        let mut block = self.decorators(decl, "frozen=True, slots=True");
        block.class(name, None, &docs_of(decl), body);
        block
    }

    fn decorators(&self, decl: &Decl, options: &str) -> Block {
        let mut block = Block::default();
        self.mark_deprecated(&mut block, 0, decl);
        block
            .statement(0, self.call(Import::Dataclasses, "dataclass", [options.into()]).after("@"));
        block
    }

    fn attributes(&self, record: &Record, role: Role, first: Option<String>) -> Block {
        self.inside_class(stored(record).map(|field| attribute(field, role)), |body| {
            first.into_iter().for_each(|statement| body.statement(1, statement));
            for field @ Field { decl, ty, .. } in stored(record) {
                let target =
                    format!("{}: {}", attribute(field, role), self.field_annotation(field));
                body.statement(1, self.declaration(target, ty, self.fallback(field)));
                body.docstring(1, &docs_of(decl));
            }
        })
    }

    fn declaration(&self, target: String, ty: &Type, fallback: Option<Fallback>) -> Code {
        let hidden = self.holds_secret(ty).then(|| Code::from("repr=False"));
        let default = match fallback {
            None if hidden.is_none() => return target.into(),
            Some(Fallback::Shared(value)) if hidden.is_none() => {
                return value.after(&format!("{target} = "));
            }
            None => None,
            Some(Fallback::Shared(value)) => Some(Code::keyword("default", value)),
            Some(Fallback::Fresh(value)) => {
                Some(Code::keyword("default_factory", self.factory(value)))
            }
        };
        self.call(Import::Dataclasses, "field", default.into_iter().chain(hidden))
            .after(&format!("{target} = "))
    }

    fn factory(&self, value: Code) -> Code {
        match value.to_string().as_str() {
            "[]" => self.builtin("list").into(),
            "{}" => self.builtin("dict").into(),
            _ => value.after("lambda: "),
        }
    }
}

/// The record's rules, as sentences for its docs.
pub(super) fn rules(record: &Record, role: Role) -> String {
    let name = |name: &str| {
        record.field(name).map(|field| format!("`{}`", attribute(field, role))).unwrap_or_default()
    };
    let sentences: Vec<_> =
        record.rules.iter().map(|rule| format!("It has {}.", rule.spell(&name))).collect();
    sentences.join("\n")
}
