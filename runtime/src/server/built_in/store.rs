//! `store.*` and `derived.read`

use super::or_default;
use super::subscriptions::require;
use crate::invalid::did_you_mean;
use crate::server::call::Caller;
use crate::session::*;
use crate::state::exports::{Catalogue, Slot};
use crate::state::snapshots::Frozen;
use crate::{Answer, Failure, Json, SchemaError};

fn index(offset: u64) -> usize {
    offset.try_into().unwrap_or(usize::MAX)
}

fn visible<'a>(
    caller: &Caller,
    exports: &'a Catalogue,
) -> impl Iterator<Item = &'a Slot> + Clone + use<'a> {
    let held = caller.session.viewer.grants;
    exports.values().filter(move |slot| held.covers(slot.grants))
}

pub(super) fn list(caller: &Caller, params: &StoreList) -> StoreListResult {
    let published = caller.shared.hub.published();
    let mut rest = visible(caller, &published.exports).skip(index(params.offset));
    let exports: Vec<_> = rest
        .by_ref()
        .take(or_default(params.limit, StoreList::default().limit))
        .map(Slot::info)
        .collect();
    StoreListResult { next: rest.next().map(|_| params.offset + exports.len() as u64), exports }
}

/// The export of this name, if the caller may read it with this method and it is within its budget.
fn readable<'a, E>(
    caller: &Caller,
    exports: &'a Catalogue,
    name: Option<&str>,
    derived: bool,
) -> Answer<&'a Slot, E>
where
    E: From<StateUnexported> + From<StateWrongKind> + From<ResourceLimit> + From<GrantDenied>,
{
    let name = name.ok_or_else(|| Failure::invalid_params("`name`: is missing"))?;
    let slot = exports.get(name).ok_or_else(|| {
        let advice = did_you_mean(name, visible(caller, exports).map(|slot| slot.description.name));
        StateUnexported.with_detail(format!("there is no export `{name:.128}`; {advice}"))
    })?;
    require(caller, slot.grants)?;
    if (slot.kind == ExportKind::Derived) != derived {
        let method = if derived { "store.read" } else { "derived.read" };
        return Err(StateWrongKind.with_detail(format!("read `{name}` with `{method}`")));
    }
    let bytes = slot.value.as_ref().map_or(slot.items.json_bytes(), |value| value.as_str().len());
    within(bytes, slot.description.max_bytes as usize, "bytes", "max_bytes")?;
    within(
        slot.items.as_slice().len(),
        caller.shared.limits.collection_items,
        "items",
        "collection_items",
    )?;
    Ok(slot)
}

fn within<E: From<ResourceLimit>>(
    count: usize,
    limit: usize,
    unit: &str,
    name: &str,
) -> Answer<(), E> {
    if count <= limit {
        Ok(())
    } else {
        Err(ResourceLimit.with_detail(format!("it has {count} {unit}, and `{name}` is {limit}")))
    }
}

pub(super) fn derived(
    caller: &Caller,
    address: Address,
) -> Answer<DerivedReading, DerivedReadError> {
    let published = caller.shared.hub.published();
    let slot = readable(caller, &published.exports, address.name.as_deref(), true)?;
    let (value, dirty, version) = (slot.value.clone(), slot.dirty, slot.version);
    drop(published);
    Ok(DerivedReading {
        address: address.name.unwrap_or_default(),
        value: value.as_deref().cloned().unwrap_or_default(),
        dirty,
        version,
    })
}

pub(super) fn read(caller: &Caller, params: StoreRead) -> Answer<Reading, StoreReadError> {
    let (shared, session) = (&caller.shared, caller.session.viewer.session);
    let (start, now) = (index(params.offset), shared.platform.now());
    let end = start.saturating_add(or_default(params.limit, StoreRead::default().limit));
    let mut published = shared.hub.published();
    let frozen = match &params.snapshot {
        Some(handle) => (published.snapshots.read(session, handle, end, now)).ok_or_else(|| {
            ArtifactExpired.with_detail(
                "the snapshot is unknown or has expired; read from the first page again",
            )
        })?,
        None => {
            let slot = readable(caller, &published.exports, params.name.as_deref(), false)?;
            if start > 0 {
                return Err(Failure::invalid_params(
                    "`offset`: needs the `snapshot` of the first page",
                ));
            }
            let (name, version) = (slot.description.name, slot.version);
            if let Some(value) = slot.value.clone() {
                drop(published);
                return Ok(Reading::Value {
                    address: name.to_owned(),
                    value: Json::clone(&value),
                    version,
                });
            }
            Frozen { name, version, items: slot.items.clone() }
        }
    };
    drop(published);

    let all = frozen.items.as_slice();
    let page = &all[start.min(all.len())..end.min(all.len())];
    let bytes = page.iter().map(|item| item.as_str().len() + 1).sum();
    within(bytes, shared.limits.store_page_bytes, "bytes in this page", "store_page_bytes")?;
    let next = (end < all.len()).then_some(end as u64);
    let snapshot = match params.snapshot {
        None if next.is_some() => Some(
            (shared.hub.published().snapshots.hold(session, frozen.clone(), &shared.limits, now))
                .map_err(|limit| {
                ResourceLimit
                    .with_detail(format!("`{limit}` is used up; finish an earlier read, or wait"))
            })?,
        ),
        given => given,
    };
    let (offset, total) = (params.offset, all.len() as u64);
    let value = Page { items: page.iter().map(|item| Json::clone(item)).collect(), offset, total };
    Ok(Reading::Page {
        address: frozen.name.to_owned(),
        value,
        version: frozen.version,
        total,
        offset,
        snapshot,
        next,
    })
}
