//! Reading what a server sends. Fields that a client does not know are ignored.

use std::borrow::Cow;
use std::fmt::{self, Formatter};

use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::frame::{Frame, Kind};
use super::take_number;
use crate::codec::{self, Reader, canonical, named};
use crate::encoding::View;
use crate::json::Key;
use crate::session::Fault;
use crate::{Encoding, Invalid};

pub(crate) enum Message<'a> {
    /// `id` is `None` if the server could not read the request's.
    Response {
        version: u32,
        id: Option<u64>,
        outcome: Result<View<'a>, Box<Fault>>,
    },
    /// In a line, this is a response.
    Receipt {
        id: u64,
    },
    /// In a line, this is a notification.
    Item {
        id: u64,
        item: View<'a>,
    },
    Notification {
        method: Cow<'a, str>,
        params: &'a str,
    },
}

#[derive(Default)]
struct Parts<'a> {
    version: u32,
    id: Option<u64>,
    method: Option<Cow<'a, str>>,
    body: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
    ok: Option<bool>,
    non_admitted: bool,
}

/// A success in the order that servers write it. Its result is left unread, with the rest of the line.
fn usual_success(line: &str) -> Option<Message<'_>> {
    let mut rest = line.strip_prefix(r#"{"v":"#)?;
    let version = take_number(&mut rest)?.try_into().ok()?;
    rest = rest.strip_prefix(r#","id":""#)?;
    let id = Some(take_number(&mut rest)?);
    Some(Message::Response {
        version,
        id,
        outcome: Ok(View::Json(rest.strip_prefix(r#"","ok":true,"result":"#)?)),
    })
}

pub(crate) fn parse(line: &[u8]) -> Result<Message<'_>, Invalid> {
    let line = str::from_utf8(line).map_err(|error| Invalid::from_serde(&error))?;
    if let Some(success) = usual_success(line) {
        return Ok(success);
    }
    let mut input = serde_json::Deserializer::from_str(line);
    let parts =
        input.deserialize_map(Parts::default()).and_then(|parts| input.end().map(|()| parts));
    let Parts { version, id, method, body, error, ok, non_admitted } =
        parts.map_err(|error| Invalid::from_serde(&error))?;
    let body = body.map(RawValue::get);
    match (method, ok, error) {
        (Some(method), ..) => Ok(Message::Notification { method, params: body.unwrap_or("{}") }),
        (_, Some(true), _) => {
            Ok(Message::Response { version, id, outcome: Ok(View::Json(body.unwrap_or("null"))) })
        }
        (_, Some(false), Some(error)) => {
            let mut fault: Fault = codec::from_json(named(), error.get(), Reader::Client)?;
            fault.non_admitted |= non_admitted;
            Ok(Message::Response { version, id, outcome: Err(Box::new(fault)) })
        }
        _ => Err(Invalid::new("it is neither a response nor a notification")),
    }
}

/// This client says hello in JSON, so errors and notifications come as that.
pub(crate) fn unframe(
    frame: &[u8],
    encoding: Encoding,
    version: u32,
) -> Result<Message<'_>, Invalid> {
    let frame = Frame::read(encoding, frame)?;
    let (id, body) = (frame.id, frame.view(encoding)?);
    let response =
        |outcome| Message::Response { version, id: Some(id).filter(|&id| id != 0), outcome };
    Ok(match (frame.kind, body) {
        (Kind::Result, _) => response(Ok(body)),
        (Kind::Error, _) => response(Err(Box::new(body.decode(named(), Reader::Client)?))),
        (Kind::Receipt, _) => Message::Receipt { id },
        (Kind::Item, item) => Message::Item { id, item },
        (Kind::Call, View::Json(params)) => {
            Message::Notification { method: frame.method.into(), params }
        }
        (Kind::Call, _) => return Err(Invalid::new("a notification is not JSON")),
    })
}

impl<'de> Visitor<'de> for Parts<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut input: A) -> Result<Self, A::Error> {
        while let Some(Key(key)) = input.next_key()? {
            match &*key {
                "v" => self.version = input.next_value()?,
                "id" => self.id = canonical(&input.next_value::<Key<'de>>()?.0),
                "method" => self.method = Some(input.next_value::<Key<'de>>()?.0),
                "result" | "params" => self.body = Some(input.next_value()?),
                "error" => self.error = Some(input.next_value()?),
                "ok" => self.ok = Some(input.next_value()?),
                "non_admitted" => self.non_admitted = input.next_value()?,
                _ => input.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        Ok(self)
    }
}
