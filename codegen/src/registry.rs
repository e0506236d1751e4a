//! What a registry holds. The Rust back end writes it as a constant, and `seamwire mock` builds it at run time.

#![allow(missing_docs)]

use seamwire_schema::Schema;
use seamwire_schema::model::{Decl, GrantId, Layer, Method, Side, WireKind};

/// Named as the runtime's are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Method,
    Operation,
    ClientNotification,
    ServerNotification,
    ServerMethod,
    Event,
    Export,
    Conversation,
    Grant,
    Error,
    Limit,
}

#[derive(Debug)]
pub struct Entry<'a> {
    pub kind: Kind,
    pub decl: &'a Decl,
    pub grants: Vec<&'a str>,
    pub errors: Vec<&'a str>,
    pub number: Option<i64>,
    pub concurrent: bool,
    pub reported: bool,
}

/// Methods come first and then client notifications, which is how a service numbers them.
pub fn entries<'a>(schema: &'a Schema, layer: Layer) -> Vec<Entry<'a>> {
    let entry = |kind, decl, grants: &[GrantId]| Entry {
        kind,
        decl,
        grants: grants.iter().map(|&id| schema[id].wire_name.as_str()).collect(),
        errors: Vec::new(),
        number: None,
        concurrent: false,
        reported: false,
    };
    let method = |method: &'a Method| {
        let kind = match method.sender {
            Side::Server => Kind::ServerMethod,
            Side::Client if method.is_operation => Kind::Operation,
            Side::Client => Kind::Method,
        };
        let errors = method.throws.iter().map(|&id| schema[id].decl.wire_name.as_str()).collect();
        Entry { errors, concurrent: method.concurrent, ..entry(kind, &method.decl, &method.grants) }
    };
    let methods =
        |sender| schema.methods.iter().filter(move |each| each.sender == sender).map(method);
    let notifications = |sender, kind| {
        let sent = schema.notifications.iter().filter(move |each| each.sender == sender);
        sent.map(move |each| entry(kind, &each.decl, &each.grants))
    };
    let errors = (schema.errors.iter()).map(|each| Entry {
        number: each.code.map(i64::from),
        ..entry(Kind::Error, &each.decl, &[])
    });
    let limits = schema.limits.iter().map(|each| Entry {
        number: Some(each.value as i64),
        reported: each.reported,
        ..entry(Kind::Limit, &each.decl, &[])
    });
    methods(Side::Client)
        .chain(notifications(Side::Client, Kind::ClientNotification))
        .chain(notifications(Side::Server, Kind::ServerNotification))
        .chain(methods(Side::Server))
        .chain(schema.events.iter().map(|each| entry(Kind::Event, &each.decl, &each.grants)))
        .chain(schema.exports.iter().map(|each| entry(Kind::Export, &each.decl, &each.grants)))
        .chain(schema.conversations.iter().map(|each| entry(Kind::Conversation, &each.decl, &[])))
        .chain(schema.grants.iter().map(|each| entry(Kind::Grant, each, &[])))
        .chain(errors)
        .chain(limits)
        .filter(|entry| entry.decl.layer == layer)
        .collect()
}

/// The wire's options, with the variable and the socket even where they are the defaults.
pub fn options(schema: &Schema) -> Vec<(&str, String)> {
    let given = schema.wire.options().filter(|(name, _)| !matches!(*name, "variable" | "socket"));
    let given = given.map(|(name, value)| (name, value.to_owned()));
    given.chain([("variable", schema.variable()), ("socket", schema.socket())]).collect()
}

/// What `rpc.discover` answers, or nothing if the protocol lacks that.
pub fn openrpc(schema: &Schema) -> String {
    let is_plain =
        schema.wire.kind() == WireKind::JsonRpc && schema.wire.option("opens_with").is_none();
    if is_plain { crate::openrpc::document(schema).to_string() } else { String::new() }
}
