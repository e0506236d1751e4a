//! Where the app stands: the cut, and whatever its protocol adds to `session.Stamp`.

use std::sync::Arc;

use crate::Json;
use crate::json::Members;

/// Fields by their names on the wire.
pub(crate) type Fields = [(String, Json)];

#[derive(Clone, Debug, Default)]
pub(crate) struct Stamp {
    pub(crate) cut: u64,
    /// `None` for most protocols, whose replies then share nothing.
    pub(crate) added: Option<Arc<Fields>>,
}

impl Stamp {
    pub(crate) fn added(&self) -> &Fields {
        self.added.as_deref().unwrap_or_default()
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Json> {
        self.added().iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }
}

/// The members of a JSON object whose names pass `keep`.
pub(crate) fn members(object: &str, keep: impl Fn(&str) -> bool) -> Vec<(String, Json)> {
    let all: Members<'_> = serde_json::from_str(object).unwrap_or_default();
    let kept = all.into_iter().filter(|(name, _)| keep(&name.0));
    kept.filter_map(|(name, value)| {
        Some((name.0.into_owned(), Json::from_raw(value.to_owned(), false).ok()?))
    })
    .collect()
}

/// Writes each field as `,"name":value`.
pub(crate) fn write_fields(out: &mut Vec<u8>, fields: &Fields) {
    for (name, value) in fields {
        out.push(b',');
        // Writing a string to memory cannot fail.
        let _ = serde_json::to_writer(&mut *out, name);
        out.push(b':');
        out.extend_from_slice(value.as_str().as_bytes());
    }
}

/// Adds fields to the object that the last `closers` bytes of `json` close. It must have one already.
pub(crate) fn append_fields(json: &mut Vec<u8>, closers: usize, fields: &Fields) {
    if !fields.is_empty() {
        let end = json.split_off(json.len().saturating_sub(closers));
        write_fields(json, fields);
        json.extend(end);
    }
}
