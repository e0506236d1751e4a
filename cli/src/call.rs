//! `call`

use std::path::PathBuf;

use clap::Args;
use seamwire::session::{GrantDenied, ProtocolUnknownMethod};
use seamwire::{CallError, Connection, Json};
use seamwire_schema::Schema;
use seamwire_schema::model::ExportKind;

use crate::output::{Outcome, failed, print_json};
use crate::params;
use crate::server::{Server, ServerArgs, refuse_flags};

const EXAMPLES: &str = "\
An operation is awaited, and Ctrl-C cancels it. If it yields, each item is printed on a line before the result.

Examples:
  seamwire call --socket c.sock counter.add '{\"by\": 5}'
  seamwire call --protocol counter store.read '{\"name\": \"counter.value\"}'";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Call {
    /// The method, operation or conversation, as `seamwire describe` lists it
    method: String,

    /// Its parameters as a JSON object, or `-` to read them from stdin
    #[arg(value_name = "JSON", default_value = "{}")]
    params: String,

    /// For a JSON-RPC protocol with `opens_with`, a file that holds that method's parameters
    #[arg(long, value_name = "FILE")]
    hello: Option<PathBuf>,

    #[command(flatten)]
    server: ServerArgs,
}

impl Call {
    pub(crate) fn run(self) -> Outcome {
        let params = params::from_argument(&self.params)?;
        self.server.with_server(async |server| match server {
            Server::Session(connection) => self.in_session(connection, params).await,
            Server::JsonRpc(server) => {
                server.call(&self.method, params, self.hello.as_deref()).await
            }
            Server::Messages(server) => {
                refuse_flags(&[("--hello", self.hello.is_some())], "messages")?;
                let mut replies = server.open(&self.method, &params).await?;
                while let Some(reply) = replies.next().await? {
                    print_json(&reply.to_string())?;
                }
                Ok(())
            }
        })
    }

    async fn in_session(&self, connection: &Connection, params: Json) -> Outcome {
        refuse_flags(&[("--hello", self.hello.is_some())], "session")?;
        // A schema only helps here, so a server that cannot give one is still called.
        let schemas = match self.server.schemas(connection).await {
            Err(failure) if self.server.has_schema() => return Err(failure),
            schemas => schemas.unwrap_or_default(),
        };
        let mut methods = schemas.iter().flat_map(|schema| &schema.methods);
        let result = if methods
            .any(|method| method.decl.wire_name == self.method && method.yields.is_some())
        {
            let mut running = connection.start_json(&self.method, &params);
            while let Some(item) = running.next().await {
                print_json(item.as_str())?;
            }
            running.await
        } else {
            connection.call_json(&self.method, &params).await
        };
        let result = result.map_err(|error| failed(self.explain(&error, &schemas, connection)))?;
        print_json(result.as_str())
    }

    /// The error, and what the schema can add to it.
    fn explain(&self, error: &CallError, schemas: &[Schema], connection: &Connection) -> String {
        let CallError::Failed(fault) = error else { return error.to_string() };
        if let Some(message) =
            self.not_a_method(schemas).filter(|_| fault.is::<ProtocolUnknownMethod>())
        {
            return message;
        }
        let advice = match &fault.detail {
            Some(grant) if fault.is::<GrantDenied>() => schemas.first().map(|schema| {
                let held = connection.welcome().grants.join(",");
                format!(
                    "unless the server has a policy, its launcher sets the grants; end its {} with `:{held},{grant}`",
                    schema.variable()
                )
            }),
            Some(_) => None,
            None => {
                let mut declared = schemas.iter().flat_map(|schema| &schema.errors);
                declared
                    .find(|each| each.decl.wire_name == fault.code)
                    .map(|error| error.decl.docs.clone())
            }
        };
        format!("{fault}\n{}", advice.unwrap_or_default()).trim_end().to_owned()
    }

    fn not_a_method(&self, schemas: &[Schema]) -> Option<String> {
        let name = &self.method;
        let mut exports = schemas.iter().flat_map(|schema| &schema.exports);
        if let Some(export) = exports.find(|each| each.decl.wire_name == *name) {
            let reader =
                if export.kind == ExportKind::Derived { "derived.read" } else { "store.read" };
            return Some(format!(
                "`{name}` is an export; read it with: {reader} '{{\"name\": \"{name}\"}}'"
            ));
        }
        let mut events = schemas.iter().flat_map(|schema| &schema.events);
        events.any(|each| each.decl.wire_name == *name).then(|| {
            format!("`{name}` is an event; follow it with `seamwire watch --classes {name}`")
        })
    }
}
