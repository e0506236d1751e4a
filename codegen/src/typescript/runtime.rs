//! The source files that a package gets as they are.

use seamwire_schema::model::WireKind;

use crate::{Files, NOTICE};

type Sources = &'static [(&'static str, &'static str)];

macro_rules! sources {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("runtime/", $name, ".ts")))),*]
    };
}

const ALWAYS: Sources = sources![
    "dial",
    "errors",
    "feed",
    "pipe",
    "waiting",
    "values/building",
    "values/check",
    "values/constraints",
    "values/invalid",
    "values/read-json",
    "values/shapes"
];
const JSON: Sources = sources!["broadcast", "json", "values/write-json"];
const SESSION: Sources = sources![
    "session/api",
    "session/connection",
    "session/contract",
    "session/exports",
    "session/link",
    "session/operation",
    "session/request",
    "session/requests",
    "session/session",
    "session/watch"
];
const JSONRPC: Sources = sources![
    "jsonrpc/answering",
    "jsonrpc/api",
    "jsonrpc/connection",
    "jsonrpc/contract",
    "jsonrpc/framing",
    "jsonrpc/peer",
    "jsonrpc/replica"
];
const MESSAGES: Sources = sources![
    "messages/api",
    "messages/conversations",
    "messages/frames",
    "messages/read-postcard",
    "messages/write-postcard"
];

pub(super) fn add(files: &mut Files, wire: WireKind) {
    let sets: &[Sources] = match wire {
        WireKind::Session => &[ALWAYS, JSON, SESSION],
        WireKind::JsonRpc => &[ALWAYS, JSON, JSONRPC],
        WireKind::Messages => &[ALWAYS, MESSAGES],
    };
    for (name, source) in sets.concat() {
        files.embed(format!("src/runtime/{name}.ts"), &format!("// {NOTICE}\n\n{source}"));
    }
}
