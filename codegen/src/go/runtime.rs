//! The hand-written Go that every module gets a copy of.

use seamwire_schema::model::WireKind;

use super::{Module, header};
use crate::Files;

/// The path under which the runtime's packages import one another in this repository.
const OWN_PATH: &str = "\"seamwire.local/runtime/";

type Sources = &'static [(&'static str, &'static str)];

macro_rules! sources {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("runtime/", $path)))),*] };
}

const SHARED: Sources = sources![
    "internal/codec/constraints.go",
    "internal/codec/fields.go",
    "internal/codec/invalid.go",
    "internal/codec/json.go",
    "internal/codec/json_read.go",
    "internal/codec/json_unions.go",
    "internal/codec/json_write.go",
    "internal/codec/pattern.go",
    "internal/codec/show.go",
    "internal/codec/types.go",
    "internal/settings/settings.go",
    "internal/wire/declarations.go",
    "internal/wire/stream.go",
    "seamwire/errors.go",
    "seamwire/options.go",
    "seamwire/values.go",
];

const JSON_WIRES: Sources =
    sources!["internal/wire/inbox.go", "internal/wire/lines.go", "internal/wire/queue.go",];

const SESSION: Sources = sources![
    "internal/sessionwire/answers.go",
    "internal/sessionwire/calls.go",
    "internal/sessionwire/conn.go",
    "internal/sessionwire/events.go",
    "internal/sessionwire/exports.go",
    "internal/sessionwire/machine.go",
    "internal/sessionwire/requests.go",
    "internal/sessionwire/watches.go",
    "internal/settings/token.go",
    "internal/settings/token_other.go",
    "internal/settings/token_unix.go",
    "seamwire/session.go",
];

const JSON_RPC: Sources = sources![
    "internal/rpcwire/answering.go",
    "internal/rpcwire/calls.go",
    "internal/rpcwire/conn.go",
    "internal/rpcwire/framing.go",
    "seamwire/replica.go",
    "seamwire/rpc.go",
];

const MESSAGES: Sources = sources![
    "internal/codec/postcard_read.go",
    "internal/codec/postcard_write.go",
    "internal/messagewire/conversations.go",
    "internal/messagewire/frames.go",
];

pub(super) fn embed(module: &Module<'_>, files: &mut Files) {
    let needed: &[Sources] = match module.schema.wire.kind() {
        WireKind::Session => &[SHARED, JSON_WIRES, SESSION],
        WireKind::JsonRpc => &[SHARED, JSON_WIRES, JSON_RPC],
        WireKind::Messages => &[SHARED, MESSAGES],
    };
    for (path, source) in needed.concat() {
        let source = source.replace(OWN_PATH, &format!("\"{}/", module.path));
        files.embed(path.to_owned(), &(header() + &source));
    }
}
