//! The wires, and the options that each one takes.

use super::{Side, TypeId};

/// How a protocol travels.
#[derive(Debug, Default)]
pub struct Wire {
    pub(crate) kind: WireKind,
    /// Only those that differ from their defaults.
    pub(crate) options: Vec<(&'static WireOption, String)>,
    pub(crate) unions: Option<(TypeId, TypeId)>,
}

/// Which wire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WireKind {
    /// Lines of JSON, with sessions, operations, subscriptions and exports.
    #[default]
    Session,
    /// JSON-RPC 2.0.
    JsonRpc,
    /// Frames of one union each way.
    Messages,
}

#[derive(Debug)]
pub(crate) struct WireOption {
    pub(crate) name: &'static str,
    pub(crate) kind: OptionKind,
    /// Peers can tell, so it is part of the contract.
    pub(crate) on_the_wire: bool,
}

#[derive(Debug)]
pub(crate) enum OptionKind {
    /// One of these words. The first is the default.
    Word(&'static [&'static str]),
    Variable,
    SocketPath,
    Method,
    Error,
    Union,
}

const fn local(name: &'static str, kind: OptionKind) -> WireOption {
    WireOption { name, kind, on_the_wire: false }
}

const fn visible(name: &'static str, kind: OptionKind) -> WireOption {
    WireOption { name, kind, on_the_wire: true }
}

const SESSION: &[WireOption] = &[
    local("variable", OptionKind::Variable),
    local("socket", OptionKind::SocketPath),
    visible("terminal_events", OptionKind::Word(&["owner", "everyone"])),
    local("built_in", OptionKind::Word(&["false", "true"])),
];

const JSONRPC: &[WireOption] = &[
    local("variable", OptionKind::Variable),
    local("socket", OptionKind::SocketPath),
    visible("framing", OptionKind::Word(&["lines", "length_prefix", "content_length"])),
    visible("ids", OptionKind::Word(&["any", "unique_strings"])),
    visible("out_of_ids", OptionKind::Error),
    visible("params", OptionKind::Word(&["any", "object"])),
    visible("members", OptionKind::Word(&["any", "exact"])),
    visible("unparsable", OptionKind::Word(&["answer", "close"])),
    visible("malformed", OptionKind::Word(&["answer", "close"])),
    visible("batches", OptionKind::Word(&["true", "false"])),
    visible("error_data", OptionKind::Word(&["fields", "retryable"])),
    visible("opens_with", OptionKind::Method),
];

const MESSAGES: &[WireOption] =
    &[visible("client", OptionKind::Union), visible("server", OptionKind::Union)];

impl WireKind {
    pub(crate) const ALL: [Self; 3] = [Self::Session, Self::JsonRpc, Self::Messages];

    /// Its keyword.
    pub fn name(self) -> &'static str {
        match self {
            Self::Session => "session",
            Self::JsonRpc => "jsonrpc",
            Self::Messages => "messages",
        }
    }

    pub(crate) fn options(self) -> &'static [WireOption] {
        match self {
            Self::Session => SESSION,
            Self::JsonRpc => JSONRPC,
            Self::Messages => MESSAGES,
        }
    }
}

impl Wire {
    /// Which wire it is.
    pub fn kind(&self) -> WireKind {
        self.kind
    }

    /// The options that differ from their defaults, with their values.
    pub fn options(&self) -> impl Iterator<Item = (&str, &str)> {
        self.options.iter().map(|(option, value)| (option.name, value.as_str()))
    }

    /// The value of an option, if it differs from the default.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.options().find(|(option, _)| *option == name).map(|(_, value)| value)
    }

    /// On `wire messages`, the union of all that `sender` sends.
    pub fn messages(&self, sender: Side) -> Option<TypeId> {
        self.unions.map(|(client, server)| if sender == Side::Client { client } else { server })
    }
}

impl super::Schema {
    /// The environment variable that turns the server on.
    pub fn variable(&self) -> String {
        let name = crate::names::snake(&self[self.base_layer()].decl.name).to_uppercase();
        self.wire.option("variable").map_or_else(|| format!("{name}_CONTROL"), str::to_owned)
    }

    /// Where `on` puts the socket, below `$XDG_RUNTIME_DIR`.
    pub fn socket(&self) -> String {
        let name = &self[self.base_layer()].decl.name;
        self.wire
            .option("socket")
            .map_or_else(|| format!("{name}-{{pid}}/control.sock"), str::to_owned)
    }
}
