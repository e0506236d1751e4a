//! State that clients can read.
//!
//! An [`Export`] names a piece of state and its type. Generated code has one for each `export` in the
//! schema, in its `exports` module. [`Hub::export`] turns it into a handle for the app, and
//! [`Connection::read`](crate::Connection::read) reads it from a client.
//!
//! A handle encodes what it is given at once, and fails if that breaks the schema. Each change is a
//! new version and a `state.changed` event.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::session::ExportKind;
use crate::state::exports::{Description, Slot};
use crate::{Hub, Invalid, Json};

/// The most that any export may take as JSON.
const LARGEST_BUDGET: u32 = 16 << 20;

/// The name and type of an export. `H` is [`Value`], [`Collection`] or [`Derived`].
pub struct Export<H: Handle> {
    pub(crate) description: Description,
    encode: fn(&H::Item) -> Result<Json, Invalid>,
    pub(crate) decode: fn(&str) -> Result<H::Item, Invalid>,
}

impl<H: Handle> Export<H> {
    /// An export that the app adds beside those of the schema. It needs `read` and may take 64 KiB.
    ///
    /// `label` is what the catalogue calls its type, such as `int` or `array<Task>`.
    pub fn new(name: &'static str, label: &'static str) -> Self
    where
        H::Item: Serialize + DeserializeOwned,
    {
        let description = Description {
            name,
            label,
            is_view: false,
            max_bytes: 64 << 10,
            requires: &["read"],
            declared: false,
        };
        Self {
            description,
            encode: |item| Json::new(item),
            decode: |json| serde_json::from_str(json).map_err(|error| Invalid::from_serde(&error)),
        }
    }

    #[doc(hidden)]
    pub const fn declared(
        name: &'static str,
        label: &'static str,
        encode: fn(&H::Item) -> Result<Json, Invalid>,
        decode: fn(&str) -> Result<H::Item, Invalid>,
    ) -> Self {
        let description = Description {
            name,
            label,
            is_view: false,
            max_bytes: 0,
            requires: &[],
            declared: true,
        };
        Self { description, encode, decode }
    }

    /// Sets the grants that it takes to see it, beside the `read` that every read needs.
    pub const fn requires(mut self, grants: &'static [&'static str]) -> Self {
        self.description.requires = grants;
        self
    }

    /// Sets the most that it may take as JSON, up to 16 MiB. Reading a larger one fails.
    pub const fn budget(mut self, bytes: u32) -> Self {
        self.description.max_bytes = if bytes < LARGEST_BUDGET { bytes } else { LARGEST_BUDGET };
        self
    }

    /// Marks it as a fact about how the app is shown, not as the app's data.
    pub const fn view(mut self) -> Self {
        self.description.is_view = true;
        self
    }

    /// Its name on the wire.
    pub const fn name(&self) -> &'static str {
        self.description.name
    }
}

impl<H: Handle> Clone for Export<H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<H: Handle> Copy for Export<H> {}

impl<H: Handle> fmt::Debug for Export<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Export").field(&self.name()).finish()
    }
}

/// What a client has read of an export.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Versioned<T> {
    /// The value, or the items.
    pub value: T,
    /// Rises with each change.
    pub version: u64,
    /// It is derived, and its inputs have changed since it was computed.
    pub dirty: bool,
}

/// [`Value`], [`Collection`] or [`Derived`]. Do not implement it.
pub trait Handle: Sized {
    /// The type of the value, or of one item.
    type Item;

    #[doc(hidden)]
    const KIND: ExportKind;

    #[doc(hidden)]
    fn new(hub: Hub, export: Export<Self>) -> Self;
}

macro_rules! handles {
    ($($(#[$docs:meta])* $handle:ident;)*) => {$(
        $(#[$docs])*
        pub struct $handle<T> {
            hub: Hub,
            pub(crate) name: &'static str,
            pub(crate) encode: fn(&T) -> Result<Json, Invalid>,
        }

        impl<T> Handle for $handle<T> {
            type Item = T;

            const KIND: ExportKind = ExportKind::$handle;

            fn new(hub: Hub, export: Export<Self>) -> Self {
                Self { hub, name: export.name(), encode: export.encode }
            }
        }

        impl<T> Clone for $handle<T> {
            fn clone(&self) -> Self {
                Self { hub: self.hub.clone(), ..*self }
            }
        }

        impl<T> fmt::Debug for $handle<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($handle)).field(&self.name).finish()
            }
        }
    )*};
}

handles! {
    /// The app's handle on an export that is read whole.
    Value;
    /// The app's handle on an export that is read in pages. It starts empty.
    Collection;
    /// The app's handle on a value that it computes from others, and that may be out of date.
    Derived;
}

/// A new state for an export.
pub(crate) enum Change {
    Value { json: Arc<Json>, dirty: bool },
    Items(Vec<Arc<Json>>),
}

impl Change {
    pub(crate) fn value(json: Json, dirty: bool) -> Self {
        Self::Value { json: Arc::new(json), dirty }
    }

    /// True if that makes a new version.
    pub(crate) fn apply(self, slot: &mut Slot) -> bool {
        match self {
            Self::Value { json, dirty } => {
                slot.dirty = dirty;
                slot.value.replace(Arc::clone(&json)) != Some(json)
            }
            Self::Items(items) => {
                let (len, is_new) = (slot.items.as_slice().len(), slot.items.as_slice() != items);
                if is_new {
                    slot.items.splice(0..len, items);
                }
                is_new
            }
        }
    }
}

fn store(hub: &Hub, name: &'static str, json: Json) -> Result<(), Invalid> {
    hub.change(name, |slot| Ok(Change::value(json, false).apply(slot)))
}

impl<T> Value<T> {
    /// Replaces the value. Setting the same one again is no change.
    pub fn set(&self, value: &T) -> Result<(), Invalid> {
        store(&self.hub, self.name, (self.encode)(value)?)
    }
}

impl<T> Derived<T> {
    /// Stores a freshly computed value.
    pub fn set(&self, value: &T) -> Result<(), Invalid> {
        store(&self.hub, self.name, (self.encode)(value)?)
    }

    /// Says that its inputs have changed. Readers get the old value, marked as dirty, until `set`.
    pub fn mark_dirty(&self) {
        if let Some(slot) = self.hub.published().exports.get_mut(self.name) {
            slot.dirty = true;
        }
        self.hub.tell_of_export_change();
    }
}

impl<T> Collection<T> {
    /// Replaces all the items. Setting the same ones again is no change.
    pub fn set<'a>(&self, items: impl IntoIterator<Item = &'a T>) -> Result<(), Invalid>
    where
        T: 'a,
    {
        self.edit(|len| 0..len, items)
    }

    /// Adds an item at the end.
    pub fn push(&self, item: &T) -> Result<(), Invalid> {
        self.edit(|len| len..len, [item])
    }

    /// Replaces the items in `range` with `items`, as one version. That also inserts and removes.
    pub fn splice<'a>(
        &self,
        range: Range<usize>,
        items: impl IntoIterator<Item = &'a T>,
    ) -> Result<(), Invalid>
    where
        T: 'a,
    {
        self.edit(|_| range, items)
    }

    pub(crate) fn encode_all<'a>(
        &self,
        items: impl IntoIterator<Item = &'a T>,
    ) -> Result<Vec<Arc<Json>>, Invalid>
    where
        T: 'a,
    {
        items.into_iter().map(|item| (self.encode)(item).map(Arc::new)).collect()
    }

    fn edit<'a>(
        &self,
        range: impl FnOnce(usize) -> Range<usize>,
        items: impl IntoIterator<Item = &'a T>,
    ) -> Result<(), Invalid>
    where
        T: 'a,
    {
        let new = self.encode_all(items)?;
        self.hub.change(self.name, |slot| {
            let all = slot.items.as_slice();
            let range = range(all.len());
            let outside = || {
                Invalid::new(format!(
                    "{range:?} is not within the {} items of `{}`",
                    all.len(),
                    self.name
                ))
            };
            let is_new = *all.get(range.clone()).ok_or_else(outside)? != new;
            if is_new {
                slot.items.splice(range, new);
            }
            Ok(is_new)
        })
    }
}
