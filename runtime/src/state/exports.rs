//! The catalogue of exports, and what each one holds. Everything is JSON by the time it is here, so a
//! read computes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::Grants;
use crate::Json;
use crate::session::{EXPORT_DIGEST_LABEL, ExportClass, ExportInfo, ExportKind};
use crate::wire::write::built_in;

/// What the catalogue says of an export.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Description {
    pub(crate) name: &'static str,
    pub(crate) label: &'static str,
    pub(crate) is_view: bool,
    pub(crate) max_bytes: u32,
    pub(crate) requires: &'static [&'static str],
    /// It comes from a schema, not from the app.
    pub(crate) declared: bool,
}

/// The items of a collection. A clone is a snapshot: a later write copies the list of pointers.
#[derive(Clone, Default)]
pub(crate) struct Items {
    list: Arc<Vec<Arc<Json>>>,
    bytes: usize,
}

impl Items {
    pub(crate) fn as_slice(&self) -> &[Arc<Json>] {
        &self.list
    }

    /// Its size as one JSON array.
    pub(crate) fn json_bytes(&self) -> usize {
        self.bytes + self.list.len().max(1) + 1
    }

    pub(crate) fn to_json(&self) -> Result<Json, crate::Invalid> {
        let items: Vec<_> = self.list.iter().map(|item| item.as_str()).collect();
        Json::from_bytes(format!("[{}]", items.join(",")).into_bytes())
    }

    /// `range` must lie within the items.
    pub(crate) fn splice(&mut self, range: std::ops::Range<usize>, with: Vec<Arc<Json>>) {
        let size =
            |items: &[Arc<Json>]| items.iter().map(|item| item.as_str().len()).sum::<usize>();
        self.bytes = self.bytes - size(&self.list[range.clone()]) + size(&with);
        Arc::make_mut(&mut self.list).splice(range, with);
    }
}

pub(crate) struct Slot {
    pub(crate) description: Description,
    pub(crate) kind: ExportKind,
    /// Worked out when a server starts, since only then are the grants numbered.
    pub(crate) grants: Grants,
    pub(crate) version: u64,
    /// A value or derived value, once it is set.
    pub(crate) value: Option<Arc<Json>>,
    pub(crate) dirty: bool,
    pub(crate) items: Items,
}

impl Slot {
    pub(crate) fn new(description: Description, kind: ExportKind) -> Self {
        Self {
            description,
            kind,
            grants: Grants::default(),
            version: 0,
            value: None,
            dirty: false,
            items: Items::default(),
        }
    }

    pub(crate) fn info(&self) -> ExportInfo {
        let Description { name, label, is_view, max_bytes, .. } = self.description;
        let class = if is_view { ExportClass::View } else { ExportClass::Domain };
        ExportInfo {
            name: Some(name.to_owned()),
            class,
            kind: self.kind,
            schema: label.to_owned(),
            version: self.version,
            max_bytes,
        }
    }
}

pub(crate) type Catalogue = BTreeMap<&'static str, Slot>;

/// An export's entry in the digest. `name` is empty unless the scope is `named`.
pub(crate) fn digest_entry(scope: &str, address: &str, info: &ExportInfo) -> String {
    let word = |json: Vec<u8>| String::from_utf8_lossy(&json).replace('"', "");
    let (class, kind) = (word(built_in(&info.class)), word(built_in(&info.kind)));
    let name = info.name.as_deref().unwrap_or_default();
    [scope, address, &class, &kind, &info.schema, name, &info.max_bytes.to_string()].join("\0")
}

/// The `export_schema_digest`: it covers what is exported, and no value or version.
pub(crate) fn digest(catalogue: &Catalogue, scoped: &BTreeSet<String>) -> String {
    let named = catalogue.iter().map(|(name, slot)| digest_entry("named", name, &slot.info()));
    let mut entries: Vec<_> = named.chain(scoped.iter().cloned()).collect();
    entries.sort_unstable();
    format!(
        "sha256:{}",
        crate::hex(&Sha256::digest(format!("{EXPORT_DIGEST_LABEL}\0{}", entries.join("\n"))))
    )
}
