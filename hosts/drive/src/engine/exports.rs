//! The app's named exports: encoded at the end of each frame, and published when they differ.

use std::sync::Arc;

use seamwire::export::{self, Collection, Derived, Handle, Value};
use seamwire::{Batch, Hub, Invalid, Json, StartError};

use super::observe::Exported;
use crate::surface::{Declared, Encode, Source, Test};

pub(super) struct Published<A: ?Sized> {
    encode: Encode<A>,
    outlet: Outlet<A>,
    last: Exported,
    was_dirty: bool,
    has_complained: bool,
}

enum Outlet<A: ?Sized> {
    Value(Value<Json>),
    Items(Collection<Json>),
    Derived(Derived<Json>, Test<A>),
}

fn register<H: Handle<Item = Json>>(hub: &Hub, declared: &Declared) -> Result<H, StartError> {
    // An app declares its exports once, and the catalogue lasts as long as it does.
    let label = String::leak(declared.schema.clone());
    let export = export::Export::new(declared.name, label).budget(declared.max_bytes);
    hub.export(if declared.is_view { export.view() } else { export })
}

impl<A: ?Sized> Published<A> {
    pub(super) fn new(
        hub: &Hub,
        declared: &Declared,
        source: Source<A>,
    ) -> Result<Self, StartError> {
        let (encode, outlet, blank) = match source {
            Source::Value(encode) => (encode, Outlet::Value(register(hub, declared)?), "null"),
            Source::Items(encode) => (encode, Outlet::Items(register(hub, declared)?), "[]"),
            Source::Derived(encode, is_dirty) => {
                (encode, Outlet::Derived(register(hub, declared)?, is_dirty), "null")
            }
        };
        let last =
            Exported { name: declared.name, max_bytes: declared.max_bytes, json: blank.into() };
        let published = Self { encode, outlet, last, was_dirty: false, has_complained: false };
        // A server needs a value to start. No client sees this one, since none is let in before a frame.
        let mut batch = hub.batch();
        published
            .put(&mut batch, blank, false)
            .map_err(|invalid| StartError::new(invalid.to_string()))?;
        batch.commit();
        Ok(published)
    }

    /// An export that cannot be encoded keeps its last value.
    pub(super) fn update(&mut self, app: &A, batch: &mut Batch<'_>) -> Exported {
        if let Err(cause) = self.try_update(app, batch)
            && !std::mem::replace(&mut self.has_complained, true)
        {
            eprintln!(
                "drive: the export `{}` keeps its last value, since the new one is no JSON: {cause}",
                self.last.name
            );
        }
        self.last.clone()
    }

    fn try_update(
        &mut self,
        app: &A,
        batch: &mut Batch<'_>,
    ) -> Result<(), Box<dyn std::error::Error>> {
        let json = (self.encode)(app)?;
        let is_dirty = matches!(&self.outlet, Outlet::Derived(_, is_dirty) if is_dirty(app));
        if (&*json, is_dirty) != (&*self.last.json, self.was_dirty) {
            self.put(batch, &json, is_dirty)?;
            (self.last.json, self.was_dirty) = (Arc::from(json), is_dirty);
        }
        Ok(())
    }

    fn put(&self, batch: &mut Batch<'_>, json: &str, is_dirty: bool) -> Result<(), Invalid> {
        let json: Json = json.parse()?;
        match &self.outlet {
            Outlet::Value(value) => batch.set(value, &json),
            Outlet::Items(items) => batch.set_items(items, &json.to::<Vec<Json>>()?),
            Outlet::Derived(derived, _) => batch.set_derived(derived, &json, is_dirty),
        }
    }
}
