//! Telling a retry from a different request under the same ID.
//!
//! Key order, spacing and escapes make no difference. The spelling of a number does, and absent
//! parameters differ from `{}`. Retries are rare, so a short request is kept as it came, and is brought
//! into canonical form only if its ID comes again.

use sha2::{Digest, Sha256};

use crate::json::Key;

const KEPT_BYTES: usize = 160;

pub(crate) enum Fingerprint {
    Kept { bytes: [u8; KEPT_BYTES], method: u8, len: u8 },
    Hashed([u8; 32]),
}

impl Fingerprint {
    /// `params` must be valid JSON of bounded depth.
    pub(crate) fn new(method: &str, params: Option<&str>) -> Self {
        let params = params.unwrap_or("");
        let len = method.len() + params.len();
        if len > KEPT_BYTES {
            return Self::Hashed(hash(method, params));
        }
        let mut bytes = [0; KEPT_BYTES];
        bytes[..method.len()].copy_from_slice(method.as_bytes());
        bytes[method.len()..len].copy_from_slice(params.as_bytes());
        Self::Kept { bytes, method: method.len() as u8, len: len as u8 }
    }

    fn canonical(&self) -> [u8; 32] {
        match self {
            Self::Hashed(hash) => *hash,
            Self::Kept { bytes, method, len } => {
                let (method, params) = bytes[..usize::from(*len)].split_at(usize::from(*method));
                hash(&String::from_utf8_lossy(method), &String::from_utf8_lossy(params))
            }
        }
    }

    pub(crate) fn matches(&self, other: &Self) -> bool {
        self.canonical() == other.canonical()
    }
}

fn hash(method: &str, params: &str) -> [u8; 32] {
    let mut text = [&method.len().to_le_bytes(), method.as_bytes()].concat();
    write_canonical(&mut params.as_bytes(), &mut text);
    Sha256::digest(text).into()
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
        Fingerprint::new("m", a).matches(&Fingerprint::new("m", b))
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
