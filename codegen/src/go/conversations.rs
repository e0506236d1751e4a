//! The client of the messages wire.

use seamwire_schema::model::{
    Conversation, Payload, Shape, Side, Stage, TypeId, TypeKind, Variant,
};

use super::descriptions::describe;
use super::protocol::limit;
use super::source::{Source, function, indent, quote};
use super::{comments, names};

/// The union of all that one side sends.
#[derive(Clone, Copy)]
struct Union<'a> {
    id: TypeId,
    variants: &'a [Variant],
}

impl<'a> Union<'a> {
    fn of(source: &Source<'a>, side: Side) -> Self {
        let id = source.schema.wire.messages(side).unwrap_or_default();
        match &source.schema[id].shape {
            Shape::Enum(choice) | Shape::Union(choice) => Self { id, variants: &choice.variants },
            Shape::Alias(_) | Shape::Struct(_) => Self { id, variants: &[] },
        }
    }

    fn variant(self, name: &str) -> Option<&'a Variant> {
        self.variants.iter().find(|variant| variant.decl.name == name)
    }

    fn quoted_wire_name(self, name: &str) -> String {
        quote(self.variant(name).map_or(name, |variant| &variant.decl.wire_name))
    }
}

/// What is set on the runtime's `Protocol`.
pub(super) fn declare(source: &Source<'_>) -> Vec<String> {
    let schema = source.schema;
    let [client, server] = [Side::Client, Side::Server].map(|side| Union::of(source, side));
    let mut lines = vec![
        format!("Version = {}", schema[schema.base_layer()].version),
        format!("FrameBytes = {}", limit(source, "frame_bytes", 16 << 20)),
        format!("Client = {}", describe(source, &TypeKind::Named(client.id).into())),
        format!("Server = {}", describe(source, &TypeKind::Named(server.id).into())),
    ];
    let stage = |Stage { may_end, next, .. }: &Stage| {
        let step = |(reply, stage): &(String, usize)| {
            format!("{}: {stage}", server.quoted_wire_name(reply))
        };
        let next: Vec<_> = next.iter().map(step).collect();
        format!("{{MayEnd: {may_end}, Next: map[string]int{{{}}}}},\n", next.join(", "))
    };
    for Conversation { decl, stages, .. } in &schema.conversations {
        let stages = indent(&stages.iter().map(stage).collect::<String>());
        let name = client.quoted_wire_name(&decl.name);
        lines.push(format!("Conversation({name}, []messagewire.Stage{{\n{stages}}})"));
    }
    lines
}

pub(super) fn write(source: &mut Source<'_>) {
    let [seamwire, engine] = ["seamwire", "messagewire"].map(|package| source.import(package));
    source.add(format!(
        "// A Client opens one connection for each conversation. It is safe for concurrent use.\n\
         type Client struct {{\n\tdialer *{engine}.Dialer\n}}"
    ));
    source.add(function(
        "// NewClient returns a client of the server at socket. It does no I/O, and needs no closing.\n",
        &format!("NewClient(socket string, options ...{seamwire}.Option) *Client"),
        &format!("return &Client{{{engine}.NewDialer(protocol, socket, options)}}"),
    ));
    for conversation in &source.schema.conversations {
        method(source, conversation);
        replies(source, conversation);
    }
    for (side, name) in [(Side::Client, "Client"), (Side::Server, "Server")] {
        let (union, sender) = (source.name(Union::of(source, side).id), side.name());
        source.add(function(
            &format!("// Encode{name}Frame writes a message of the {sender}'s as a frame, with its count.\n"),
            &format!("Encode{name}Frame(message {union}) ([]byte, error)"),
            &format!("return {engine}.EncodeFrame(protocol, protocol.{name}, message)"),
        ));
        source.add(function(
            &format!(
                "// Decode{name}Frame reads one whole frame of the {sender}'s, with its count.\n"
            ),
            &format!("Decode{name}Frame(frame []byte) ({union}, error)"),
            &format!("return {engine}.DecodeFrame[{union}](protocol, protocol.{name}, frame)"),
        ));
    }
}

fn reply_type(conversation: &Conversation) -> String {
    seamwire_schema::names::replies(&conversation.decl.name)
}

fn method(source: &mut Source<'_>, conversation: &Conversation) {
    let (decl, client) = (&conversation.decl, Union::of(source, Side::Client));
    let (name, reply) = (names::method("", &decl.name), reply_type(conversation));
    let opening = names::variant(&source.name(client.id), &decl.name);
    let (parameter, request) = match client.variant(&decl.name).map(|variant| &variant.payload) {
        Some(Payload::Fields(_)) => (format!(", request {opening}"), "request".to_owned()),
        Some(Payload::Type(ty)) if source.constant(ty).is_none() => {
            (format!(", value {}", source.go_type(ty)), format!("{opening}{{value}}"))
        }
        _ => (String::new(), format!("{opening}{{}}")),
    };
    let mut notes = Vec::new();
    let (results, start) = if conversation.has_one_reply() {
        (format!("({reply}, error)"), "Ask")
    } else {
        notes.push(
            "Each loop over it sends the request. Leaving the loop closes the connection."
                .to_owned(),
        );
        (format!("{}.Seq2[{reply}, error]", source.import("iter")), "Converse")
    };
    let flow = conversation.replies.spell(&str::to_owned);
    let summary = format!("{name} holds the conversation {} -> {flow}.", decl.name);
    let server = source.name(Union::of(source, Side::Server).id);
    source.add(function(
        &comments::describe(&summary, decl, &notes),
        &format!(
            "(c *Client) {name}(ctx {}.Context{parameter}) {results}",
            source.import("context")
        ),
        &format!("return messagewire.{start}[{server}, {reply}](ctx, c.dialer, {request})"),
    ));
}

/// A narrower union, so that a switch on a reply that cannot come does not compile.
fn replies(source: &mut Source<'_>, conversation: &Conversation) {
    let (name, server) =
        (reply_type(conversation), source.name(Union::of(source, Side::Server).id));
    let variants: Vec<_> = conversation
        .reply_names()
        .into_iter()
        .map(|reply| names::variant(&server, reply))
        .collect();
    let comment = comments::plain(&format!("{name} is one of [{}].", variants.join("], [")));
    source.add(format!("{comment}type {name} interface {{\n\t{server}\n\tis{name}()\n}}"));
    for variant in variants {
        source.add(function("", &format!("({variant}) is{name}()"), ""));
    }
}
