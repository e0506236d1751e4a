//! Which tools a server has, and how each is described.

use std::collections::HashMap;
use std::sync::Arc;

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use seamwire_codegen::standalone::{self, Member};
use seamwire_schema::model::{Decl, GrantId, Method, Payload, Record, Side, Type, TypeKind, Value};
use seamwire_schema::{Schema, names};

use super::gui;
use crate::jsonrpc::JsonRpc;
use crate::messages::Messages;
use crate::output::Outcome;

/// What clients allow in a tool's name.
const NAME_CHARS: usize = 64;

#[derive(Default)]
pub(super) struct Catalogue {
    pub(super) offers: Vec<Offer>,
    /// The protocols' own docs.
    pub(super) instructions: String,
    /// The docs of each error and export, by its name on the wire.
    pub(super) docs: HashMap<String, String>,
}

pub(super) struct Offer {
    pub(super) tool: Tool,
    /// What the server calls it.
    pub(super) name: String,
    pub(super) style: Style,
}

/// How a call is made, and how its answer becomes an object.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// The result is an object.
    Plain,
    /// `{"result": …}`
    Wrapped,
    /// `{"items": […], "result": …}`
    Yielding,
    Notification,
    /// `{"items": […]}`
    Conversation,
    Gui,
}

impl Catalogue {
    pub(super) fn of_session(
        schemas: &[Schema],
        grants: &[String],
        wants_all: bool,
    ) -> Outcome<Self> {
        let name_of =
            |schema: &Schema, layer: seamwire_schema::model::Layer| schema[layer].decl.name.clone();
        let is_gui = !wants_all
            && schemas
                .iter()
                .any(|schema| schema.layers().any(|layer| name_of(schema, layer) == "drive"));
        let mut catalogue = Self::default();
        if is_gui {
            catalogue.add(gui::schema()?, Some(grants), &|_| true);
            for offer in &mut catalogue.offers {
                (offer.style, offer.tool.output_schema) = (Style::Gui, None);
            }
        }
        for schema in schemas {
            let is_replaced =
                |decl: &Decl| is_gui && matches!(&*name_of(schema, decl.layer), "ldp" | "drive");
            catalogue.add(schema, Some(grants), &|decl| !is_replaced(decl));
        }
        Ok(catalogue)
    }

    pub(super) fn of_jsonrpc(server: &JsonRpc) -> Self {
        let mut catalogue = Self::default();
        catalogue.add(&server.schema, server.grants.as_deref(), &|decl| {
            Some(&*decl.wire_name) != server.opener()
        });
        catalogue
    }

    pub(super) fn of_messages(server: &Messages) -> Self {
        let (mut catalogue, Messages { schema, unions, .. }) = (Self::default(), server);
        catalogue.add(schema, None, &|_| true);
        for conversation in &schema.conversations {
            let Some(opening) = unions.requests.variant(&conversation.decl.name) else { continue };
            let input = match &opening.payload {
                Payload::None => standalone::object(schema, &[]),
                Payload::Type(ty) => {
                    standalone::object(schema, &[Member::required("value", ty.clone())])
                }
                Payload::Fields(record) => standalone::record(schema, record),
            };
            let replies =
                format!("The replies are `{}`.", conversation.replies.spell(&str::to_owned));
            let output = standalone::object(schema, &items(&unions.reply));
            let notes = vec![opening.decl.docs.clone(), replies];
            let tool =
                tool(&conversation.decl, notes, input).with_raw_output_schema(json_object(output));
            catalogue.offer(tool, &conversation.decl.name, Style::Conversation);
        }
        catalogue
    }

    /// `grants` is `None` if the server does not tell them.
    fn add(
        &mut self,
        schema: &Schema,
        grants: Option<&[String]>,
        is_wanted: &dyn Fn(&Decl) -> bool,
    ) {
        let is_own = |decl: &Decl| !schema[decl.layer].built_in && is_wanted(decl);
        let is_offered = |decl, sender, needed: &[GrantId]| {
            let is_held =
                |&id: &GrantId| grants.is_none_or(|held| held.contains(&schema[id].wire_name));
            is_own(decl) && sender == Side::Client && needed.iter().all(is_held)
        };
        for method in
            schema.methods.iter().filter(|each| is_offered(&each.decl, each.sender, &each.grants))
        {
            self.method(schema, method);
        }
        for each in schema
            .notifications
            .iter()
            .filter(|each| is_offered(&each.decl, each.sender, &each.grants))
        {
            let (input, rules) = parameters(schema, &TypeKind::Named(each.params).into());
            // Only a generated client can send one on `wire session`.
            if schema.wire.kind() != seamwire_schema::model::WireKind::Session {
                self.offer(
                    tool(&each.decl, rules, input),
                    &each.decl.wire_name,
                    Style::Notification,
                );
            }
        }
        for protocol in schema.protocols.iter().filter(|protocol| is_own(&protocol.decl)) {
            if !self.instructions.contains(&protocol.decl.docs) {
                self.instructions = paragraphs([
                    std::mem::take(&mut self.instructions),
                    protocol.decl.docs.clone(),
                ]);
            }
        }
        let documented = schema
            .errors
            .iter()
            .map(|each| &each.decl)
            .chain(schema.exports.iter().map(|each| &each.decl));
        self.docs.extend(documented.map(|decl| (decl.wire_name.clone(), decl.docs.clone())));
    }

    fn method(&mut self, schema: &Schema, method: &Method) {
        let (input, mut notes) = parameters(schema, &method.params);
        let (style, output) = match (&method.yields, fields(schema, &method.result)) {
            (Some(item), _) => {
                let members = items(item)
                    .into_iter()
                    .chain([Member::optional("result", method.result.clone())]);
                (Style::Yielding, standalone::object(schema, &Vec::from_iter(members)))
            }
            (None, Some(record)) => (Style::Plain, standalone::record(schema, &record)),
            (None, None) => (
                Style::Wrapped,
                standalone::object(schema, &[Member::required("result", method.result.clone())]),
            ),
        };
        let errors: Vec<_> =
            method.throws.iter().map(|&id| format!("`{}`", schema[id].decl.wire_name)).collect();
        notes.extend(
            (!errors.is_empty()).then(|| format!("It can fail with {}.", errors.join(", "))),
        );
        let mut tool = tool(&method.decl, notes, input).with_raw_output_schema(json_object(output));
        if matches!(method.grants[..], [only] if schema[only].wire_name == "read") {
            tool = tool.with_annotations(ToolAnnotations::new().read_only(true));
        }
        self.offer(tool, &method.decl.wire_name, style);
    }

    /// Each extension's schema repeats the methods of its base.
    fn offer(&mut self, mut tool: Tool, name: &str, style: Style) {
        if self.offers.iter().any(|offer| offer.name == name && offer.style != Style::Gui) {
            return;
        }
        if self.offers.iter().any(|offer| offer.tool.name == tool.name) {
            tool.name = format!("{:.*}_{}", NAME_CHARS - 8, tool.name, self.offers.len()).into();
        }
        self.offers.push(Offer { tool, name: name.to_owned(), style });
    }

    /// By the tool's name, or else by the server's.
    pub(super) fn find(&self, name: &str) -> Option<&Offer> {
        let offers = || self.offers.iter();
        offers()
            .find(|offer| offer.tool.name == name)
            .or_else(|| offers().find(|offer| offer.name == name))
    }
}

fn fields(schema: &Schema, ty: &Type) -> Option<Record> {
    let ty = schema.resolve(ty);
    if matches!(ty.kind, TypeKind::Empty) {
        Some(Record::default())
    } else {
        schema.record(ty).cloned()
    }
}

/// Their JSON Schema, and the rules that it leaves out.
fn parameters(schema: &Schema, ty: &Type) -> (Value, Vec<String>) {
    let record = fields(schema, ty).unwrap_or_default();
    let wire_name = |name: &str| {
        format!("`{}`", record.field(name).map_or(name, |field| &field.decl.wire_name))
    };
    let rules = record.rules.iter().map(|rule| format!("Give {}.", rule.spell(&wire_name)));
    (standalone::record(schema, &record), rules.collect())
}

fn items(item: &Type) -> [Member; 2] {
    [
        Member::required("items", TypeKind::List(Box::new(item.clone())).into()),
        Member::optional("truncated", TypeKind::Bool.into()),
    ]
}

fn tool(decl: &Decl, notes: Vec<String>, input: Value) -> Tool {
    let deprecation = decl.deprecated.iter().map(|advice| format!("Deprecated: {advice}"));
    let description = paragraphs([decl.docs.clone()].into_iter().chain(deprecation).chain(notes));
    let description =
        if description.is_empty() { format!("Calls `{}`.", decl.wire_name) } else { description };
    Tool::new(format!("{:.NAME_CHARS$}", names::snake(&decl.name)), description, json_object(input))
}

fn paragraphs(texts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(texts.into_iter().filter(|text| !text.is_empty())).join("\n\n")
}

fn json_object(schema: Value) -> Arc<JsonObject> {
    Arc::new(serde_json::from_str(&schema.to_string()).unwrap_or_default())
}
