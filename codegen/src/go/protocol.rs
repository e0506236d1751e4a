//! What the runtime is told of the protocol: its options, its limits and its declarations.

use std::collections::BTreeSet;

use seamwire_schema::model::{Decl, Export, ExportKind, Type, TypeId, TypeKind, WireKind};

use super::conversations;
use super::descriptions::describe;
use super::source::{Source, function, quote};

pub(super) fn write(source: &mut Source<'_>) {
    source.add(format!("var protocol = new({}.Protocol)", source.import(source.module.engine())));
    let lines = match source.schema.wire.kind() {
        WireKind::Session => [session(source), declarations(source)].concat(),
        WireKind::JsonRpc => [json_rpc(source), declarations(source)].concat(),
        WireKind::Messages => conversations::declare(source),
    };
    source.add(function("", "init()", &format!("protocol.{}", lines.join("\nprotocol."))));
}

/// The value of a limit that the wire itself has, kept within what the runtime can count.
pub(super) fn limit(source: &Source<'_>, name: &str, default: u64) -> u64 {
    let declared = source.schema.effective_limits().find(|limit| limit.decl.wire_name == name);
    declared.map_or(default, |limit| limit.value).min(u32::MAX.into())
}

/// The type of all of an export.
pub(super) fn whole_value(export: &Export) -> Type {
    match export.kind {
        ExportKind::Collection => TypeKind::List(Box::new(export.ty.clone())).into(),
        ExportKind::Value | ExportKind::Derived => export.ty.clone(),
    }
}

/// The built-in `Welcome`, which only the session wire has.
pub(super) fn welcome(source: &Source<'_>) -> Option<TypeId> {
    let is_welcome = |decl: &Decl| source.module.is_built_in(decl) && decl.name == "Welcome";
    source.schema.type_defs().find(|(_, def)| is_welcome(&def.decl)).map(|(id, _)| id)
}

fn data(source: &Source<'_>, id: TypeId) -> String {
    let (wire, name) = (source.import("wire"), quote(&source.schema.type_name(id)));
    format!("{wire}.DataOf[{}]({name})", source.name(id))
}

fn session(source: &Source<'_>) -> Vec<String> {
    let (schema, base) = (source.schema, source.schema.base_layer());
    let urgent =
        schema.methods.iter().filter(|it| it.concurrent && source.module.is_built_in(&it.decl));
    let urgent: Vec<_> = urgent.map(|method| quote(&method.decl.wire_name)).collect();
    let mut lines = vec![
        format!("Version = {}", schema[base].version),
        format!("ContractDigest = {}", quote(&schema.contract_digest(base))),
        format!("Urgent = []string{{{}}}", urgent.join(", ")),
    ];
    lines.extend(welcome(source).map(|id| format!("Welcome = {}", data(source, id))));
    lines
}

fn json_rpc(source: &Source<'_>) -> Vec<String> {
    let wire = &source.schema.wire;
    let framing = match wire.option("framing") {
        Some("length_prefix") => "LengthPrefix",
        Some("content_length") => "ContentLength",
        _ => "Lines",
    };
    let mut lines = vec![
        format!("Framing = rpcwire.{framing}"),
        format!("DataIsRetryable = {}", wire.option("error_data") == Some("retryable")),
        format!("FrameBytes = {}", limit(source, "frame_bytes", 4 << 20)),
        format!("JSONDepth = {}", limit(source, "json_depth", 64)),
        format!("RequestsInFlight = {}", limit(source, "requests_in_flight", 64).min(1 << 28)),
    ];
    let codes = source.schema.errors.iter().filter_map(|error| {
        Some(format!("Code({}, {})", quote(&error.decl.wire_name), error.code?))
    });
    lines.extend(codes);
    lines
}

fn declarations(source: &Source<'_>) -> Vec<String> {
    let (schema, mut lines) = (source.schema, Vec::new());
    let mut declare = |kind: &str, decl: &Decl, arguments: Vec<String>| {
        lines.push(format!("{kind}({}, {})", quote(&decl.wire_name), arguments.join(", ")));
    };
    for method in &schema.methods {
        let mut arguments = vec![describe(source, &method.params)];
        if method.is_operation {
            let item = method.yields.as_ref().map(|item| describe(source, item));
            arguments.push(item.unwrap_or_else(|| "nil".to_owned()));
        }
        arguments.push(describe(source, &method.result));
        arguments.extend(method.throws.iter().map(|&id| quote(&schema[id].decl.wire_name)));
        declare(if method.is_operation { "Operation" } else { "Method" }, &method.decl, arguments);
    }
    let thrown: BTreeSet<_> = schema.methods.iter().flat_map(|method| &method.throws).collect();
    for error in thrown.into_iter().map(|&id| &schema[id]) {
        declare("Failure", &error.decl, vec![data(source, error.fields)]);
    }
    for each in schema.notifications.iter().filter(|it| !source.module.is_built_in(&it.decl)) {
        declare("Message", &each.decl, vec![data(source, each.params)]);
    }
    let kind = if schema.wire.kind() == WireKind::Session { "Event" } else { "Message" };
    for event in &schema.events {
        declare(kind, &event.decl, vec![data(source, event.payload)]);
    }
    for export in &schema.exports {
        declare("Export", &export.decl, vec![describe(source, &whole_value(export))]);
    }
    lines
}
