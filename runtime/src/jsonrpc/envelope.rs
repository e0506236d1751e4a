//! The objects round parameters and results.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use super::error::RpcError;
use super::profile::Profile;
use crate::json::{self, Key, Members};
use crate::registry::Kind;
use crate::{Invalid, Json};

/// The longest ID, in characters.
const ID_CHARS: usize = 128;

/// Checks that a frame is JSON that means the same to every reader.
pub(super) fn parse<'a>(body: &'a [u8], profile: &Profile) -> Result<&'a str, String> {
    let text = str::from_utf8(body).map_err(|_| "the message is not UTF-8")?;
    check_depth(text, profile)?;
    json::check_strictly(text).map_err(|error| format!("the message is not JSON: {error}"))?;
    Ok(text.trim_ascii())
}

fn check_depth(message: &str, &Profile { json_depth, .. }: &Profile) -> Result<(), String> {
    match json::has_containers_deeper(message, json_depth) {
        true => Err(format!("the message is deeper than the {json_depth} of `json_depth`")),
        false => Ok(()),
    }
}

/// Checks what is about to be sent, since the peer would end the connection over it.
pub(super) fn check_limits(message: &str, profile: &Profile) -> Result<(), String> {
    match (message.len(), profile.frame_bytes) {
        (bytes, limit) if bytes <= limit => check_depth(message, profile),
        (bytes, limit) => {
            Err(format!("a message of {bytes} bytes is over the {limit} of `frame_bytes`"))
        }
    }
}

struct Object<'a>(Members<'a>);

impl<'a> Object<'a> {
    fn read(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok().map(Self)
    }

    fn take(&mut self, name: &'static str) -> Option<&'a str> {
        self.0.remove(&Key(name.into())).map(RawValue::get)
    }

    fn take_as<T: DeserializeOwned>(&mut self, name: &'static str) -> Option<T> {
        serde_json::from_str(self.take(name)?).ok()
    }

    fn is_version_two(&mut self) -> bool {
        self.take_as::<String>("jsonrpc").is_some_and(|version| version == "2.0")
    }
}

/// A request or a notification.
pub(super) struct Asked {
    /// As JSON. A number keeps its spelling, and a string has one spelling.
    pub(super) id: Option<String>,
    pub(super) method: String,
    pub(super) params: String,
}

/// What is not run. `id` is what its error echoes.
pub(super) struct Refused {
    pub(super) id: Option<String>,
    pub(super) code: i64,
    pub(super) cause: &'static str,
}

impl Refused {
    pub(super) fn invalid(id: Option<String>, cause: &'static str) -> Self {
        Self { id, code: RpcError::INVALID_REQUEST, cause }
    }

    pub(super) fn reply(&self) -> String {
        failure(self.id.as_deref().unwrap_or("null"), &RpcError::new(self.code, self.cause))
    }
}

fn read_id(raw: &str, profile: &Profile) -> Result<String, &'static str> {
    let (text, is_free) = (serde_json::from_str::<String>(raw).ok(), !profile.has_unique_ids);
    match text {
        Some(text) if (usize::from(!is_free)..=ID_CHARS).contains(&text.chars().count()) => {
            Ok(Value::from(text).to_string())
        }
        _ if !is_free => Err("`id` must be a string of 1 to 128 characters"),
        None if raw.len() <= ID_CHARS && !raw.starts_with(['{', '[', 't', 'f']) => {
            Ok(raw.to_owned())
        }
        _ => Err("`id` must be a number, null, or a string of up to 128 characters"),
    }
}

pub(super) fn read_request(text: &str, profile: &Profile) -> Result<Asked, Refused> {
    let unnamed = |cause| Refused::invalid(None, cause);
    let mut object = Object::read(text).ok_or(unnamed("a request must be an object"))?;
    let id = object.take("id").map(|raw| read_id(raw, profile)).transpose().map_err(unnamed)?;
    let refused = |cause| Refused::invalid(id.clone(), cause);
    if !object.is_version_two() {
        return Err(refused("`jsonrpc` must be \"2.0\""));
    }
    let method: String =
        object.take_as("method").ok_or_else(|| refused("`method` must be a string"))?;
    let params = match object.take("params") {
        Some(params) if params.starts_with('{') || profile.has_object_params => params,
        None if profile.has_object_params => return Err(refused("a request must have `params`")),
        None | Some("null") => "{}",
        Some(params) if params.starts_with('[') => params,
        Some(_) => return Err(refused("`params` must be an object or an array")),
    };
    if profile.has_exact_members && !object.0.is_empty() {
        return Err(refused("a request has only `jsonrpc`, `id`, `method` and `params`"));
    }
    let is_notification = || profile.protocol.find(Kind::ClientNotification, &method).is_some();
    if profile.has_unique_ids && id.is_none() && !is_notification() {
        return Err(refused("a request must have an `id`"));
    }
    Ok(Asked { id, method, params: params.to_owned() })
}

/// What a server sends.
pub(super) enum Told {
    Reply {
        id: Value,
        outcome: Result<Json, RpcError>,
    },
    /// With an `id`, as JSON, it is a request.
    Event {
        id: Option<String>,
        name: String,
        params: Json,
    },
}

pub(super) fn read_told(text: &str) -> Option<Told> {
    let json = |raw: &str| raw.parse::<Json>().ok();
    let mut object = Object::read(text)?;
    object.is_version_two().then_some(())?;
    if let Some(name) = object.take_as("method") {
        let params = json(object.take("params").unwrap_or("{}"))?;
        return Some(Told::Event {
            id: object.take("id").and_then(json).map(|id| id.to_string()),
            name,
            params,
        });
    }
    let id = object.take_as("id")?;
    let outcome = match (object.take("result"), object.take("error")) {
        (Some(result), None) => Ok(json(result)?),
        (None, Some(error)) => {
            let mut error = Object::read(error)?;
            let (code, message) = (error.take_as("code")?, error.take_as("message")?);
            Err(RpcError { code, message, data: error.take("data").and_then(json) })
        }
        _ => return None,
    };
    Some(Told::Reply { id, outcome })
}

/// What has an `id` and no `method`. One that is malformed is an error, so that nothing waits on for it.
pub(super) fn read_reply(text: &str) -> Option<(Value, Result<Json, RpcError>)> {
    if let Some(Told::Reply { id, outcome }) = read_told(text) {
        return Some((id, outcome));
    }
    let mut object = Object::read(text)?;
    let cause = "the reply must have `jsonrpc`, and either `result` or `error`";
    let id = object.take("method").is_none().then(|| object.take_as("id"))??;
    Some((id, Err(RpcError::new(RpcError::INVALID_REQUEST, cause))))
}

pub(super) fn success(id: &str, result: &Json) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)
}

pub(super) fn failure(id: &str, error: &RpcError) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{}}}"#, error.to_json())
}

pub(super) fn unsendable(id: &str, cause: &str) -> String {
    let cause = format!("the call ran, and its reply cannot be sent: {cause}");
    failure(id, &RpcError::new(RpcError::INTERNAL, cause))
}

/// A notification, if it has no `id`.
pub(super) fn request(
    id: Option<u64>,
    method: &str,
    params: &Json,
    profile: &Profile,
) -> Result<String, Invalid> {
    let id = id.map(|id| format!(r#""id":"{id}","#)).unwrap_or_default();
    let message =
        format!(r#"{{"jsonrpc":"2.0",{id}"method":{},"params":{params}}}"#, Value::from(method));
    check_limits(&message, profile).map(|()| message).map_err(Invalid::new)
}
