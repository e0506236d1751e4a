//! `_wire.py`: the codecs, and what the runtime must know of the protocol and of each call.

use seamwire_schema::model::{Conversation, Decl, Method, Side, Stage, TypeId, WireKind};

use super::calls::Call;
use super::codecs::Codecs;
use super::layout::{Block, Code};
use super::module::{Import, Module};
use super::text::string;

/// The options and limits that a JSON-RPC client heeds. The runtime has their defaults.
const JSONRPC_OPTIONS: [&str; 2] = ["framing", "error_data"];
const JSONRPC_LIMITS: [&str; 4] =
    ["frame_bytes", "frame_seconds", "json_depth", "requests_in_flight"];

impl Module<'_> {
    pub(super) fn wire(self) -> String {
        let (mut body, codecs) = (Codecs::definitions(&self), Codecs::complete(&self));
        body.extend(self.calls().into_iter().map(|call| self.descriptor(call, &codecs)));
        let facts = match self.schema.wire.kind() {
            WireKind::Session => self.session_facts(&codecs),
            WireKind::JsonRpc => self.jsonrpc_facts(&codecs),
            WireKind::Messages => self.messages_facts(&codecs),
        };
        body.push(Block::of(self.call(Import::Protocol, "Protocol", facts).after("protocol = ")));
        self.finish("How the schema's types and calls travel.", body)
    }

    fn descriptor(&self, call: Call<'_>, codecs: &Codecs<'_>) -> Block {
        let name = || Code::from(string(&call.decl().wire_name));
        let (class, parameters, arguments) = match call {
            Call::Method(Method { params, result, yields: Some(item), .. }) => (
                self.path(Import::Protocol, "Yielding"),
                format!("[{}, {}]", self.annotation(item), self.annotation(result)),
                vec![name(), codecs.of(params), codecs.of(item), codecs.of(result)],
            ),
            Call::Method(Method { params, result, is_operation, .. }) => (
                self.path(Import::Calls, "Method"),
                format!("[{}]", self.annotation(result)),
                [name(), codecs.of(params), codecs.of(result)]
                    .into_iter()
                    .chain(is_operation.then(|| "is_operation=True".into()))
                    .collect(),
            ),
            Call::Notification(notification) => (
                self.path(Import::Calls, "Notice"),
                String::new(),
                vec![name(), codecs.name(notification.params).into()],
            ),
            Call::Conversation(conversation) => (
                self.path(Import::Protocol, "Conversation"),
                format!("[{}]", self.reply_annotation(conversation)),
                vec![self.stages(conversation)],
            ),
        };
        Block::of(
            Code::call(&class, arguments)
                .after(&format!("{}: {class}{parameters} = ", call.descriptor_name())),
        )
    }

    fn stages(&self, conversation: &Conversation) -> Code {
        let union = self.schema.wire.messages(Side::Server).unwrap_or_default();
        let stage = |Stage { next, may_end, .. }: &Stage| {
            let next = next
                .iter()
                .map(|(reply, to)| (self.variant_class(union, reply), to.to_string().into()));
            let may_end = may_end.then(|| "may_end=True".into());
            self.call(Import::Protocol, "Stage", [Code::dict(next)].into_iter().chain(may_end))
        };
        Code::brackets("[", conversation.stages.iter().map(stage), "]")
    }

    fn version(&self) -> Code {
        Code::keyword("version", self.schema[self.schema.base_layer()].version.as_str())
    }

    fn errors(&self) -> impl Iterator<Item = (&Decl, TypeId)> {
        self.schema.errors.iter().map(|error| (&error.decl, error.fields))
    }

    fn events(&self) -> impl Iterator<Item = (&Decl, TypeId)> {
        self.schema.events.iter().map(|event| (&event.decl, event.payload))
    }

    fn notifications(&self) -> impl Iterator<Item = (&Decl, TypeId)> {
        let received = self.usage.notifications.iter().filter(|each| each.sender == Side::Server);
        received.map(|each| (&each.decl, each.params))
    }

    fn session_facts(&self, codecs: &Codecs<'_>) -> Vec<Code> {
        let schema = self.schema;
        let urgent =
            schema.methods.iter().filter(|each| each.concurrent && self.is_built_in(&each.decl));
        let welcome =
            self.usage.welcome.map(|welcome| Code::keyword("welcome", codecs.of(welcome)));
        let facts = [
            self.version(),
            Code::keyword("contract_digest", string(&schema.contract_digest(schema.base_layer()))),
            Code::brackets("urgent=[", urgent.map(|each| string(&each.decl.wire_name).into()), "]"),
            table("errors", self.errors(), codecs),
            table("events", self.events(), codecs),
            table("notifications", self.notifications(), codecs),
        ];
        facts.into_iter().chain(welcome).collect()
    }

    fn jsonrpc_facts(&self, codecs: &Codecs<'_>) -> Vec<Code> {
        let codes = self.schema.errors.iter().filter_map(|error| {
            Some((string(&error.decl.wire_name), error.code?.to_string().into()))
        });
        let tables = [
            table("errors", self.errors(), codecs),
            Code::keyword("codes", Code::dict(codes)),
            table("events", self.events().chain(self.notifications()), codecs),
        ];
        let options = JSONRPC_OPTIONS
            .map(|name| Some(Code::keyword(name, string(self.schema.wire.option(name)?))));
        let limits = JSONRPC_LIMITS.map(|name| self.limit_argument(name));
        tables.into_iter().chain(options.into_iter().chain(limits).flatten()).collect()
    }

    fn messages_facts(&self, codecs: &Codecs<'_>) -> Vec<Code> {
        let frames = [Side::Client, Side::Server].into_iter().filter_map(|side| {
            let union = codecs.name(self.schema.wire.messages(side)?).into();
            let arguments = [union].into_iter().chain(self.limit_argument("frame_bytes"));
            Some(Code::keyword(side.name(), self.call(Import::Protocol, "Frames", arguments)))
        });
        let name = Code::keyword("name", string(&self.schema[self.schema.base_layer()].decl.name));
        [name, self.version()].into_iter().chain(frames).collect()
    }

    fn limit_argument(&self, name: &str) -> Option<Code> {
        let limit = self.schema.effective_limits().find(|limit| limit.decl.wire_name == name)?;
        Some(Code::keyword(name, limit.value.to_string()))
    }
}

fn table<'a>(
    name: &str,
    entries: impl Iterator<Item = (&'a Decl, TypeId)>,
    codecs: &Codecs<'_>,
) -> Code {
    Code::keyword(
        name,
        Code::dict(entries.map(|(decl, id)| (string(&decl.wire_name), codecs.name(id).into()))),
    )
}
