//! Reading what a client sends.
//!
//! [`guess`] reads the envelope by hand and takes the rest of the line for `params`, unread. If those
//! then decode into their type, the whole line was valid and has been read once. On any doubt the
//! caller falls back on [`parse`], which is the rule.

use std::borrow::Cow;

use super::frame::{Frame, Kind};
use super::{PARAMS_DEPTH, take_number};
use crate::Encoding;
use crate::codec::canonical;
use crate::encoding::View;
use crate::json::{Key, Members, check_strictly, nests_deeper};

#[derive(Debug, PartialEq)]
pub(crate) struct Envelope<'a> {
    /// `None` in a notification.
    pub(crate) id: Option<u64>,
    pub(crate) method: Cow<'a, str>,
    pub(crate) params: Option<View<'a>>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Rejection {
    Malformed(String),
    /// Malformed, but plainly meant as a notification, which never closes the connection.
    BadNotification(String),
    VersionMismatch,
}

const SPACE: [char; 3] = [' ', '\t', '\r'];

pub(crate) fn guess(line: &str, version: u32) -> Option<Envelope<'_>> {
    let (v, envelope) = in_usual_form(line).or_else(|| in_any_order(line))?;
    let is_too_deep =
        matches!(envelope.params, Some(View::Json(params)) if nests_deeper(params, PARAMS_DEPTH));
    (v == version && !envelope.method.is_empty() && !is_too_deep).then_some(envelope)
}

/// A request as the generated clients write it.
fn in_usual_form(line: &str) -> Option<(u32, Envelope<'_>)> {
    let mut rest = line.strip_prefix(r#"{"v":"#)?.strip_suffix('}')?;
    let v = take_number(&mut rest)?.try_into().ok()?;
    rest = rest.strip_prefix(r#","id":""#)?;
    let id = take_number(&mut rest).filter(|&id| id != 0)?;
    rest = rest.strip_prefix(r#"","method":"#)?;
    let method = plain_text(&mut rest)?.into();
    let params = rest.strip_prefix(r#","params":"#)?;
    let envelope = Envelope { id: Some(id), method, params: Some(View::Json(params)) };
    (params.starts_with('{') && params.ends_with('}')).then_some((v, envelope))
}

fn in_any_order(line: &str) -> Option<(u32, Envelope<'_>)> {
    let mut rest = line.trim_end_matches(SPACE).strip_suffix('}')?.trim_end_matches(SPACE);
    let (mut v, mut id, mut method, mut params) = (None, None, None, None);
    let mut before = '{';
    while !rest.is_empty() {
        skip(&mut rest, before)?;
        before = ',';
        let key = plain_text(&mut rest)?;
        skip(&mut rest, ':')?;
        let repeated = match key {
            "v" => v.replace(take_number(&mut rest)?.try_into().ok()?).is_some(),
            "id" => id.replace(request_id(plain_text(&mut rest)?)?).is_some(),
            "method" => method.replace(plain_text(&mut rest)?).is_some(),
            "params" if rest.starts_with('{') => {
                params.replace(std::mem::take(&mut rest)).is_some()
            }
            _ => return None,
        };
        if repeated {
            return None;
        }
    }
    Some((v?, Envelope { id, method: method?.into(), params: params.map(View::Json) }))
}

fn skip(rest: &mut &str, symbol: char) -> Option<()> {
    *rest = rest.trim_start_matches(SPACE).strip_prefix(symbol)?.trim_start_matches(SPACE);
    Some(())
}

/// A string with no escape in it.
fn plain_text<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let inside = rest.strip_prefix('"')?;
    let (text, after) = inside
        .split_at(inside.bytes().position(|byte| byte == b'"' || byte == b'\\' || byte < b' ')?);
    *rest = after.strip_prefix('"')?;
    Some(text)
}

fn request_id(text: &str) -> Option<u64> {
    canonical(text).filter(|&id| id != 0)
}

pub(crate) fn parse(
    line: &str,
    version: u32,
    is_notification: impl Fn(&str) -> bool,
) -> Result<Envelope<'_>, Rejection> {
    check_strictly(line).map_err(|error| {
        Rejection::Malformed(match nests_deeper(line, PARAMS_DEPTH + 1) {
            true => format!("`params` nests more than {PARAMS_DEPTH} levels deep"),
            false => format!("the line is not strict JSON: {error}"),
        })
    })?;
    let members: Members<'_> = serde_json::from_str(line)
        .map_err(|_| Rejection::Malformed("the line is not an object".to_owned()))?;
    let get = |key: &'static str| members.get(&Key(key.into())).copied().map(|raw| raw.get());
    let text = |key| serde_json::from_str::<Key<'_>>(get(key)?).ok().map(|Key(text)| text);
    let method = text("method").filter(|name| !name.is_empty());
    let notifies = get("id").is_none() && method.as_deref().is_some_and(is_notification);
    let malformed = if notifies { Rejection::BadNotification } else { Rejection::Malformed };

    let is_integer = |v: &str| v.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    match get("v") {
        Some(v) if canonical(v) == Some(version) => {}
        v if !notifies && v.is_none_or(is_integer) => return Err(Rejection::VersionMismatch),
        _ => return Err(malformed(format!("`v` must be the number {version}"))),
    }
    if let Some(Key(unknown)) =
        members.keys().find(|Key(key)| !matches!(&**key, "v" | "id" | "method" | "params"))
    {
        return Err(malformed(format!("`{unknown:.64}` is not a field of the envelope")));
    }
    let id = text("id").as_deref().and_then(request_id);
    if id.is_none() && !notifies {
        return Err(malformed(
            "`id` must be a decimal string from \"1\" up, with no leading zero".to_owned(),
        ));
    }
    let method = method.ok_or_else(|| malformed("`method` must be a name".to_owned()))?;
    let params = get("params").map(check_params).transpose().map_err(malformed)?;
    Ok(Envelope { id, method, params })
}

/// `params` must be JSON.
fn check_params(params: &str) -> Result<View<'_>, String> {
    if !params.trim_ascii_start().starts_with('{') {
        Err("`params` must be an object".to_owned())
    } else if nests_deeper(params, PARAMS_DEPTH) {
        Err(format!("`params` nests more than {PARAMS_DEPTH} levels deep"))
    } else {
        Ok(View::Json(params))
    }
}

pub(crate) fn unframe(frame: &[u8], encoding: Encoding) -> Result<Envelope<'_>, Rejection> {
    let malformed = |cause: &dyn std::fmt::Display| {
        Rejection::Malformed(format!("the frame is malformed: {cause}"))
    };
    let frame = Frame::read(encoding, frame).map_err(|invalid| malformed(&invalid))?;
    if frame.kind != Kind::Call || frame.method.is_empty() {
        return Err(malformed(&"it must be a call, with a `method`"));
    }
    let params = match frame.view(encoding).map_err(|invalid| malformed(&invalid))? {
        View::Json("") => None,
        View::Json(text) => {
            check_strictly(text).map_err(|error| malformed(&error))?;
            Some(check_params(text).map_err(|cause| malformed(&cause))?)
        }
        binary => Some(binary),
    };
    Ok(Envelope { id: Some(frame.id).filter(|&id| id != 0), method: frame.method.into(), params })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guess_whose_params_are_valid_is_what_the_rule_gives() {
        let seeds = [
            r#"{"v":2,"id":"17","method":"a.b","params":{"x":[1,{"y":"}"}]}}"#,
            r#" { "method" : "note" , "v": 2 , "params": {} } "#,
            r#"{"id":"1","v":2,"method":"é"}"#,
        ];
        let debris: Vec<char> = "{}[]\",:\\ \t\u{c}012-.evid".chars().collect();
        let mut random = fastrand::Rng::with_seed(3);
        let mut trusted = 0;
        for round in 0..60_000 {
            let mut chars: Vec<char> = seeds[round % seeds.len()].chars().collect();
            for _ in 0..random.usize(0..3) {
                let at = random.usize(..chars.len());
                let with = random.bool().then(|| debris[random.usize(..debris.len())]);
                chars.splice(at..at + random.usize(0..2), with);
            }
            let line: String = chars.into_iter().collect();
            let is_valid =
                |params| matches!(params, View::Json(text) if check_strictly(text).is_ok());
            if let Some(guessed) = guess(&line, 2).filter(|found| found.params.is_none_or(is_valid))
            {
                assert_eq!(parse(&line, 2, |_| true), Ok(guessed), "{line}");
                trusted += 1;
            }
        }
        assert!(trusted > 20_000, "the fast path was taken only {trusted} times");
    }
}
