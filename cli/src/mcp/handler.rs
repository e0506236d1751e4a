//! MCP's own requests.

use std::sync::Arc;

use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{RoleServer, ServerHandler};
use seamwire::{Connection, Json};
use seamwire_drive::client::ldp::session::Address;
use seamwire_drive::client::read_export;
use serde_json::{Value, json};

use super::bridge::{Bridge, Link};
use super::calls::{self, Failed};
use crate::server::Server;

const EXPORTS: &str = "seamwire://export/";
/// Pages of the catalogue that are read. A GUI lists its widgets' exports there too.
const EXPORT_PAGES: usize = 64;

pub(super) struct Handler(pub(super) Arc<Bridge>);

type Context = RequestContext<RoleServer>;

/// The name and the type of each export that the session may see.
pub(super) async fn exports(connection: &Connection) -> Result<Vec<(String, String)>, Failed> {
    let (mut all, mut params) = (Vec::new(), json!({}));
    for _ in 0..EXPORT_PAGES {
        let page: Value = connection.call_json("store.list", &Json::new(&params)?).await?.to()?;
        let named = |export: &Value| {
            Some((export["name"].as_str()?.to_owned(), export["schema"].as_str()?.to_owned()))
        };
        all.extend(page["exports"].as_array().into_iter().flatten().filter_map(named));
        let Some(next) = page.get("next") else { break };
        params = json!({ "offset": next });
    }
    Ok(all)
}

fn uri(export: &str) -> String {
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"._-".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    format!("{EXPORTS}{}", export.bytes().map(escape).collect::<String>())
}

impl Handler {
    /// If the link turns out to have ended before anything was sent, this is done again on a new one.
    async fn on_link<T, F>(&self, work: impl Fn(Arc<Link>) -> F) -> Result<T, String>
    where
        F: Future<Output = Result<T, Failed>>,
    {
        let attempt = async || {
            let unreachable = |cause| Failed::Other(format!("the app cannot be reached: {cause}"));
            work(self.0.link().await.map_err(|failure| unreachable(failure.into_message()))?).await
        };
        let outcome = match attempt().await {
            Err(Failed::NotSent(_)) => attempt().await,
            outcome => outcome,
        };
        outcome.map_err(|(Failed::NotSent(cause) | Failed::Other(cause))| cause)
    }

    async fn call(&self, name: &str, params: &Json) -> CallToolResult {
        let called = self.on_link(|link| async move {
            let unknown = || Failed::Other(format!("there is no tool `{name:.64}`, or its grant was not given; list the tools again"));
            calls::make(&link, link.catalogue.find(name).ok_or_else(unknown)?, params).await
        });
        let mut result = called.await.unwrap_or_else(|cause| {
            let code = cause.split(':').next().unwrap_or_default();
            let docs = self.0.latest().and_then(|link| link.catalogue.docs.get(code).cloned());
            let text = format!("{cause}\n{}", docs.unwrap_or_default());
            CallToolResult::error(vec![ContentBlock::text(text.trim_end())])
        });
        result.content.splice(..0, self.0.take_notice().map(ContentBlock::text));
        result
    }

    async fn resources(&self) -> Result<Vec<Resource>, String> {
        self.on_link(|link| async move {
            let has_read = |connection: &Connection| {
                connection.welcome().grants.iter().any(|grant| grant == "read")
            };
            let all = match &link.server {
                Server::Session(connection) if has_read(connection) => exports(connection).await?,
                _ => Vec::new(),
            };
            let describe = |(name, label): (String, String)| {
                let docs = link.catalogue.docs.get(&name).cloned().unwrap_or_default();
                let description = format!("{docs} Its type is `{label}`.");
                Resource::new(uri(&name), name)
                    .with_description(description.trim())
                    .with_mime_type("application/json")
            };
            Ok(all.into_iter().map(describe).collect())
        })
        .await
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().enable_tool_list_changed();
        let mut info = ServerConfig::new(
            capabilities.enable_resources().enable_resources_list_changed().build(),
        );
        info.server_info = Implementation::new("seamwire", env!("CARGO_PKG_VERSION"));
        info.instructions = self.0.latest().map(|link| link.catalogue.instructions.clone());
        info
    }

    /// While the app is down, these are the tools that it last had.
    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let link = self.0.link().await.ok().or_else(|| self.0.latest());
        let offers = link.iter().flat_map(|link| &link.catalogue.offers);
        Ok(ListToolsResult::with_all_items(offers.map(|offer| offer.tool.clone()).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let params = Json::new(&request.arguments.unwrap_or_default());
        let params =
            params.map_err(|invalid| ErrorData::invalid_params(invalid.to_string(), None))?;
        let result = context.ct.run_until_cancelled(self.call(&request.name, &params)).await;
        Ok(result
            .unwrap_or_else(|| CallToolResult::error(vec![ContentBlock::text("it was cancelled")]))
            .into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        // An app that is down has none, and the client hears when it is up.
        Ok(ListResourcesResult::with_all_items(self.resources().await.unwrap_or_default()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let all = self.resources().await.map_err(|cause| ErrorData::internal_error(cause, None))?;
        let Some(Resource { name, .. }) = all.iter().find(|resource| resource.uri == request.uri)
        else {
            return Err(ErrorData::resource_not_found(
                "there is no such export; list the resources again",
                None,
            ));
        };
        let read = self.on_link(|link| async move {
            let Server::Session(connection) = &link.server else {
                return Err(Failed::Other("it has no exports".to_owned()));
            };
            Ok(read_export(connection, Address { name: Some(name.clone()), ..Address::default() })
                .await?)
        });
        let value = read.await.map_err(|cause| ErrorData::internal_error(cause, None))?;
        let contents =
            ResourceContents::text(value.as_str(), request.uri).with_mime_type("application/json");
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    /// A client of MCP before 2026-07-28 hears of changes unasked.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let (peer, mut changes) = (context.peer, self.0.changes());
        tokio::spawn(async move {
            while changes.changed().await.is_ok()
                && peer.notify_tool_list_changed().await.is_ok()
                && peer.notify_resource_list_changed().await.is_ok()
            {}
        });
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        let mut offered = SubscriptionFilter::new();
        (offered.tools_list_changed, offered.resources_list_changed) = (Some(true), Some(true));
        Some(offered.intersection(requested))
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = self.0.changes();
        let telling = async {
            while changes.changed().await.is_ok() {
                // Each fails if the client did not ask for it.
                let _ = context.sink().notify_tool_list_changed().await;
                let _ = context.sink().notify_resource_list_changed().await;
            }
        };
        tokio::select! {
            () = telling => Ok(()),
            () = context.cancelled() => Ok(()),
        }
    }
}
