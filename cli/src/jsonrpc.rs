//! A server on `wire jsonrpc`, for the length of one command.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use seamwire::Json;
use seamwire::jsonrpc::{CallError, Connection, Events, Framing, RpcError};
use seamwire_schema::Schema;
use seamwire_schema::model::Side;
use serde_json::Value;

use crate::output::{Failure, Outcome, failed, print_json};
use crate::params;

pub(crate) struct JsonRpc {
    pub(crate) schema: Schema,
    /// Only a server that describes itself tells them.
    pub(crate) grants: Option<Vec<String>>,
    connection: Connection,
    timeout: Duration,
}

impl JsonRpc {
    pub(crate) async fn connect(
        socket: &Path,
        schema: Schema,
        grants: Option<Vec<String>>,
        timeout: Duration,
    ) -> Outcome<Self> {
        let framing = Framing::from_option(schema.wire.option("framing"));
        let connection = Connection::untyped(socket, framing).await.map_err(failed)?;
        Ok(Self { schema, grants, connection, timeout })
    }

    pub(crate) fn opener(&self) -> Option<&str> {
        self.schema.wire.option("opens_with")
    }

    /// Calls the method that the protocol opens with, if it has one.
    pub(crate) async fn greet(&self, hello: Option<&Path>) -> Outcome {
        match (self.opener(), hello) {
            (None, None) => Ok(()),
            (Some(opener), Some(file)) => {
                self.ask(opener, params::from_file(file)?).await.map(drop)
            }
            (Some(opener), None) => Err(Failure::Usage(format!(
                "this protocol opens with `{opener}`; put its parameters in a file, and give `--hello FILE`"
            ))),
            (None, Some(_)) => Err(Failure::Usage(
                "this protocol has no `opens_with`; leave out `--hello`".to_owned(),
            )),
        }
    }

    pub(crate) async fn call(&self, method: &str, params: Json, hello: Option<&Path>) -> Outcome {
        if hello.is_some() || self.opener() != Some(method) {
            self.greet(hello).await?;
        }
        self.send(method, params).await?.map_or(Ok(()), |result| print_json(result.as_str()))
    }

    /// A notification has no result.
    pub(crate) async fn send(&self, method: &str, params: Json) -> Outcome<Option<Json>> {
        let mut notifications =
            self.schema.notifications.iter().filter(|each| each.sender == Side::Client);
        if notifications.any(|each| each.decl.wire_name == method) {
            return self
                .connection
                .notify_json(method, &params)
                .await
                .map(|()| None)
                .map_err(failed);
        }
        self.ask(method, params).await.map(Some)
    }

    pub(crate) async fn closed(&self) {
        self.connection.ended().await;
    }

    async fn ask(&self, method: &str, params: Json) -> Outcome<Json> {
        let Ok(outcome) =
            tokio::time::timeout(self.timeout, self.connection.call_json(method, &params)).await
        else {
            let waited = humantime::format_duration(self.timeout);
            return Err(failed(format!(
                "`{method}` had no answer in {waited}, and may still run; `--timeout` waits longer"
            )));
        };
        outcome.map_err(|error| match &error {
            CallError::Failed(error) => failed(self.explain(method, error)),
            _ => failed(error),
        })
    }

    fn explain(&self, method: &str, error: &RpcError) -> String {
        if error.code == RpcError::UNKNOWN_METHOD && self.watchable().any(|name| name == method) {
            return format!(
                "`{method}` is an event; follow it with `seamwire watch --classes {method}`"
            );
        }
        let data = error.data.as_ref().map(|data| format!(": {data}")).unwrap_or_default();
        let declared = self.schema.errors.iter().find(|each| each.decl.wire_name == error.message);
        format!("{error}{data}\n{}", declared.map_or("", |error| &error.decl.docs))
            .trim_end()
            .to_owned()
    }

    fn watchable(&self) -> impl Iterator<Item = &str> {
        let notifications =
            self.schema.notifications.iter().filter(|each| each.sender == Side::Server);
        let events = self.schema.events.iter().map(|each| &each.decl);
        events.chain(notifications.map(|each| &each.decl)).map(|decl| decl.wire_name.as_str())
    }

    pub(crate) async fn watch(
        &self,
        classes: Option<&[String]>,
        count: u64,
        hello: Option<&Path>,
    ) -> Outcome {
        let known: Vec<_> = self.watchable().collect();
        if let Some(class) =
            classes.into_iter().flatten().find(|class| !known.contains(&class.as_str()))
        {
            return Err(failed(format!(
                "there is no event `{class}`; there are: {}",
                known.join(", ")
            )));
        }
        let events = self.connection.events();
        self.greet(hello).await?;
        print_events(events, classes, count).await
    }
}

async fn print_events(mut events: Events, classes: Option<&[String]>, mut left: u64) -> Outcome {
    while left > 0 {
        let event = match events.next().await {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => break,
            event => event.map_err(failed)?,
        };
        if classes.is_none_or(|classes| classes.contains(&event.name)) {
            print_json(&format!(
                r#"{{"class":{},"payload":{}}}"#,
                Value::from(&*event.name),
                event.params
            ))?;
            left -= 1;
        }
    }
    Ok(())
}
