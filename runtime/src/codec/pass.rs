//! What one pass over a value keeps track of.

use std::cell::{Cell, RefCell};
use std::fmt::Display;

use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

use super::Reader;
use crate::Invalid;

/// Named types inside one another. It keeps a recursive value from exhausting the stack.
const DEPTH: u32 = 128;
/// How many times over a value's text may be read to tell its unions apart. Without a bound, nested
/// untagged unions would take exponential time.
const REREADS: usize = 64;
/// What a second reading costs beside its text.
const REREAD_OVERHEAD: usize = 64;

/// The state of one encoding or decoding.
pub struct Pass {
    pub(super) reader: Cell<Reader>,
    /// A union's tag and variant, for the record that comes next to write or to skip.
    pub(super) tag: Cell<Option<(&'static str, &'static str)>>,
    depth: Cell<u32>,
    /// Bytes that may still be read again, while a union is being told apart.
    rereads: Cell<Option<usize>>,
    /// serde's errors cannot carry a path, and postcard's not even a message, so both are kept here.
    failure: RefCell<Option<Invalid>>,
}

pub(super) struct Level<'a>(&'a Cell<u32>);

impl Drop for Level<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1);
    }
}

impl Pass {
    pub(super) fn new(reader: Reader) -> Self {
        Self {
            reader: Cell::new(reader),
            tag: Cell::new(None),
            depth: Cell::new(0),
            rereads: Cell::new(None),
            failure: RefCell::new(None),
        }
    }

    pub(super) fn is_strict(&self) -> bool {
        self.reader.get() == Reader::Server
    }

    pub(super) fn descend(&self) -> Result<Level<'_>, String> {
        if self.depth.get() >= DEPTH {
            return Err(self.refuse(Invalid::new(format!("nests more than {DEPTH} levels deep"))));
        }
        self.depth.set(self.depth.get() + 1);
        Ok(Level(&self.depth))
    }

    /// Records why the pass fails, and returns the message for serde's own error.
    #[cold]
    pub(super) fn refuse(&self, invalid: Invalid) -> String {
        self.failure.borrow_mut().insert(invalid).to_string()
    }

    #[cold]
    pub(super) fn fail<E: de::Error>(&self, cause: impl Into<String>) -> E {
        E::custom(self.refuse(Invalid::new(cause)))
    }

    /// Notes that `error` arose within `step`, on its way out.
    #[cold]
    pub(super) fn within<E: Display>(&self, step: impl Display, error: E) -> E {
        self.failure.replace(Some(self.explain(&error).within(step)));
        error
    }

    #[cold]
    pub(super) fn explain(&self, error: &dyn Display) -> Invalid {
        self.located().unwrap_or_else(|| Invalid::from_serde(error))
    }

    pub(super) fn located(&self) -> Option<Invalid> {
        self.failure.take()
    }

    pub(super) fn is_out_of_rereads(&self) -> bool {
        self.rereads.get() == Some(0)
    }

    /// Takes the next value as text, and lets `read` go over that as often as it needs.
    pub(super) fn reread<'de, D: Deserializer<'de>, T>(
        &self,
        input: D,
        read: impl FnOnce(&str) -> serde_json::Result<T>,
    ) -> Result<T, D::Error> {
        let text = Box::<RawValue>::deserialize(input)?;
        let cost = text.get().len() + REREAD_OVERHEAD;
        let outer = self.rereads.get();
        let left = outer.unwrap_or(cost.saturating_mul(REREADS)).checked_sub(cost);
        self.rereads.set(Some(left.unwrap_or(0)));
        let value = match left {
            Some(_) => read(text.get())
                .map_err(|error| de::Error::custom(self.refuse(self.explain(&error)))),
            None => Err(self.fail("takes too long to tell its unions apart")),
        };
        if outer.is_none() {
            self.rereads.set(None);
        }
        value
    }
}
