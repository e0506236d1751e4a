//! The codecs of the types that hold others.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::ser::{SerializeMap, SerializeSeq, SerializeTuple};
use serde::{Deserializer, Serializer};

use super::{Codec, Layout, Pass, Reading, Writing};
use crate::Invalid;
use crate::invalid::Item;

/// How much memory a list takes on the word of a count that the peer sent.
const PREALLOCATED_BYTES: usize = 64 << 10;
/// Items in one list. In postcard an item can take no bytes, so a whole value may have no more of those.
pub(super) const ITEMS: usize = 1 << 24;

fn validate_items<C: Codec>(item: C, items: &[C::Value]) -> Result<(), Invalid> {
    items.iter().enumerate().try_for_each(|(at, value)| {
        item.validate(value).map_err(|invalid| invalid.within(Item(at)))
    })
}

/// `list<T>`
#[derive(Clone, Copy)]
pub struct List<C>(pub C);

impl<C: Codec> Codec for List<C> {
    type Value = Vec<C::Value>;

    fn encode<S: Serializer>(
        self,
        items: &Self::Value,
        out: S,
        pass: &Pass,
    ) -> Result<S::Ok, S::Error> {
        let mut out = out.serialize_seq(Some(items.len()))?;
        for (at, item) in items.iter().enumerate() {
            out.serialize_element(&Writing(self.0, item, pass))
                .map_err(|error| pass.within(Item(at), error))?;
        }
        out.end()
    }

    fn decode<'de, D: Deserializer<'de>>(
        self,
        input: D,
        pass: &Pass,
    ) -> Result<Self::Value, D::Error> {
        let _level = pass.nest_in(&input)?;
        input.deserialize_seq(Reading(self, pass))
    }

    fn validate(self, items: &Self::Value) -> Result<(), Invalid> {
        validate_items(self.0, items)
    }
}

impl<'de, C: Codec> Visitor<'de> for Reading<'_, List<C>> {
    type Value = Vec<C::Value>;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Self::Value, A::Error> {
        let Self(List(item), pass) = self;
        let room = PREALLOCATED_BYTES / size_of::<C::Value>().max(1);
        let mut items = Vec::with_capacity(input.size_hint().unwrap_or(0).min(room));
        let is_too_many = |items: usize| match size_of::<C::Value>() {
            0 => pass.weightless.replace(pass.weightless.get() + 1) >= ITEMS,
            _ => items == ITEMS,
        };
        loop {
            match input.next_element_seed(Reading(item, pass)) {
                Ok(Some(_)) if is_too_many(items.len()) => {
                    return Err(pass.fail(format!("has more than {ITEMS} items")));
                }
                Ok(Some(value)) => items.push(value),
                Ok(None) => return Ok(items),
                Err(error) => return Err(pass.within(Item(items.len()), error)),
            }
        }
    }
}

/// `[T; N]`
#[derive(Clone, Copy)]
pub struct Array<C, const N: usize>(pub C);

impl<C: Codec, const N: usize> Codec for Array<C, N> {
    type Value = [C::Value; N];

    fn encode<S: Serializer>(
        self,
        items: &Self::Value,
        out: S,
        pass: &Pass,
    ) -> Result<S::Ok, S::Error> {
        let mut out = out.serialize_tuple(N)?;
        for (at, item) in items.iter().enumerate() {
            out.serialize_element(&Writing(self.0, item, pass))
                .map_err(|error| pass.within(Item(at), error))?;
        }
        out.end()
    }

    fn decode<'de, D: Deserializer<'de>>(
        self,
        input: D,
        pass: &Pass,
    ) -> Result<Self::Value, D::Error> {
        let _level = pass.nest_in(&input)?;
        let items = input.deserialize_tuple(N, Reading(List(self.0), pass))?;
        items.try_into().map_err(|items: Vec<_>| {
            pass.fail(format!("must have {N} items, and has {}", items.len()))
        })
    }

    fn validate(self, items: &Self::Value) -> Result<(), Invalid> {
        validate_items(self.0, items)
    }
}

/// `map<T>`
#[derive(Clone, Copy)]
pub struct Map<C>(pub C);

impl<C: Codec> Codec for Map<C> {
    type Value = BTreeMap<String, C::Value>;

    fn encode<S: Serializer>(
        self,
        entries: &Self::Value,
        out: S,
        pass: &Pass,
    ) -> Result<S::Ok, S::Error> {
        let mut out = out.serialize_map(Some(entries.len()))?;
        for (key, value) in entries {
            out.serialize_entry(key, &Writing(self.0, value, pass))
                .map_err(|error| pass.within(key, error))?;
        }
        out.end()
    }

    fn decode<'de, D: Deserializer<'de>>(
        self,
        input: D,
        pass: &Pass,
    ) -> Result<Self::Value, D::Error> {
        let _level = pass.nest_in(&input)?;
        input.deserialize_map(Reading(self, pass))
    }

    fn validate(self, entries: &Self::Value) -> Result<(), Invalid> {
        entries.iter().try_for_each(|(key, value)| {
            self.0.validate(value).map_err(|invalid| invalid.within(key))
        })
    }
}

impl<'de, C: Codec> Visitor<'de> for Reading<'_, Map<C>> {
    type Value = BTreeMap<String, C::Value>;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Self::Value, A::Error> {
        let Self(Map(item), pass) = self;
        let mut entries = BTreeMap::new();
        while let Some(key) = input.next_key::<String>()? {
            if entries.contains_key(&key) {
                return Err(pass.within(key, pass.fail("is given twice")));
            }
            let value = input
                .next_value_seed(Reading(item, pass))
                .map_err(|error| pass.within(&key, error))?;
            entries.insert(key, value);
        }
        Ok(entries)
    }
}

/// `nullable<T>`, and an optional field in the binary encodings.
#[derive(Clone, Copy)]
pub struct Nullable<C>(pub C);

impl<C: Codec> Codec for Nullable<C> {
    type Value = Option<C::Value>;

    fn encode<S: Serializer>(
        self,
        value: &Self::Value,
        out: S,
        pass: &Pass,
    ) -> Result<S::Ok, S::Error> {
        match value {
            Some(value) => out.serialize_some(&Writing(self.0, value, pass)),
            None => out.serialize_none(),
        }
    }

    fn decode<'de, D: Deserializer<'de>>(
        self,
        input: D,
        pass: &Pass,
    ) -> Result<Self::Value, D::Error> {
        input.deserialize_option(Reading(self, pass))
    }

    fn validate(self, value: &Self::Value) -> Result<(), Invalid> {
        value.iter().try_for_each(|value| self.0.validate(value))
    }
}

impl<'de, C: Codec> Visitor<'de> for Reading<'_, Nullable<C>> {
    type Value = Option<C::Value>;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("a value or null")
    }

    fn visit_none<E: de::Error>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_some<D: Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
        let Self(Nullable(inner), pass) = self;
        inner.decode(input, pass).map(Some)
    }
}

/// A type that holds itself, and so sits behind a pointer.
#[derive(Clone, Copy)]
pub struct Boxed<C>(pub C);

impl<C: Codec> Codec for Boxed<C> {
    type Value = Box<C::Value>;

    fn layout(self) -> Option<&'static Layout> {
        self.0.layout()
    }

    fn encode<S: Serializer>(
        self,
        value: &Self::Value,
        out: S,
        pass: &Pass,
    ) -> Result<S::Ok, S::Error> {
        self.0.encode(value, out, pass)
    }

    fn decode<'de, D: Deserializer<'de>>(
        self,
        input: D,
        pass: &Pass,
    ) -> Result<Self::Value, D::Error> {
        self.0.decode(input, pass).map(Box::new)
    }

    fn validate(self, value: &Self::Value) -> Result<(), Invalid> {
        self.0.validate(value)
    }
}
