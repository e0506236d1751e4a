//! The part of a package that does not depend on its schema.

use seamwire_schema::model::WireKind;

use crate::{Files, NOTICE};

/// Each file's path below `runtime/seamwire/`, and its text.
type Sources = &'static [(&'static str, &'static str)];

macro_rules! sources {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("runtime/seamwire/", $path)))),*]
    };
}

const EVERY_WIRE: Sources = sources![
    "_blocking.py",
    "_codec/__init__.py",
    "_codec/base.py",
    "_codec/choices.py",
    "_codec/constraints.py",
    "_codec/containers.py",
    "_codec/records.py",
    "_codec/scalars.py",
    "_codec/text.py",
    "_common.py",
    "_deprecation.py",
    "_errors.py",
    "_handles.py",
    "_portal.py",
    "_tasks.py",
    "_transport.py",
    "_values.py"
];
const JSON_WIRES: Sources = sources!["_calls.py", "_inbox.py"];
const SESSION: Sources = sources![
    "_session/__init__.py",
    "_session/blocking.py",
    "_session/connection.py",
    "_session/driver.py",
    "_session/envelope.py",
    "_session/exports.py",
    "_session/machine.py",
    "_session/protocol.py",
    "_session/requests.py",
    "_session/streams.py",
    "_session/token.py",
    "_session/watches.py"
];
const JSONRPC: Sources = sources![
    "_jsonrpc/__init__.py",
    "_jsonrpc/answering.py",
    "_jsonrpc/blocking.py",
    "_jsonrpc/connection.py",
    "_jsonrpc/envelope.py",
    "_jsonrpc/framing.py",
    "_jsonrpc/peer.py",
    "_jsonrpc/protocol.py",
    "_jsonrpc/replica.py"
];
const MESSAGES: Sources = sources![
    "_messages/__init__.py",
    "_messages/blocking.py",
    "_messages/connection.py",
    "_messages/postcard.py",
    "_messages/protocol.py",
    "_messages/replies.py"
];

pub(super) fn embed(files: &mut Files, package: &str, wire: WireKind) {
    let parts: &[Sources] = match wire {
        WireKind::Session => &[EVERY_WIRE, JSON_WIRES, SESSION],
        WireKind::JsonRpc => &[EVERY_WIRE, JSON_WIRES, JSONRPC],
        WireKind::Messages => &[EVERY_WIRE, MESSAGES],
    };
    for (path, source) in parts.concat() {
        files.embed(format!("{package}/seamwire/{path}"), &format!("# {NOTICE}\n{source}"));
    }
    let wire = wire.name();
    let front = format!(
        "# {NOTICE}\n\"\"\"The failures, handles and values of every protocol on `wire {wire}`.\"\"\"\n\n\
         from ._common import *\nfrom ._{wire} import *\n"
    );
    files.add(format!("{package}/seamwire/__init__.py"), front);
}
