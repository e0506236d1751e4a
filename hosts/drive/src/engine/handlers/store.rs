//! The built-ins that LDP adds to. The wire serves the named exports, and the cut those of widgets.

use seamwire::Call;
use seamwire::session::{Fault, StateUnexported};
use seamwire_protocols::ldp::session::*;
use seamwire_protocols::ldp::{Locator, LocatorUnresolved, Nothing};

use super::page;
use crate::engine::observe::{Cut, selector};
use crate::engine::shared::{Shared, now};
use crate::engine::{Limits, Outcome, invalid};

fn exporter(cut: &Cut, call: &Call, target: Locator) -> Outcome<usize> {
    if target.testid.is_none() && target.key.is_none() {
        return Err(invalid("`target`: a widget's exports are found by `testid` or `key`"));
    }
    cut.tree.resolve(&selector(target, &Limits::of(call))?)
}

/// LDP takes a name for one more kind of locator.
fn unknown_name(fault: Box<Fault>) -> Box<Fault> {
    match fault.is::<StateUnexported>() {
        true => Fault::of(LocatorUnresolved, fault.detail.unwrap_or_default()),
        false => fault,
    }
}

impl Shared {
    pub(super) fn session(&self, call: &Call) -> Outcome<SessionState> {
        let mut state: serde_json::Value = call.built_in("session.state", &Nothing)?;
        state["time_owner"] = serde_json::json!(self.stage().time_owner(now()));
        serde_json::from_value(state).map_err(|error| Fault::of(InternalPanic, error.to_string()))
    }

    pub(super) fn watch(&self, call: &Call, params: &SubWatchParams) -> Outcome<SubWatchResult> {
        let stage = self.stage();
        let mut result: SubWatchResult = call.built_in("sub.watch", params)?;
        if let Some(snapshot) = &mut result.snapshot {
            snapshot.tree_digest = Some(stage.cut.tree_digest.to_string());
            let fields = stage.cut.fields.declared();
            snapshot.stores.extend(fields.map(|(name, info)| (name.to_owned(), info.version)));
        }
        Ok(result)
    }

    pub(super) fn list_exports(&self, call: &Call, params: StoreList) -> Outcome<StoreListResult> {
        let stage = self.stage();
        call.stamp_now();
        let (mut all, mut offset) = (Vec::new(), params.target.is_none().then_some(0));
        while let Some(from) = offset {
            let named: StoreListResult =
                call.built_in("store.list", &StoreList { offset: from, ..StoreList::default() })?;
            all.extend(named.exports);
            offset = named.next;
        }
        let cut = stage.cut.clone();
        drop(stage);
        let widgets = match params.target {
            Some(target) => exporter(&cut, call, target).map(|at| at..at + 1)?,
            None => cut.tree.all(),
        };
        all.extend(widgets.flat_map(|at| cut.fields.of(&cut.tree, at)));
        all.sort_by(|a, b| (&a.name, &a.target, &a.field).cmp(&(&b.name, &b.target, &b.field)));
        let wanted = page(params.offset, params.limit, StoreList::default().limit);
        let next = (wanted.end < all.len()).then_some(wanted.end as u64);
        Ok(StoreListResult {
            exports: all.into_iter().skip(wanted.start).take(wanted.len()).collect(),
            next,
        })
    }

    pub(super) fn read_export(&self, call: &Call, mut params: StoreRead) -> Outcome<Reading> {
        let Some((target, field)) = params.target.take().zip(params.field.take()) else {
            return call.built_in("store.read", &params).map_err(unknown_name);
        };
        let DerivedReading { address, value, version, .. } =
            self.read_field(call, target, &field, ExportKind::Value)?;
        Ok(Reading::Value { address, value, version })
    }

    pub(super) fn read_derived(&self, call: &Call, mut params: Address) -> Outcome<DerivedReading> {
        match params.target.take().zip(params.field.take()) {
            Some((target, field)) => self.read_field(call, target, &field, ExportKind::Derived),
            None => call.built_in("derived.read", &params).map_err(unknown_name),
        }
    }

    fn read_field(
        &self,
        call: &Call,
        target: Locator,
        field: &str,
        kind: ExportKind,
    ) -> Outcome<DerivedReading> {
        let cut = self.cut(call);
        let at = exporter(&cut, call, target)?;
        let (value, version) = cut.fields.read(&cut.tree, at, field, kind)?;
        Ok(DerivedReading {
            address: format!("{}.{field}", cut.tree.path(at)),
            value,
            dirty: false,
            version,
        })
    }
}
