//! Names that differ in the schema and would not on the wire or in generated code.

use std::collections::HashMap;

use super::Checker;
use crate::diagnostic::{Diagnostic, Report};
use crate::model::{Conversation, Decl, Protocol, Role, Schema, Shape, Side, WireKind};
use crate::names;
use crate::source::Span;

impl Checker<'_> {
    pub(super) fn collisions(&mut self) {
        let (schema, report) = (&self.schema, &mut self.report);
        wire_names(schema, report);
        let mut modules = Claims::generated();
        for layer in schema.layers().filter(|&layer| !schema[layer].built_in) {
            let decl = &schema[layer].decl;
            modules.claim(names::snake(&decl.name), decl.span, report);
        }
        // Outside Rust, a protocol and its extensions are one package with one client.
        for built_in in [true, false] {
            let is_here = |decl: &&Decl| schema[decl.layer].built_in == built_in;
            type_names(schema, is_here, report);
            let sent = schema
                .notifications
                .iter()
                .filter(|each| each.sender == Side::Client)
                .map(|each| &each.decl);
            let calls = schema.methods.iter().map(|method| &method.decl).chain(sent);
            let layers = schema.layers().filter(|_| !built_in);
            let taken_over =
                layers.flat_map(|layer| schema.taken_over(layer)).map(|method| &method.decl);
            identifiers(taken_over.chain(calls.filter(is_here)), report);
            identifiers(schema.exports.iter().map(|export| &export.decl).filter(is_here), report);
        }
        for def in &schema.types {
            if let Shape::Enum(choice) | Shape::Union(choice) = &def.shape {
                members(choice.variants.iter().map(|variant| &variant.decl), report);
            }
            for record in def.shape.records() {
                members(record.fields.iter().map(|field| &field.decl), report);
            }
        }
        for method in &schema.methods {
            identifiers(method.throws.iter().map(|&id| &schema[id].decl), report);
        }
    }
}

/// The names taken so far in one scope.
struct Claims {
    taken: HashMap<String, Span>,
    on_the_wire: bool,
}

impl Claims {
    fn generated() -> Self {
        Self { taken: HashMap::new(), on_the_wire: false }
    }

    /// False if the name was taken.
    fn claim(&mut self, name: String, span: Span, report: &mut Report) -> bool {
        let Some(&other) = self.taken.get(&name) else {
            self.taken.insert(name, span);
            return true;
        };
        let (place, help) = match self.on_the_wire {
            true => ("on the wire", "change the `@name` of one of them"),
            false => (
                "in generated code",
                "rename one of them; `@name(\"…\")` keeps its name on the wire",
            ),
        };
        let error = Diagnostic::new(
            span.max(other),
            format!("two things would be called `{name}` {place}"),
        );
        report.push(
            error
                .label("and so does this")
                .also(span.min(other), "this gives that name")
                .help(help),
        );
        false
    }
}

fn distinct_on_the_wire<'a>(decls: impl Iterator<Item = &'a Decl>, report: &mut Report) {
    let mut claims = Claims { taken: HashMap::new(), on_the_wire: true };
    for decl in decls {
        claims.claim(decl.wire_name.clone(), decl.span, report);
    }
}

fn wire_names(schema: &Schema, report: &mut Report) {
    let events = || schema.events.iter().map(|event| &event.decl);
    let calls = schema
        .methods
        .iter()
        .map(|each| &each.decl)
        .chain(schema.notifications.iter().map(|each| &each.decl));
    if schema.wire.kind == WireKind::JsonRpc {
        distinct_on_the_wire(calls.chain(events()), report);
    } else {
        distinct_on_the_wire(calls, report);
        distinct_on_the_wire(events(), report);
    }
    distinct_on_the_wire(schema.grants.iter(), report);
    distinct_on_the_wire(schema.errors.iter().map(|error| &error.decl), report);
    distinct_on_the_wire(schema.exports.iter().map(|export| &export.decl), report);
    distinct_on_the_wire(schema.effective_limits().map(|limit| &limit.decl), report);
    let declared =
        schema.types.iter().filter(|def| def.role == Role::Declared).map(|def| &def.decl);
    distinct_on_the_wire(declared.filter(|decl| !schema[decl.layer].built_in), report);
    let mut codes = HashMap::new();
    for (code, error) in schema.errors.iter().filter_map(|error| Some((error.code?, error))) {
        if let Some(first) = codes.insert(code, error.decl.span) {
            let again =
                Diagnostic::new(error.decl.span, format!("two errors have the code {code}"));
            report.push(again.also(first, "first used here").help("give each a code of its own"));
        }
    }
}

fn type_names(schema: &Schema, is_here: impl Fn(&&Decl) -> bool, report: &mut Report) {
    let plumbing = schema.protocols.iter().flat_map(|Protocol { decl, .. }| {
        [names::handler, names::service, names::client].map(|name| (name(&decl.name), decl))
    });
    let types = schema.types.iter().map(|def| (names::camel(&def.decl.name), &def.decl));
    let throwing = schema.methods.iter().filter(|method| !method.throws.is_empty());
    let errors = throwing.map(|method| (names::errors_of(&method.decl.name), &method.decl));
    let asked_back = schema.methods.iter().filter(|method| method.sender == Side::Server);
    let requests = asked_back.map(|method| (names::request(&method.decl.name), &method.decl));
    let conversations =
        schema.conversations.iter().flat_map(|Conversation { decl, stages, .. }| {
            let sending = stages.iter().filter(|stage| !stage.next.is_empty());
            let stages = sending.map(|stage| names::stage(&decl.name, &stage.way));
            stages.chain([names::replies(&decl.name)]).map(move |name| (name, decl))
        });
    let mut claims = Claims::generated();
    for (name, decl) in plumbing.chain(types).chain(errors).chain(requests).chain(conversations) {
        if is_here(&decl) {
            claims.claim(name, decl.span, report);
        }
    }
}

/// Each target language spells a member in one of two ways, so both must be distinct.
fn identifiers<'a>(decls: impl Iterator<Item = &'a Decl>, report: &mut Report) {
    let (mut snakes, mut camels) = (Claims::generated(), Claims::generated());
    for decl in decls {
        if snakes.claim(names::snake(&decl.name), decl.span, report) {
            camels.claim(names::camel(&decl.name), decl.span, report);
        }
    }
}

fn members<'a>(decls: impl Iterator<Item = &'a Decl> + Clone, report: &mut Report) {
    distinct_on_the_wire(decls.clone(), report);
    identifiers(decls, report);
}
