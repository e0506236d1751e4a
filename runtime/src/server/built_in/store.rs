//! `store.*` and `derived.read`

use super::subscriptions::require;
use super::{at_one_cut, or_default};
use crate::invalid::did_you_mean;
use crate::server::call::{Call, Caller};
use crate::session::*;
use crate::state::exports::{Catalogue, Slot};
use crate::state::snapshots::Frozen;
use crate::{Answer, Failure, Json, SchemaError};

fn index(offset: u64) -> usize {
    offset.try_into().unwrap_or(usize::MAX)
}

pub(super) fn visible<'a>(
    caller: &Caller,
    exports: &'a Catalogue,
) -> impl Iterator<Item = &'a Slot> + Clone + use<'a> {
    let held = caller.session.viewer.grants;
    exports.values().filter(move |slot| held.covers(slot.grants))
}

pub(super) fn list(call: &Call, params: &StoreList) -> StoreListResult {
    at_one_cut(call, |published| {
        let mut rest = visible(&call.caller, &published.exports).skip(index(params.offset));
        let limit = or_default(params.limit, StoreList::default().limit);
        let exports: Vec<_> = rest.by_ref().take(limit).map(Slot::info).collect();
        StoreListResult { next: rest.next().map(|_| params.offset + exports.len() as u64), exports }
    })
}

/// The export of this name, if the caller may read it and it is within its budget.
pub(super) fn readable<'a, E>(
    caller: &Caller,
    exports: &'a Catalogue,
    name: Option<&str>,
) -> Answer<&'a Slot, E>
where
    E: From<StateUnexported> + From<ResourceLimit> + From<GrantDenied>,
{
    let name = name.ok_or_else(|| Failure::invalid_params("`name`: is missing"))?;
    let slot = exports.get(name).ok_or_else(|| {
        let advice = did_you_mean(name, visible(caller, exports).map(|slot| slot.description.name));
        StateUnexported.with_detail(format!("there is no export `{name:.128}`; {advice}"))
    })?;
    require(caller, slot.grants)?;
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

/// The same, if it is also of the kind that this method reads.
fn readable_as<'a, E>(
    caller: &Caller,
    exports: &'a Catalogue,
    name: Option<&str>,
    derived: bool,
) -> Answer<&'a Slot, E>
where
    E: From<StateUnexported> + From<StateWrongKind> + From<ResourceLimit> + From<GrantDenied>,
{
    let slot = exports
        .get(name.unwrap_or_default())
        .filter(|slot| caller.session.viewer.grants.covers(slot.grants));
    if let Some(slot) = slot.filter(|slot| (slot.kind == ExportKind::Derived) != derived) {
        let method = if derived { "store.read" } else { "derived.read" };
        return Err(
            StateWrongKind.with_detail(format!("read `{}` with `{method}`", slot.description.name))
        );
    }
    readable(caller, exports, name)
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

pub(super) fn derived(call: &Call, address: Address) -> Answer<DerivedReading, DerivedReadError> {
    let (value, dirty, version) = at_one_cut(call, |published| {
        readable_as::<DerivedReadError>(
            &call.caller,
            &published.exports,
            address.name.as_deref(),
            true,
        )
        .map(|slot| (slot.value.clone(), slot.dirty, slot.version))
    })?;
    Ok(DerivedReading {
        address: address.name.unwrap_or_default(),
        value: value.as_deref().cloned().unwrap_or_default(),
        dirty,
        version,
    })
}

pub(super) fn read(call: &Call, params: StoreRead) -> Answer<Reading, StoreReadError> {
    let caller = &call.caller;
    let (shared, session) = (&caller.shared, caller.session.viewer.session);
    let (start, now) = (index(params.offset), shared.platform.now());
    let end = start.saturating_add(or_default(params.limit, StoreRead::default().limit));
    let (frozen, value) = at_one_cut(call, |published| -> Answer<_, StoreReadError> {
        if let Some(handle) = &params.snapshot {
            let advice = "the snapshot is unknown or has expired; read from the first page again";
            let frozen = published.snapshots.read(session, handle, end, now);
            return Ok((frozen.ok_or_else(|| ArtifactExpired.with_detail(advice))?, None));
        }
        let slot = readable_as(caller, &published.exports, params.name.as_deref(), false)?;
        if start > 0 {
            return Err(Failure::invalid_params(
                "`offset`: needs the `snapshot` of the first page",
            ));
        }
        let (name, version) = (slot.description.name, slot.version);
        Ok((Frozen { name, version, items: slot.items.clone() }, slot.value.clone()))
    })?;
    if let Some(value) = value {
        let (address, version) = (frozen.name.to_owned(), frozen.version);
        return Ok(Reading::Value { address, value: Json::clone(&value), version });
    }

    let all = frozen.items.as_slice();
    let page = &all[start.min(all.len())..end.min(all.len())];
    let bytes = page.iter().map(|item| item.as_str().len() + 1).sum();
    within(bytes, shared.limits.store_page_bytes, "bytes in this page", "store_page_bytes")?;
    let next = (end < all.len()).then_some(end as u64);
    let snapshot = match params.snapshot {
        None if next.is_some() => Some(
            (shared.hub.published().snapshots.hold(
                caller.session.viewer,
                frozen.clone(),
                &shared.limits,
                now,
            ))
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
