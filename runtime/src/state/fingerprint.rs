//! Telling a retry from a different request under the same ID.
//!
//! Key order, spacing and escapes make no difference. The spelling of a number does, and absent
//! parameters differ from `{}`. Retries are rare, so a short request is kept as it came, and is brought
//! into canonical form only if its ID comes again with other bytes.

use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::json::Key;
use crate::wire::Members;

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
    let mut hasher = Sha256::new();
    absorb_bytes(&mut hasher, b'm', method);
    absorb(&mut hasher, params);
    hasher.finalize().into()
}

/// Each part goes in with its kind and its length, so no two values give the same bytes.
fn absorb_bytes(hasher: &mut Sha256, kind: u8, text: &str) {
    hasher.update([kind]);
    hasher.update(text.len().to_le_bytes());
    hasher.update(text);
}

fn absorb(hasher: &mut Sha256, json: &str) {
    match json.as_bytes().first() {
        Some(b'{') => {
            hasher.update("{");
            for (Key(key), value) in serde_json::from_str::<Members<'_>>(json).unwrap_or_default() {
                absorb_bytes(hasher, b'k', &key);
                absorb(hasher, value.get());
            }
            hasher.update("}");
        }
        Some(b'[') => {
            hasher.update("[");
            for item in serde_json::from_str::<Vec<&RawValue>>(json).unwrap_or_default() {
                absorb(hasher, item.get());
            }
            hasher.update("]");
        }
        Some(b'"') => absorb_bytes(
            hasher,
            b's',
            &serde_json::from_str(json).map_or(json.into(), |Key(text)| text),
        ),
        _ => absorb_bytes(hasher, b'n', json),
    }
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
        assert!(!same(None, Some("{}")));
        assert!(!Fingerprint::new("m", None).matches(&Fingerprint::new("n", None)));
    }
}
