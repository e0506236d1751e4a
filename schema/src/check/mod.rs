//! From syntax to the model.
//!
//! The passes run in the order of [`check`]. A part that fails is reported and left out, and the type
//! that held it is marked as damaged, so that later passes neither stop nor report it again.

mod additions;
mod attributes;
mod collisions;
mod constraints;
mod conversations;
mod depth;
mod entries;
mod graph;
mod protocol;
mod records;
mod scope;
mod types;
mod values;
mod variants;

use std::collections::{HashMap, HashSet};

use self::scope::Scope;
use crate::diagnostic::{Diagnostic, Diagnostics, Report};
use crate::load::Loaded;
use crate::model::{Layer, Schema, Type, TypeId, ValueId};
use crate::source::Span;
use crate::syntax::ast;

pub(crate) fn check(mut loaded: Loaded) -> Result<Schema, Diagnostics> {
    let report = std::mem::take(&mut loaded.report);
    let mut checker = Checker { report, complete: !loaded.incomplete, ..Checker::default() };
    if !checker.report.is_full() && !loaded.layers.is_empty() {
        let declarations = checker.protocols(&loaded);
        let declarations = checker.declare(declarations);
        checker.define_types();
        checker.entries(&declarations);
        checker.wire_references();
        checker.type_graph();
        checker.deferred_checks();
        checker.stamp_additions();
        checker.evaluate_values();
        checker.collisions();
    }
    let Checker { mut schema, report, .. } = checker;
    if !report.is_empty() {
        return Err(report.against(loaded.files));
    }
    schema.paths = loaded.files.into_iter().filter_map(|file| file.path).collect();
    Ok(schema)
}

type Declarations<'a> = Vec<(Layer, &'a ast::Declaration)>;

#[derive(Default)]
struct Checker<'a> {
    schema: Schema,
    report: Report,
    /// False if a file or the wire is missing, which would explain any unknown name.
    complete: bool,
    /// The layer whose text is being checked.
    layer: Layer,
    scope: Scope,
    /// The declarations behind the declared types.
    written: HashMap<TypeId, &'a ast::Declaration>,
    defined: HashSet<TypeId>,
    /// The structs whose spreads are being expanded, outermost first.
    defining: Vec<TypeId>,
    damaged: HashSet<TypeId>,
    /// What `extend` adds to each built-in struct.
    additions: HashMap<TypeId, Vec<&'a ast::Fields>>,
    fields_seen: usize,
    wire_options: &'a [(ast::Name, ast::Value)],
    /// The messages that conversations name as replies.
    replies: Vec<ast::Name>,
    deferred: Vec<Deferred>,
    /// Defaults and examples, which wait until every type is known.
    pending_values: Vec<(ValueId, Type, &'a ast::Value)>,
    /// The values among those that hold a struct, and so may leave fields to other defaults.
    compound_values: HashSet<ValueId>,
}

/// A check that needs every type to be known.
enum Deferred {
    Nullable(Type, Span),
    Unique(Type, Span),
    TaggedPayloads(TypeId),
}

impl Checker<'_> {
    fn error(&mut self, error: Diagnostic) {
        self.report.push(error);
    }

    /// Reports the error, for a function that gives up with `None`.
    fn refuse<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.error(error);
        None
    }

    fn in_built_ins(&self) -> bool {
        self.schema[self.layer].built_in
    }

    fn deferred_checks(&mut self) {
        for check in std::mem::take(&mut self.deferred) {
            match check {
                Deferred::Nullable(inner, span) => self.check_nullable(&inner, span),
                Deferred::Unique(list, span) => self.check_unique(&list, span),
                Deferred::TaggedPayloads(union) => self.check_tagged_payloads(union),
            }
        }
    }
}
