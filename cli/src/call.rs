//! `call`

use std::io::Read;

use clap::Args;
use seamwire::session::GrantDenied;
use seamwire::{CallError, Connection, Json};
use seamwire_schema::Schema;
use seamwire_schema::model::ExportKind;

use crate::output::{Failure, Outcome, failed, print_json};
use crate::server::ServerArgs;

/// More than any server takes by default, so that the server's own limit is the one that is named.
const STDIN_BYTES: u64 = 256 << 20;

const EXAMPLES: &str = "\
An operation is awaited, and Ctrl-C cancels it. If it yields, each item is printed on a line before the result.

Examples:
  seamwire call --socket c.sock counter.add '{\"by\": 5}'
  seamwire call --protocol counter store.read '{\"name\": \"counter.value\"}'";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Call {
    /// The method or operation, as `seamwire describe` lists it
    method: String,

    /// Its parameters as a JSON object, or `-` to read them from stdin
    #[arg(value_name = "JSON", default_value = "{}")]
    params: String,

    #[command(flatten)]
    server: ServerArgs,
}

impl Call {
    pub(crate) fn run(self) -> Outcome {
        let params = self.params()?;
        self.server.with_connection(async |connection| {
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
            let result = result.map_err(|error| {
                let advice = self.advice(&error, &schemas, connection);
                failed([error.to_string()].into_iter().chain(advice).collect::<Vec<_>>().join("\n"))
            })?;
            print_json(result.as_str())
        })
    }

    fn params(&self) -> Outcome<Json> {
        let mut text = self.params.clone();
        if text == "-" {
            text.clear();
            (std::io::stdin().take(STDIN_BYTES).read_to_string(&mut text)).map_err(|error| {
                Failure::Usage(format!("cannot read the parameters from stdin: {error}"))
            })?;
        }
        let advice = match text.contains(['“', '”', '‘', '’']) {
            true => "replace the curly quotes with plain ones",
            false => "write an object, in single quotes for the shell: '{\"name\": \"value\"}'",
        };
        match text.trim_start_matches('\u{feff}').parse::<Json>() {
            Ok(json) if json.as_str().starts_with('{') => Ok(json),
            Ok(_) => Err(Failure::Usage(format!("the parameters are not an object; {advice}"))),
            Err(invalid) => {
                Err(Failure::Usage(format!("the parameters are not JSON: {invalid}; {advice}")))
            }
        }
    }

    fn advice(
        &self,
        error: &CallError,
        schemas: &[Schema],
        connection: &Connection,
    ) -> Option<String> {
        let (CallError::Failed(fault), name) = (error, &self.method) else { return None };
        if fault.is::<GrantDenied>() {
            let grants = [connection.welcome().grants.join(","), fault.detail.clone()?].join(",");
            return Some(format!(
                "the server's launcher sets the grants; end its {} with `:{grants}`",
                schemas.first()?.variable()
            ));
        }
        let declared = schemas
            .iter()
            .flat_map(|schema| &schema.errors)
            .find(|each| each.decl.wire_name == fault.code);
        if fault.detail.is_none() {
            return declared.map(|error| error.decl.docs.clone()).filter(|docs| !docs.is_empty());
        }
        if !fault.is::<seamwire::session::ProtocolUnknownMethod>() {
            return None;
        }
        if let Some(export) = schemas
            .iter()
            .flat_map(|schema| &schema.exports)
            .find(|each| each.decl.wire_name == *name)
        {
            let reader =
                if export.kind == ExportKind::Derived { "derived.read" } else { "store.read" };
            return Some(format!(
                "`{name}` is an export; read it with: {reader} '{{\"name\": \"{name}\"}}'"
            ));
        }
        let is_event = schemas
            .iter()
            .flat_map(|schema| &schema.events)
            .any(|each| each.decl.wire_name == *name);
        is_event.then(|| {
            format!("`{name}` is an event; follow it with `seamwire watch --classes {name}`")
        })
    }
}
