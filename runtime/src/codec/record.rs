//! Named fields: an object in JSON, and the values in order in the binary encodings.

use std::collections::BTreeSet;
use std::fmt::{self, Formatter};
use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::ser::{self, SerializeStruct};
use serde::{Deserializer, Serializer};

use super::{Codec, Literal, Nullable, Pass, Reader, Reading, Writing, from_json};
use crate::Invalid;
use crate::invalid::did_you_mean;
use crate::json::{Key, Members, Strict};

/// What is known of a record without its types.
pub struct Layout {
    /// The wire names, in order.
    pub fields: &'static [&'static str],
    /// The same fields as protobuf has them.
    pub tags: &'static [Tag],
    /// Those that must be there.
    pub required: &'static [&'static str],
    /// Those that have one value.
    pub literals: &'static [(&'static str, Literal)],
    /// A server tolerates other fields.
    pub open: bool,
}

/// A field's number, and whether it is required.
#[derive(Clone, Copy)]
pub struct Tag(pub u32, pub bool);

impl Layout {
    /// Refuses an object that cannot be this record, without reading any value but the literals.
    pub(super) fn screen(&self, members: &Members<'_>, pass: &Pass) -> Result<(), Invalid> {
        let mut keys = Keys { layout: self, tag: None, likely: 0, unknown: BTreeSet::new(), pass };
        members.keys().try_for_each(|Key(key)| keys.find(key).map(drop))?;
        let get = |name: &'static str| members.get(&Key(name.into()));
        if let Some(name) = self.required.iter().find(|name| get(name).is_none()) {
            return Err(Invalid::new("is missing").within(name));
        }
        let mut given =
            self.literals.iter().filter_map(|&(name, literal)| Some((name, literal, get(name)?)));
        given.try_for_each(|(name, literal, json)| {
            from_json(literal, json.get(), Reader::Server).map_err(|invalid| invalid.within(name))
        })
    }
}

/// A generated struct, or the fields of a union's variant.
pub trait Record {
    /// The Rust type that holds the fields.
    type Value;

    /// Its field names.
    const LAYOUT: Layout;

    /// Hands over each field, in order.
    fn write<W: FieldWriter>(value: &Self::Value, fields: &mut W) -> Result<(), W::Error>;

    /// Takes each field that the input has.
    fn read<'de, R: FieldReader<'de>>(fields: &mut R) -> Result<Self::Value, R::Error>;

    /// Checks `exactly one of` and its like.
    fn rules(_value: &Self::Value) -> Result<(), Invalid> {
        Ok(())
    }
}

/// Where a record's fields go.
pub trait FieldWriter {
    /// The format's error.
    type Error;

    /// Writes a field that is always there.
    fn value<C: Codec>(
        &mut self,
        name: &'static str,
        value: &C::Value,
        codec: C,
    ) -> Result<(), Self::Error>;

    /// Writes a field that may be absent.
    fn optional<C: Codec>(
        &mut self,
        name: &'static str,
        value: Option<&C::Value>,
        codec: C,
    ) -> Result<(), Self::Error>;
}

/// Where a record's fields come from.
pub trait FieldReader<'de> {
    /// The format's error.
    type Error;

    /// The index of the next field in the input.
    fn next(&mut self) -> Result<Option<usize>, Self::Error>;

    /// Reads that field, which is required or has a default.
    fn value<C: Codec>(&mut self, slot: &mut Option<C::Value>, codec: C)
    -> Result<(), Self::Error>;

    /// Reads that field, which may be absent.
    fn optional<C: Codec>(
        &mut self,
        slot: &mut Option<C::Value>,
        codec: C,
    ) -> Result<(), Self::Error> {
        self.value(slot, codec)
    }

    /// Insists that a field was there.
    fn required<T>(&self, name: &'static str, slot: Option<T>) -> Result<T, Self::Error>;
}

/// `{}`
pub struct Empty;

impl Record for Empty {
    type Value = ();

    const LAYOUT: Layout =
        Layout { fields: &[], tags: &[], required: &[], literals: &[], open: false };

    fn write<W: FieldWriter>((): &(), _: &mut W) -> Result<(), W::Error> {
        Ok(())
    }

    fn read<'de, R: FieldReader<'de>>(fields: &mut R) -> Result<(), R::Error> {
        fields.next().map(drop)
    }
}

/// The definition of a [`Record`].
pub struct Fields<R>(pub(super) PhantomData<fn() -> R>);

impl<R: Record> Codec for Fields<R> {
    type Value = R::Value;

    fn layout(self) -> Option<&'static Layout> {
        Some(&R::LAYOUT)
    }

    fn encode<S: Serializer>(
        self,
        value: &R::Value,
        out: S,
        pass: &Pass,
    ) -> Result<S::Ok, S::Error> {
        let (tag, named) = (pass.tag.take(), out.is_human_readable());
        R::rules(value).map_err(|invalid| ser::Error::custom(pass.refuse(invalid)))?;
        let mut out =
            out.serialize_struct("", R::LAYOUT.fields.len() + usize::from(tag.is_some()))?;
        if let Some((tag, variant)) = tag {
            out.serialize_field(tag, variant)?;
        }
        let mut writer = Writer { out, named, pass };
        R::write(value, &mut writer)?;
        writer.out.end()
    }

    fn decode<'de, D: Deserializer<'de>>(
        self,
        input: D,
        pass: &Pass,
    ) -> Result<R::Value, D::Error> {
        let _level = pass.nest_in(&input)?;
        let value = match input.is_human_readable() {
            true => input.deserialize_map(Reading(self, pass))?,
            false => input.deserialize_struct("", R::LAYOUT.fields, Reading(self, pass))?,
        };
        R::rules(&value).map_err(|invalid| de::Error::custom(pass.refuse(invalid)))?;
        Ok(value)
    }
}

impl<'de, R: Record> Visitor<'de> for Reading<'_, Fields<R>> {
    type Value = R::Value;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, input: A) -> Result<R::Value, A::Error> {
        let pass = self.1;
        let tag = pass.tag.take().map(|(tag, _)| tag);
        let keys = Keys { layout: &R::LAYOUT, tag, likely: 0, unknown: BTreeSet::new(), pass };
        R::read(&mut ByName { input, keys })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, input: A) -> Result<R::Value, A::Error> {
        R::read(&mut ByPosition { input, names: R::LAYOUT.fields, taken: 0, pass: self.1 })
    }
}

struct Writer<'a, S> {
    out: S,
    named: bool,
    pass: &'a Pass,
}

impl<S: SerializeStruct> FieldWriter for Writer<'_, S> {
    type Error = S::Error;

    #[inline]
    fn value<C: Codec>(
        &mut self,
        name: &'static str,
        value: &C::Value,
        codec: C,
    ) -> Result<(), S::Error> {
        self.out
            .serialize_field(name, &Writing(codec, value, self.pass))
            .map_err(|error| self.pass.within(name, error))
    }

    fn optional<C: Codec>(
        &mut self,
        name: &'static str,
        value: Option<&C::Value>,
        codec: C,
    ) -> Result<(), S::Error> {
        if self.named {
            return value.map_or(Ok(()), |value| self.value(name, value, codec));
        }
        let value = value.map(|value| Writing(codec, value, self.pass));
        self.out.serialize_field(name, &value).map_err(|error| self.pass.within(name, error))
    }
}

/// Turns an object's keys into field indices. It is not generic, so it is compiled once.
struct Keys<'a> {
    layout: &'a Layout,
    tag: Option<&'static str>,
    /// One past the last field found. Fields mostly come in order.
    likely: usize,
    unknown: BTreeSet<String>,
    pass: &'a Pass,
}

/// For a short name, this is faster than the call of `memcmp` that `==` makes.
#[inline]
fn is_same(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.bytes().zip(b.bytes()).all(|(a, b)| a == b)
}

impl Keys<'_> {
    fn current(&self) -> &'static str {
        self.layout.fields[self.likely - 1]
    }

    /// `None` for a key whose value is to be skipped.
    #[inline]
    fn find(&mut self, key: &str) -> Result<Option<usize>, Invalid> {
        if self.layout.fields.get(self.likely).is_some_and(|likely| is_same(likely, key)) {
            self.likely += 1;
            return Ok(Some(self.likely - 1));
        }
        self.search(key)
    }

    fn search(&mut self, key: &str) -> Result<Option<usize>, Invalid> {
        let fields = self.layout.fields;
        if let Some(index) =
            (self.likely..fields.len()).chain(0..self.likely).find(|&index| fields[index] == key)
        {
            self.likely = index + 1;
            return Ok(Some(index));
        }
        if !self.pass.is_strict() {
            return Ok(None);
        }
        if !self.layout.open && self.tag != Some(key) {
            return Err(Invalid::new(format!(
                "is not a field; {}",
                did_you_mean(key, fields.iter().copied())
            ))
            .within(key));
        }
        if self.unknown.insert(key.to_owned()) {
            Ok(None)
        } else {
            Err(Invalid::new("is given twice").within(key))
        }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Keys<'_> {
    type Value = Option<usize>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Option<usize>, D::Error> {
        input.deserialize_str(self)
    }
}

impl Visitor<'_> for &mut Keys<'_> {
    type Value = Option<usize>;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("a field's name")
    }

    #[inline]
    fn visit_str<E: de::Error>(self, key: &str) -> Result<Option<usize>, E> {
        self.find(key).map_err(|invalid| E::custom(self.pass.refuse(invalid)))
    }
}

struct ByName<'a, A> {
    input: A,
    keys: Keys<'a>,
}

impl<'de, A: MapAccess<'de>> FieldReader<'de> for ByName<'_, A> {
    type Error = A::Error;

    #[inline]
    fn next(&mut self) -> Result<Option<usize>, A::Error> {
        loop {
            match self.input.next_key_seed(&mut self.keys)? {
                Some(None) if self.keys.pass.is_strict() => self.input.next_value_seed(Strict)?,
                Some(None) => self.input.next_value::<IgnoredAny>().map(drop)?,
                found => return Ok(found.flatten()),
            }
        }
    }

    #[inline]
    fn value<C: Codec>(&mut self, slot: &mut Option<C::Value>, codec: C) -> Result<(), A::Error> {
        let pass = self.keys.pass;
        let read = if slot.is_some() {
            Err(pass.fail("is given twice"))
        } else {
            self.input.next_value_seed(Reading(codec, pass))
        };
        *slot = Some(read.map_err(|error| pass.within(self.keys.current(), error))?);
        Ok(())
    }

    #[inline]
    fn required<T>(&self, name: &'static str, slot: Option<T>) -> Result<T, A::Error> {
        slot.ok_or_else(|| missing(name, self.keys.pass))
    }
}

fn missing<E: de::Error>(name: &str, pass: &Pass) -> E {
    pass.within(name, pass.fail("is missing"))
}

struct ByPosition<'a, A> {
    input: A,
    names: &'static [&'static str],
    taken: usize,
    pass: &'a Pass,
}

// Inlined whole, the generated loop over the fields becomes straight code.
impl<'de, A: SeqAccess<'de>> ByPosition<'_, A> {
    #[inline(always)]
    fn element<C: Codec>(&mut self, codec: C) -> Result<C::Value, A::Error> {
        let (name, pass) = (self.names[self.taken - 1], self.pass);
        let element = self
            .input
            .next_element_seed(Reading(codec, pass))
            .map_err(|error| pass.within(name, error))?;
        self.required(name, element)
    }
}

impl<'de, A: SeqAccess<'de>> FieldReader<'de> for ByPosition<'_, A> {
    type Error = A::Error;

    #[inline(always)]
    fn next(&mut self) -> Result<Option<usize>, A::Error> {
        self.taken += 1;
        Ok((self.taken <= self.names.len()).then(|| self.taken - 1))
    }

    #[inline(always)]
    fn value<C: Codec>(&mut self, slot: &mut Option<C::Value>, codec: C) -> Result<(), A::Error> {
        self.element(codec).map(|value| *slot = Some(value))
    }

    #[inline(always)]
    fn optional<C: Codec>(
        &mut self,
        slot: &mut Option<C::Value>,
        codec: C,
    ) -> Result<(), A::Error> {
        self.element(Nullable(codec)).map(|value| *slot = value)
    }

    #[inline(always)]
    fn required<T>(&self, name: &'static str, slot: Option<T>) -> Result<T, A::Error> {
        slot.ok_or_else(|| missing(name, self.pass))
    }
}
