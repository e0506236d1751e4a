//! What one pass over a value keeps track of.

use std::cell::{Cell, RefCell};
use std::fmt::Display;

use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

use super::Reader;
use crate::json::nests_deeper;
use crate::wire::PARAMS_DEPTH;
use crate::{Invalid, Json};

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
    /// The format is this crate's own use of serde_json, and not whichever a user brings.
    pub(super) is_own_json: bool,
    depth: Cell<u32>,
    /// In a binary encoding, the arrays and objects that JSON would have round this place, and the most that it may.
    nesting: (Cell<u32>, u32),
    /// Items that took no bytes.
    pub(super) weightless: Cell<usize>,
    /// Bytes that may still be read again, while a union is being told apart.
    rereads: Cell<Option<usize>>,
    /// serde's errors cannot carry a path, and postcard's not even a message, so both are kept here.
    failure: RefCell<Option<Invalid>>,
}

pub(super) struct Level<'a>(&'a Cell<u32>);

impl<'a> Level<'a> {
    #[inline]
    fn enter(depth: &'a Cell<u32>, most: u32) -> Option<Self> {
        (depth.get() <= most).then(|| {
            depth.set(depth.get() + 1);
            Self(depth)
        })
    }
}

#[cold]
fn too_deep(levels: u32) -> Invalid {
    Invalid::new(format!("nests more than {levels} levels deep"))
}

impl Drop for Level<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1);
    }
}

impl Pass {
    #[inline]
    pub(super) fn new(reader: Reader) -> Self {
        Self {
            reader: Cell::new(reader),
            tag: Cell::new(None),
            is_own_json: false,
            depth: Cell::new(0),
            nesting: (Cell::new(0), u32::MAX),
            weightless: Cell::new(0),
            rereads: Cell::new(None),
            failure: RefCell::new(None),
        }
    }

    #[inline]
    pub(super) fn of_json(reader: Reader) -> Self {
        Self { is_own_json: true, ..Self::new(reader) }
    }

    /// For a binary encoding of `wire session`, whose parameters may be as deep as in JSON.
    #[inline]
    pub(super) fn on_session(reader: Reader) -> Self {
        let most = if reader == Reader::Server { PARAMS_DEPTH as u32 } else { u32::MAX };
        Self { nesting: (Cell::new(0), most), ..Self::new(reader) }
    }

    #[inline]
    pub(super) fn is_strict(&self) -> bool {
        self.reader.get() == Reader::Server
    }

    /// A handler that has only ever met JSON must not be handed a NaN by a client of another encoding.
    #[inline]
    pub(super) fn admit_real(&self, is_finite: bool) -> Result<(), Invalid> {
        let is_parameter = self.nesting.1 < u32::MAX;
        if is_finite || !is_parameter { Ok(()) } else { Err(Invalid::new("must be finite")) }
    }

    #[inline]
    pub(super) fn descend(&self) -> Result<Level<'_>, Invalid> {
        Level::enter(&self.depth, DEPTH - 1).ok_or_else(|| too_deep(DEPTH))
    }

    /// Enters what JSON would write as an array or an object.
    #[inline]
    pub(super) fn nest(&self) -> Result<Level<'_>, Invalid> {
        Level::enter(&self.nesting.0, self.nesting.1).ok_or_else(|| too_deep(self.nesting.1))
    }

    /// The same for a format of serde's. JSON's own depth is checked on its text.
    #[inline]
    pub(super) fn nest_in<'de, D: Deserializer<'de>>(
        &self,
        input: &D,
    ) -> Result<Option<Level<'_>>, D::Error> {
        (!input.is_human_readable())
            .then(|| self.nest().map_err(|invalid| self.reject(invalid)))
            .transpose()
    }

    /// Reads a `json` value that a binary encoding carries as text.
    pub(super) fn json_text(&self, text: String) -> Result<Json, Invalid> {
        let (around, most) = (self.nesting.0.get(), self.nesting.1);
        if most < u32::MAX && nests_deeper(&text, most.saturating_sub(around) as usize) {
            return Err(too_deep(most));
        }
        let raw = RawValue::from_string(text).map_err(|_| Invalid::new("is not JSON text"))?;
        Json::from_raw(raw, self.is_strict())
    }

    /// Records why the pass fails, and returns the message for serde's own error.
    #[cold]
    pub(super) fn refuse(&self, invalid: Invalid) -> String {
        self.failure.borrow_mut().insert(invalid).to_string()
    }

    #[cold]
    pub(super) fn fail<E: de::Error>(&self, cause: impl Into<String>) -> E {
        self.reject(Invalid::new(cause))
    }

    #[cold]
    pub(super) fn reject<E: de::Error>(&self, invalid: Invalid) -> E {
        E::custom(self.refuse(invalid))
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
