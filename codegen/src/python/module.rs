//! One module that is being written, and the imports that it has come to need.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use seamwire_schema::Schema;
use seamwire_schema::model::{Decl, TypeId};
use seamwire_schema::names::python;

use super::layout::{self, Block, Code};
use super::text::string;
use super::usage::Usage;
use crate::NOTICE;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Types,
    BuiltIns,
    Wire,
    Other,
    /// In a user's own program.
    Outside,
}

/// What a module can import, in the order that `ruff check` wants.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Import {
    Builtins,
    Dataclasses,
    Enum,
    Os,
    Typing,
    Types,
    Wire,
    Seamwire,
    BuiltInTypes,
    Blocking,
    Calls,
    Codec,
    Deprecation,
    Errors,
    Handles,
    Values,
    Protocol,
}

pub(super) struct Module<'a> {
    pub(super) schema: &'a Schema,
    pub(super) usage: &'a Usage<'a>,
    pub(super) place: Place,
    imports: RefCell<BTreeSet<Import>>,
    /// The members of the class that is being written. One such as `bytes` hides Python's own.
    members: RefCell<BTreeSet<String>>,
}

impl<'a> Module<'a> {
    pub(super) fn new(schema: &'a Schema, usage: &'a Usage<'a>, place: Place) -> Self {
        Self { schema, usage, place, imports: RefCell::default(), members: RefCell::default() }
    }

    /// The package that it comes from, its name there, and its name here.
    fn source(&self, import: Import) -> (String, &'static str, &'static str) {
        let protocol = format!(".seamwire._{}", self.schema.wire.kind().name());
        let (from, name, alias) = match import {
            Import::Builtins => ("", "builtins", "_builtins"),
            Import::Dataclasses => ("", "dataclasses", "_dataclasses"),
            Import::Enum => ("", "enum", "_enum"),
            Import::Os => ("", "os", "_os"),
            Import::Typing => ("", "typing", "_typing"),
            Import::Types => (".", "_types", "_types"),
            Import::Wire => (".", "_wire", "_wire"),
            Import::Seamwire => (".", "seamwire", "_seamwire"),
            Import::BuiltInTypes => (".", "session", "_session"),
            Import::Blocking => (".seamwire", "_blocking", "_blocking"),
            Import::Calls => (".seamwire", "_calls", "_calls"),
            Import::Codec => (".seamwire", "_codec", "_codec"),
            Import::Deprecation => (".seamwire", "_deprecation", "_deprecation"),
            Import::Errors => (".seamwire", "_errors", "_errors"),
            Import::Handles => (".seamwire", "_handles", "_handles"),
            Import::Values => (".seamwire", "_values", "_values"),
            Import::Protocol => (protocol.as_str(), "protocol", "_protocol"),
        };
        (from.to_owned(), name, alias)
    }

    /// `name`, as a member of a module that is now imported.
    pub(super) fn path(&self, import: Import, name: &str) -> String {
        if self.place == Place::Outside {
            let package = python::package(&self.schema[self.schema.own_layer()].decl.name);
            let module = if import == Import::Types {
                String::new()
            } else {
                format!("{}.", self.source(import).1)
            };
            return format!("{package}.{module}{name}");
        }
        self.imports.borrow_mut().insert(import);
        format!("{}.{name}", self.source(import).2)
    }

    pub(super) fn call(
        &self,
        import: Import,
        name: &str,
        arguments: impl IntoIterator<Item = Code>,
    ) -> Code {
        Code::call(&self.path(import, name), arguments)
    }

    pub(super) fn builtin(&self, name: &str) -> String {
        let is_hidden = self.members.borrow().contains(name);
        if is_hidden { self.path(Import::Builtins, name) } else { name.to_owned() }
    }

    /// Writes the body of a class that has these members.
    pub(super) fn inside_class(
        &self,
        members: impl Iterator<Item = String>,
        write: impl FnOnce(&mut Block),
    ) -> Block {
        let mut body = Block::default();
        self.members.replace(members.collect());
        write(&mut body);
        self.members.take();
        body
    }

    pub(super) fn is_built_in(&self, decl: &Decl) -> bool {
        self.schema[decl.layer].built_in
    }

    pub(super) fn is_here(&self, id: TypeId) -> bool {
        let is_built_in = self.is_built_in(&self.schema[id].decl);
        self.place == if is_built_in { Place::BuiltIns } else { Place::Types }
    }

    /// `name`, which is declared in the same module as the type `id`.
    fn beside(&self, id: TypeId, name: String) -> String {
        match (self.is_here(id), self.is_built_in(&self.schema[id].decl)) {
            (true, _) => name,
            (false, true) => self.path(Import::BuiltInTypes, &name),
            (false, false) => self.path(Import::Types, &name),
        }
    }

    pub(super) fn class(&self, id: TypeId) -> String {
        self.beside(id, python::class(&self.schema[id].decl.name))
    }

    pub(super) fn variant_class(&self, union: TypeId, variant: &str) -> String {
        self.beside(union, python::variant(&self.schema[union].decl.name, variant))
    }

    pub(super) fn mark_deprecated(&self, block: &mut Block, depth: usize, decl: &Decl) {
        if let Some(advice) = &decl.deprecated {
            let mark = self.call(Import::Deprecation, "deprecated", [string(advice).into()]);
            block.statement(depth, mark.after("@"));
        }
    }

    /// The module's text.
    pub(super) fn finish(&self, docs: &str, mut body: Vec<Block>) -> String {
        let mut imports = self.imports.take();
        // The two modules of types import each other. Only the other needs more than annotations at once.
        if self.place == Place::BuiltIns && imports.remove(&Import::Types) {
            body.push(Block::of("from . import _types"));
        }
        let (mut standard, mut relative) = (Block::default(), BTreeMap::<_, Vec<_>>::new());
        for (from, name, alias) in imports.into_iter().map(|import| self.source(import)) {
            match (from.is_empty(), name == alias) {
                (true, _) => standard.statement(0, format!("import {name} as {alias}")),
                (false, true) => relative.entry((from, None)).or_default().push(name.to_owned()),
                (false, false) => relative
                    .entry((from, Some(name)))
                    .or_default()
                    .push(format!("{name} as {alias}")),
            }
        }
        let mut own = Block::default();
        for ((from, _), names) in relative {
            own.statement(0, format!("from {from} import {}", names.join(", ")));
        }
        let has_annotations = body.iter().any(|block| !block.is_empty());
        let future = has_annotations.then(|| Block::of("from __future__ import annotations"));
        layout::join(
            [heading(docs), future.unwrap_or_default(), standard, own].into_iter().chain(body),
        )
    }
}

pub(super) fn heading(docs: &str) -> Block {
    Block::of(format!("# {NOTICE}")).documented(docs)
}
