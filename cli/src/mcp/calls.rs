//! A tool's call, made on the server. Dropping its future cancels an operation.

use rmcp::model::CallToolResult;
use seamwire::{CallError, Connection, Json};
use serde_json::{Value, json};

use super::bridge::Link;
use super::gui;
use super::tools::{Offer, Style};
use crate::output::Failure;
use crate::server::Server;

/// What one result holds of a stream. More would fill an agent's context.
const ITEMS: usize = 1000;
const ITEM_BYTES: usize = 256 << 10;

pub(super) enum Failed {
    /// It did not run, so it can be made on a new link.
    NotSent(String),
    Other(String),
}

impl From<Failure> for Failed {
    fn from(failure: Failure) -> Self {
        Self::Other(failure.into_message())
    }
}

impl From<seamwire::Invalid> for Failed {
    fn from(invalid: seamwire::Invalid) -> Self {
        Self::Other(invalid.to_string())
    }
}

impl From<CallError> for Failed {
    fn from(error: CallError) -> Self {
        match error {
            CallError::NotSent(_) => Self::NotSent(error.to_string()),
            CallError::OutcomeUnknown { cause, .. } => Self::Other(format!(
                "the call may or may not have run, so check before you repeat it: {cause}"
            )),
            _ => Self::Other(error.to_string()),
        }
    }
}

#[derive(Default)]
struct Items {
    taken: Vec<Value>,
    bytes: usize,
}

impl Items {
    /// Keeps an item, unless there is no room.
    fn take(&mut self, json: &str) -> bool {
        self.bytes += json.len();
        let fits = self.taken.is_empty() || (self.taken.len() < ITEMS && self.bytes <= ITEM_BYTES);
        self.taken.extend(fits.then(|| serde_json::from_str(json).unwrap_or_default()));
        fits
    }

    fn truncated(self) -> Value {
        json!({ "items": self.taken, "truncated": true })
    }
}

pub(super) async fn make(
    link: &Link,
    offer: &Offer,
    params: &Json,
) -> Result<CallToolResult, Failed> {
    let name = &offer.name;
    let result = match &link.server {
        Server::Session(connection) if offer.style == Style::Gui => {
            return gui::call(connection, name, params).await;
        }
        Server::Session(connection) if offer.style == Style::Yielding => {
            stream(connection, name, params).await?
        }
        Server::Session(connection) => connection.start_json(name, params).await?.to()?,
        Server::JsonRpc(server) => {
            server.send(name, params.clone()).await?.map_or(Ok(json!({})), |result| result.to())?
        }
        Server::Messages(server) => {
            let (mut replies, mut items) = (server.open(name, params).await?, Items::default());
            loop {
                match replies.next().await? {
                    Some(reply) if items.take(&reply.to_string()) => {}
                    Some(_) => break items.truncated(),
                    None => break json!({ "items": items.taken }),
                }
            }
        }
    };
    Ok(CallToolResult::structured(if offer.style == Style::Wrapped {
        json!({ "result": result })
    } else {
        result
    }))
}

async fn stream(connection: &Connection, name: &str, params: &Json) -> Result<Value, Failed> {
    let (mut running, mut items) = (connection.start_json(name, params), Items::default());
    while let Some(item) = running.next().await {
        if !items.take(item.as_str()) {
            return Ok(items.truncated());
        }
    }
    Ok(json!({ "items": items.taken, "result": running.await?.to::<Value>()? }))
}
