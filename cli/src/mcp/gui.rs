//! The few tools for a driven GUI, which `gui.seam` declares.

use std::sync::LazyLock;

use rmcp::model::{CallToolResult, ContentBlock};
use seamwire::{Connection, Json};
use seamwire_drive::client::ldp::session::Address;
use seamwire_drive::client::{read_export, selector};
use seamwire_schema::model::Side;
use seamwire_schema::{Diagnostics, Schema};
use serde_json::{Value, json};

use super::calls::Failed;
use super::handler::exports;
use crate::output::{Outcome, failed};

/// How long a screenshot waits for an animation to end.
const SETTLING_MS: u32 = 1000;

pub(super) fn schema() -> Outcome<&'static Schema> {
    static SCHEMA: LazyLock<Result<Schema, Diagnostics>> =
        LazyLock::new(|| seamwire_schema::compile_text("gui.seam", include_str!("gui.seam")));
    SCHEMA.as_ref().map_err(failed)
}

/// Checked, with their defaults, and with each selector as `drive.seam` takes it.
fn parameters(tool: &str, given: &Json) -> Result<Value, Failed> {
    let schema = schema()?;
    let method = schema.methods.iter().find(|method| method.decl.name == tool);
    let ty = &method.ok_or_else(|| failed("there is no such tool"))?.params;
    let read = schema.from_json(ty, &given.to()?, Side::Server).map_err(failed)?;
    let mut params = json!(schema.to_json(ty, &read));
    for name in ["target", "to"] {
        if let Some(written) = params[name].as_str() {
            params[name] =
                json!(selector(written).map_err(|error| failed(format!("`{name}`: {error}")))?);
        }
    }
    Ok(params)
}

async fn ask(connection: &Connection, method: &str, params: &Value) -> Result<Value, Failed> {
    Ok(connection.start_json(method, &Json::new(params)?).await?.to()?)
}

fn text(text: impl Into<String>) -> CallToolResult {
    CallToolResult::success(vec![ContentBlock::text(text)])
}

fn rename(params: &mut Value, from: &str, to: &str) {
    if let Some(value) = params.as_object_mut().and_then(|params| params.remove(from)) {
        params[to] = value;
    }
}

pub(super) async fn call(
    connection: &Connection,
    tool: &str,
    given: &Json,
) -> Result<CallToolResult, Failed> {
    let mut params = parameters(tool, given)?;
    let (method, params) = match tool {
        "outline" => {
            rename(&mut params, "target", "from");
            return outline(connection, &params).await.map(text);
        }
        "screenshot" => return screenshot(connection, &params).await,
        "state" => return state(connection, params["name"].as_str()).await.map(text),
        "run_command" => {
            let listed = ask(connection, "cmd.list", &json!({})).await?;
            let Some(id) = params["id"].as_str() else {
                return Ok(text(listed["commands"].to_string()));
            };
            let command = listed["commands"]
                .as_array()
                .into_iter()
                .flatten()
                .find(|command| command["id"] == id);
            let command = command.ok_or_else(|| {
                failed(format!("there is no command `{id}`; leave `id` out to list them"))
            })?;
            ("cmd.execute", json!({ "name": id, "version": command["version"] }))
        }
        "wait" => {
            let mut widget = json!({ "target": params["target"], "states": [params["state"]] });
            for part in ["name", "value"].into_iter().filter(|part| params[part].is_string()) {
                widget[part] = params[part].clone();
            }
            (
                "ui.wait",
                json!({ "until": { "widget": widget }, "timeout_ms": params["timeout_ms"] }),
            )
        }
        "click" => {
            // What another client left the app with is no default that anyone would expect.
            params["device"] = "mouse".into();
            ("ui.click", params)
        }
        "scroll" if params["delta_x"].is_null() && params["delta_y"].is_null() => {
            ("ui.reveal", params)
        }
        "scroll" => ("ui.scroll", params),
        "hover" => ("ui.hover", params),
        "fill" => ("ui.fill", params),
        "drag" => ("ui.drag", params),
        _ => ("ui.keys", params),
    };
    ask(connection, method, &params).await?;
    // The action has run, whatever comes of this. It may have closed the app.
    Ok(text(match outline(connection, &json!({ "visible_only": true })).await {
        Ok(outline) => format!("Done. In view now:\n{outline}"),
        Err(Failed::NotSent(cause) | Failed::Other(cause)) => {
            format!("Done. The outline cannot be read now: {cause}")
        }
    }))
}

async fn outline(connection: &Connection, params: &Value) -> Result<String, Failed> {
    let outline = ask(connection, "ui.outline", params).await?;
    let advice = if outline["truncated"] == true {
        "(cut short; ask for the outline of one widget)"
    } else {
        ""
    };
    Ok(format!("{}{advice}", outline["text"].as_str().unwrap_or_default()))
}

async fn screenshot(connection: &Connection, params: &Value) -> Result<CallToolResult, Failed> {
    // An app that is parked, or never rests, is taken as it is.
    drop(ask(connection, "ui.wait", &json!({ "until": "idle", "timeout_ms": SETTLING_MS })).await);
    let shot = ask(connection, "ui.screenshot", params).await?;
    let size = format!(
        "{} × {} pixels, {} to a unit of the window's coordinates",
        shot["width"], shot["height"], shot["scale"]
    );
    let image = ContentBlock::image(shot["png"].as_str().unwrap_or_default(), "image/png");
    Ok(CallToolResult::success(vec![image, ContentBlock::text(size)]))
}

async fn state(connection: &Connection, name: Option<&str>) -> Result<String, Failed> {
    let Some(name) = name else {
        let lines = exports(connection)
            .await?
            .into_iter()
            .map(|(name, label)| format!("{name}: {label}\n"));
        return Ok(lines.collect());
    };
    Ok(read_export(connection, Address { name: Some(name.to_owned()), ..Address::default() })
        .await?
        .to_string())
}
