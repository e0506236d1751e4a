//! `store.watch`
//!
//! It keeps no history, only the version that it last sent of each export. So a slow watcher skips values
//! and never falls behind.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::store::{readable, visible};
use crate::hub::Published;
use crate::server::call::{Caller, Items, Operation};
use crate::session::*;
use crate::state::exports::{self, Slot};
use crate::{Answer, Json};

/// What is taken under the hub's lock. Copying its JSON needs none.
struct Taken {
    name: &'static str,
    version: u64,
    dirty: bool,
    value: Option<Arc<Json>>,
    items: exports::Items,
}

pub(super) async fn watch(
    operation: Operation,
    names: Vec<String>,
    mut out: Items<ExportValue>,
) -> Answer<(), StoreWatchError> {
    let (caller, mut sent) = (&operation.caller, BTreeMap::new());
    let mut changes = caller.shared.hub.export_changes();
    loop {
        let (taken, cursor, cut) = {
            let published = caller.shared.hub.published();
            (
                take_changed(caller, &published, &names, &mut sent)?,
                published.log.head(),
                published.stamp.cut,
            )
        };
        let count = taken.len();
        for (at, Taken { name, version, dirty, value, items }) in taken.into_iter().enumerate() {
            let value = value.map_or_else(|| items.to_json(), |value| Ok(Json::clone(&value)))?;
            out.send(&ExportValue {
                name: name.to_owned(),
                version,
                dirty,
                value,
                cursor,
                cut,
                more: at + 1 < count,
            })
            .await?;
        }
        drop(operation.unless_cancelled(changes.changed()).await?);
    }
}

fn take_changed(
    caller: &Caller,
    published: &Published,
    names: &[String],
    sent: &mut BTreeMap<&'static str, (u64, bool)>,
) -> Answer<Vec<Taken>, StoreWatchError> {
    let all = visible(caller, &published.exports)
        .filter(|_| names.is_empty())
        .map(|slot| slot.description.name);
    let mut taken = Vec::new();
    for name in all.map(|name| -> &str { name }).chain(names.iter().map(String::as_str)) {
        let Slot { description, version, dirty, value, items, .. } =
            readable(caller, &published.exports, Some(name))?;
        if sent.insert(description.name, (*version, *dirty)) != Some((*version, *dirty)) {
            taken.push(Taken {
                name: description.name,
                version: *version,
                dirty: *dirty,
                value: value.clone(),
                items: items.clone(),
            });
        }
    }
    Ok(taken)
}
