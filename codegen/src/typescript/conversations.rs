//! The client of `wire messages`.

use seamwire_schema::model::*;
use seamwire_schema::names::{self, typescript};

use super::Package;
use super::client::{Plumbing, member, returning};
use super::text::{block, flag, list, object, quoted};
use super::types::{Place, rule_notes};
use crate::docs;

const IMPORTS: &str = r#"import { type Connection, type Contract, Conversations } from "./runtime/messages/conversations.js";
import { framesOf } from "./runtime/messages/frames.js";
"#;

impl Package<'_> {
    pub(super) fn conversations_client(&self) -> String {
        let (wire, name) = (&self.schema.wire, self.client_name());
        let (Some(client), Some(server)) =
            (wire.messages(Side::Client), wire.messages(Side::Server))
        else {
            return String::new();
        };
        let connect = format!(
            "/** Makes a client. Each of its conversations opens a connection of its own. */\n\
             export function connect(endpoint: seamwire.Endpoint): {name} {}\n",
            returning(&format!("new {name}(new Conversations(contract, endpoint))"))
        );
        let conversations = || self.schema.conversations.iter();
        let plumbing =
            Plumbing { link: "Conversations", connection: ("Connection", "link.connection") };
        let class = self.client_class(
            &plumbing,
            conversations().map(|each| self.opener(each, client)).collect(),
        );
        let replies = conversations().map(|each| self.reply_type(each, server));
        let protocol = &self.schema[self.schema.base_layer()];
        let contract = object([
            ("name", Some(quoted(&protocol.decl.wire_name))),
            ("number", Some(protocol.version.clone())),
            ("frameBytes", self.limit("frame_bytes", 16 << 20)),
            ("requestSeconds", self.limit("request_seconds", 30)),
            ("client", Some(self.shape_of(client))),
            ("server", Some(self.shape_of(server))),
        ]);
        let ends =
            [format!("const contract: Contract = {contract};\n"), self.frames(client, server)];
        let parts: Vec<_> =
            [IMPORTS.to_owned(), connect, class].into_iter().chain(replies).chain(ends).collect();
        parts.join("\n")
    }

    fn opener(&self, conversation: &Conversation, client: TypeId) -> String {
        let mut decl = conversation.decl.clone();
        let kind = format!("kind: {}", quoted(&decl.name));
        let variant = if let Shape::Union(choice) = &self.schema[client].shape {
            choice.variant(&decl.name)
        } else {
            None
        };
        if let Some(variant) = variant.filter(|_| decl.docs.is_empty()) {
            decl.docs.clone_from(&variant.decl.docs);
        }
        let mut notes = vec![format!(
            "The replies are {}.",
            docs::code(&conversation.replies.spell(&str::to_owned))
        )];
        let (parameter, request) = match variant.map(|variant| &variant.payload) {
            None | Some(Payload::None) => (None, format!("{{ {kind} }}")),
            Some(Payload::Type(ty)) => (
                Some(format!("value: {}", self.spell(ty, Place::SENT))),
                format!("{{ {kind}, value }}"),
            ),
            Some(Payload::Fields(record)) if record.fields.is_empty() => {
                (None, format!("{{ {kind} }}"))
            }
            Some(Payload::Fields(record)) => {
                notes.extend(rule_notes(record, typescript::variant_field));
                let fields = block(self.fields(record, typescript::variant_field, Place::SENT));
                (Some(format!("params: {fields}")), format!("{{ ...params, {kind} }}"))
            }
        };
        let stages = conversation.stages.iter().map(|Stage { next, may_end, .. }| {
            let next = next.iter().map(|(reply, stage)| format!("[{}, {stage}]", quoted(reply)));
            object([("next", Some(list("[", next, "]"))), ("mayEnd", flag(*may_end))])
        });
        let (verb, wrapper) = if conversation.has_one_reply() {
            ("askOnce", "Promise")
        } else {
            ("ask", "seamwire.Stream")
        };
        let body = format!(
            "this.#link.{verb}{}",
            list("(", [request, list("[", stages, "]"), "options".to_owned()], ")")
        );
        let parameters =
            parameter.into_iter().chain(["options?: seamwire.StreamOptions".to_owned()]);
        member(
            &decl,
            &notes,
            parameters,
            &format!("{wrapper}<{}>", reply_name(conversation)),
            &body,
        )
    }

    fn reply_type(&self, conversation: &Conversation, server: TypeId) -> String {
        let kinds: Vec<_> = conversation.reply_names().into_iter().map(quoted).collect();
        let (name, union) = (reply_name(conversation), self.reference(server, Place::READ));
        let docs = format!("/** What the server can send after `{}`. */", conversation.decl.name);
        format!(
            "{docs}\nexport type {name} = Extract<{union}, {{ kind: {} }}>;\n",
            kinds.join(" | ")
        )
    }

    fn frames(&self, client: TypeId, server: TypeId) -> String {
        let sides = [("client", client), ("server", server)].map(|(side, id)| {
            let (read, sent) = (self.reference(id, Place::READ), self.reference(id, Place::SENT));
            (side, Some(format!("framesOf<{read}, {sent}>(contract.{side}, contract.frameBytes)")))
        });
        format!(
            "/** What each side sends, as bytes. */\nexport const frames = {};\n",
            object(sides)
        )
    }
}

fn reply_name(conversation: &Conversation) -> String {
    typescript::item(&names::replies(&conversation.decl.name))
}
