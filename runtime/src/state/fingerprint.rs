//! Telling a retry from a different request under the same ID.
//!
//! Key order, spacing and escapes make no difference. The spelling of a number does, and absent
//! parameters differ from `{}`. Retries are rare, so a short request is kept as it came, and is brought
//! into canonical form only if its ID comes again. Binary parameters must be the same bytes.

use sha2::{Digest, Sha256};

use crate::Encoding;
use crate::encoding::View;
use crate::json::Key;

/// With this, a fingerprint has 128 bytes. A larger one is moved by `memmove`, which was a tenth of a small call.
const KEPT_BYTES: usize = 125;

pub(crate) enum Fingerprint {
    Kept { bytes: [u8; KEPT_BYTES], method: u8, len: u8, encoding: Encoding },
    Hashed([u8; 32]),
}

impl Fingerprint {
    /// JSON must be valid, and of bounded depth.
    #[inline]
    pub(crate) fn new(method: &str, params: Option<View<'_>>) -> Self {
        let (encoding, params) = params.unwrap_or(View::Json("")).parts();
        let (method, len) = (method.as_bytes(), method.len() + params.len());
        if len > KEPT_BYTES {
            return Self::Hashed(hash(method, encoding, params));
        }
        let mut bytes = [0; KEPT_BYTES];
        bytes[..method.len()].copy_from_slice(method);
        bytes[method.len()..len].copy_from_slice(params);
        Self::Kept { bytes, method: method.len() as u8, len: len as u8, encoding }
    }

    fn canonical(&self) -> [u8; 32] {
        match self {
            Self::Hashed(hash) => *hash,
            Self::Kept { bytes, method, len, encoding } => {
                let (method, params) = bytes[..usize::from(*len)].split_at(usize::from(*method));
                hash(method, *encoding, params)
            }
        }
    }

    pub(crate) fn matches(&self, other: &Self) -> bool {
        self.canonical() == other.canonical()
    }
}

fn hash(method: &[u8], encoding: Encoding, mut params: &[u8]) -> [u8; 32] {
    let mut start = [&method.len().to_le_bytes(), method, &[encoding as u8]].concat();
    if encoding == Encoding::Json {
        write_canonical(&mut std::mem::take(&mut params), &mut start);
    }
    Sha256::new_with_prefix(start).chain_update(params).finalize().into()
}

/// Moves the next value from `json` to `out`, compact and with its members sorted. It is written by hand
/// because serde_json cannot give the spelling of a number without reading each level again.
fn write_canonical(json: &mut &[u8], out: &mut Vec<u8>) {
    let is_filler = |byte: &u8| byte.is_ascii_whitespace() || matches!(byte, b',' | b':');
    let skip_filler =
        |json: &mut &[u8]| *json = &json[json.iter().take_while(|byte| is_filler(byte)).count()..];
    skip_filler(json);
    match json.first() {
        Some(&open @ (b'[' | b'{')) => {
            *json = &json[1..];
            out.push(open);
            let mut members = Vec::new();
            while {
                skip_filler(json);
                !matches!(json.first(), None | Some(b']' | b'}'))
            } {
                if open == b'[' {
                    write_canonical(json, out);
                } else {
                    let mut member = Vec::new();
                    (0..2).for_each(|_key_then_value| write_canonical(json, &mut member));
                    members.push(member);
                }
            }
            members.sort_unstable();
            members.iter().for_each(|member| out.extend_from_slice(member));
            out.extend(json.split_off_first());
        }
        Some(b'"') => write_string(json, out),
        _ => {
            let len = json
                .iter()
                .take_while(|byte| !is_filler(byte) && !matches!(byte, b']' | b'}'))
                .count();
            out.extend_from_slice(json.split_off(..len).unwrap_or_default());
        }
    }
    out.push(b',');
}

fn write_string(json: &mut &[u8], out: &mut Vec<u8>) {
    let mut strings = serde_json::Deserializer::from_slice(json).into_iter();
    let text = strings.next().and_then(Result::ok).map(|Key(text)| text).unwrap_or_default();
    out.push(b'"');
    out.extend(text.len().to_le_bytes());
    out.extend_from_slice(text.as_bytes());
    *json = json.get(strings.byte_offset().max(1)..).unwrap_or_default();
}

#[cfg(test)]
mod tests {
    use super::*;

    fn same(a: Option<&str>, b: Option<&str>) -> bool {
        Fingerprint::new("m", a.map(View::Json)).matches(&Fingerprint::new("m", b.map(View::Json)))
    }

    #[test]
    fn only_meaning_and_number_spelling_count() {
        let plain = Some(r#"{"a":[1,{"x":"é","y":null}],"b":true}"#);
        let padded = format!(
            r#"{{ "b" : true,{} "\u0061": [ 1 , {{"y":null, "x":"\u00e9"}} ] }}"#,
            " ".repeat(KEPT_BYTES)
        );
        assert!(same(plain, Some(&padded)));
        assert!(!same(Some(r#"{"a":1}"#), Some(r#"{"a":1.0}"#)));
        assert!(!same(Some(r#"{"a":1}"#), Some(r#"{"a":"1"}"#)));
        assert!(!same(Some(r#"{"a":[1,2]}"#), Some(r#"{"a":[2,1]}"#)));
        assert!(!same(Some(r#"{"a":[[1],2]}"#), Some(r#"{"a":[[1,2]]}"#)));
        assert!(!same(Some(r#"{"a":[1,2]}"#), Some(r#"{"a":[12]}"#)));
        assert!(!same(Some(r#"{"a":1,"b":2}"#), Some(r#"{"a":2,"b":1}"#)));
        assert!(!same(Some(r#"{"a":["]\"",1]}"#), Some(r#"{"a":["]\"",2]}"#)));
        assert!(!same(None, Some("{}")));
        assert!(!Fingerprint::new("m", None).matches(&Fingerprint::new("n", None)));
    }
}
