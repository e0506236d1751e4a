//! `describe`

use clap::Args;
use seamwire::Json;
use seamwire_schema::Schema;
use seamwire_schema::model::{
    Decl, ExportKind, GrantId, Layer, Presence, Record, Role, Shape, Side, Type, TypeKind,
};

use crate::output::{Outcome, failed, print, print_json};
use crate::server::{Server, ServerArgs};

#[derive(Args)]
pub(crate) struct Describe {
    /// Also list what every server has built in
    #[arg(long)]
    all: bool,

    /// Print the server's schema, with every type
    #[arg(long, conflicts_with_all = ["all", "json"])]
    source: bool,

    /// Print the server's answer to `sys.describe`, or to `rpc.describe`
    #[arg(long, conflicts_with_all = ["all", "schema"])]
    json: bool,

    #[command(flatten)]
    server: ServerArgs,
}

impl Describe {
    pub(crate) fn run(self) -> Outcome {
        self.server.with_server(async |server| match server {
            Server::Session(connection) if self.json => {
                print_json(connection.call_json("sys.describe", &no_params()?).await.map_err(failed)?.as_str())
            }
            Server::Session(connection) => {
                let hint = "`--all` adds the built-ins, such as `store.read`, and `--source` shows every type and constraint.";
                self.list(&self.server.schemas(connection).await?, Some(&connection.welcome().grants), hint)
            }
            Server::Messages(_) => {
                Err(failed("`wire messages` cannot describe itself; `seamwire gen --lang markdown` lists a schema's conversations"))
            }
            Server::JsonRpc(server) if self.json => server.call("rpc.describe", no_params()?, None).await,
            Server::JsonRpc(server) => {
                let hint = "`--source` shows every type and constraint.";
                self.list(std::slice::from_ref(&server.schema), server.grants.as_deref(), hint)
            }
        })
    }

    fn list(&self, schemas: &[Schema], held: Option<&[String]>, hint: &str) -> Outcome {
        let mut blocks = Vec::new();
        for (at, schema) in schemas.iter().enumerate() {
            let is_shown = |&layer: &Layer| {
                layer == schema.own_layer() || at == 0 && (self.all || !schema[layer].built_in)
            };
            for layer in schema.layers().rev().filter(is_shown) {
                match self.source {
                    true => blocks.push(schema[layer].source.trim_end().to_owned()),
                    false => blocks.extend(Listing { schema, layer, held }.blocks()),
                }
            }
        }
        blocks.extend((!self.all && !self.source).then(|| hint.to_owned()));
        print(&blocks.join("\n\n"))
    }
}

fn no_params() -> Outcome<Json> {
    "{}".parse().map_err(failed)
}

struct Listing<'a> {
    schema: &'a Schema,
    layer: Layer,
    held: Option<&'a [String]>,
}

impl Listing<'_> {
    fn blocks(&self) -> Vec<String> {
        let (schema, protocol) = (self.schema, &self.schema[self.layer]);
        let heading = format!(
            "protocol {} {}  {}",
            protocol.decl.wire_name,
            protocol.version,
            schema.contract_digest(self.layer)
        );
        let mut blocks = vec![with_docs(heading, &protocol.decl)];
        let mut add = |decl: &Decl, signature: String, grants: &[GrantId], more: String| {
            if decl.layer == self.layer {
                blocks.push(with_docs(
                    format!("{signature}\n    {}{more}", self.access(grants)),
                    decl,
                ));
            }
        };
        for method in &schema.methods {
            let keyword = if method.is_operation { "operation" } else { "method" };
            let params =
                schema.record(&method.params).map(|record| self.fields(record)).unwrap_or_default();
            let yields = method
                .yields
                .as_ref()
                .map(|item| format!(" yields {}", self.spell(item)))
                .unwrap_or_default();
            let errors: Vec<_> =
                method.throws.iter().map(|&id| schema[id].decl.wire_name.as_str()).collect();
            let throws = if errors.is_empty() {
                String::new()
            } else {
                format!("; throws {}", errors.join(", "))
            };
            let signature = format!(
                "{keyword} {}({params}){yields} -> {}",
                method.decl.wire_name,
                self.spell(&method.result)
            );
            let signature =
                if method.sender == Side::Server { signature + " from server" } else { signature };
            add(&method.decl, signature, &method.grants, throws);
        }
        for notification in &schema.notifications {
            let params = schema
                .record(&TypeKind::Named(notification.params).into())
                .map(|record| self.fields(record));
            let sender = if notification.sender == Side::Client { "client" } else { "server" };
            let signature = format!(
                "notification {}({}) from {sender}",
                notification.decl.wire_name,
                params.unwrap_or_default()
            );
            add(&notification.decl, signature, &notification.grants, String::new());
        }
        for event in &schema.events {
            let signature = format!(
                "event {} {}",
                event.decl.wire_name,
                self.spell(&TypeKind::Named(event.payload).into())
            );
            add(&event.decl, signature, &event.grants, String::new());
        }
        for export in &schema.exports {
            let kind = match export.kind {
                ExportKind::Value => "",
                ExportKind::Collection => "a collection of ",
                ExportKind::Derived => "derived ",
            };
            add(
                &export.decl,
                format!("export {}: {kind}{}", export.decl.wire_name, self.spell(&export.ty)),
                &export.grants,
                String::new(),
            );
        }
        blocks
    }

    fn access(&self, grants: &[GrantId]) -> String {
        let name = |&id: &GrantId| {
            let name = &self.schema[id].wire_name;
            if self.held.is_none_or(|held| held.contains(name)) {
                name.clone()
            } else {
                format!("{name} (not granted)")
            }
        };
        let names: Vec<_> = grants.iter().map(name).collect();
        if names.is_empty() {
            "public".to_owned()
        } else {
            format!("requires {}", names.join(", "))
        }
    }

    fn spell(&self, ty: &Type) -> String {
        self.schema.spell(ty, &|id| match (&self.schema[id].shape, self.schema[id].role) {
            (Shape::Struct(record), role) if role != Role::Declared && record.fields.is_empty() => {
                "{}".to_owned()
            }
            (Shape::Struct(record), role) if role != Role::Declared => {
                format!("{{ {} }}", self.fields(record))
            }
            _ => self.schema.type_name(id),
        })
    }

    fn fields(&self, record: &Record) -> String {
        let fields = record.fields.iter().map(|field| {
            let (name, ty) = (&field.decl.wire_name, self.spell(&field.ty));
            match field.presence {
                Presence::Required => format!("{name}: {ty}"),
                Presence::Optional => format!("{name}?: {ty}"),
                Presence::Default(value) => format!(
                    "{name}: {ty} = {}",
                    self.schema.to_json(&field.ty, &self.schema[value])
                ),
            }
        });
        fields.collect::<Vec<_>>().join(", ")
    }
}

/// Adds the first paragraph of the docs.
fn with_docs(text: String, decl: &Decl) -> String {
    let deprecated = decl.deprecated.iter().map(|note| format!("Deprecated: {note}"));
    let lines =
        decl.docs.lines().take_while(|line| !line.is_empty()).map(str::to_owned).chain(deprecated);
    lines.fold(text, |text, line| format!("{text}\n    {line}"))
}
