//! Enums and unions. `tagging` reads their JSON forms; here are the rest.

use std::fmt::{self, Formatter};
use std::marker::PhantomData;

use serde::de::{DeserializeSeed, EnumAccess, VariantAccess, Visitor};
use serde::{Deserialize, Deserializer, Serializer};

use super::{Codec, Empty, Pass, Reading, Writing, fields, tagging};

/// What is known of an enum or union without its types.
pub struct Variants {
    /// The variants that the schema declares.
    pub known: &'static [Variant],
    /// It was declared as an enum, and not as a union.
    pub is_enum: bool,
    /// How JSON tells them apart.
    pub tagging: Tagging,
    /// If it is open, the position at which an unknown variant travels. Its index follows the last.
    pub open: Option<u32>,
}

/// A variant's wire name, its position, and its number if the enum is numeric.
pub struct Variant(pub &'static str, pub u32, pub i32);

/// How JSON tells variants apart.
#[derive(Clone, Copy)]
pub enum Tagging {
    /// `"name"` or `{"name": payload}`.
    Name,
    /// A number.
    Number,
    /// This key, beside the payload's fields.
    Field(&'static str),
    /// The payload alone.
    Untagged,
}

/// A generated enum or union.
pub trait Choice: Sized {
    /// Its variants.
    const VARIANTS: Variants;

    /// Hands over the variant's index and payload.
    fn write<W: VariantWriter>(&self, out: W) -> Result<W::Ok, W::Error>;

    /// Builds the variant that has this index.
    fn read<'de, R: VariantReader<'de>>(index: usize, input: R) -> Result<Self, R::Error>;
}

/// Where a variant goes.
pub trait VariantWriter {
    /// The format's result.
    type Ok;
    /// The format's error.
    type Error;

    /// Writes a variant that carries nothing.
    fn unit(self, index: usize) -> Result<Self::Ok, Self::Error>;

    /// Writes a variant and what it carries.
    fn payload<C: Codec>(
        self,
        index: usize,
        value: &C::Value,
        codec: C,
    ) -> Result<Self::Ok, Self::Error>;
}

/// Where a variant's payload comes from.
pub trait VariantReader<'de> {
    /// The format's error.
    type Error;

    /// Insists that the variant carries nothing.
    fn unit(self) -> Result<(), Self::Error>;

    /// Reads what it carries.
    fn payload<C: Codec>(self, codec: C) -> Result<C::Value, Self::Error>;
}

/// The definition of a [`Choice`].
pub struct OneOf<C>(pub(super) PhantomData<fn() -> C>);

impl<C: Choice> Codec for OneOf<C> {
    type Value = C;

    fn encode<S: Serializer>(self, value: &C, out: S, pass: &Pass) -> Result<S::Ok, S::Error> {
        value.write(Writer { out, variants: &C::VARIANTS, pass })
    }

    fn decode<'de, D: Deserializer<'de>>(self, input: D, pass: &Pass) -> Result<C, D::Error> {
        if input.is_human_readable() {
            tagging::decode(input, pass)
        } else {
            input.deserialize_enum("", &[], Reading(self, pass))
        }
    }
}

struct Writer<'a, S> {
    out: S,
    variants: &'a Variants,
    pass: &'a Pass,
}

impl<S: Serializer> Writer<'_, S> {
    fn tagging(&self) -> Tagging {
        if self.out.is_human_readable() { self.variants.tagging } else { Tagging::Name }
    }
}

impl<S: Serializer> VariantWriter for Writer<'_, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn unit(self, index: usize) -> Result<S::Ok, S::Error> {
        let Variant(name, position, number) = self.variants.known[index];
        match self.tagging() {
            Tagging::Number => self.out.serialize_i32(number),
            Tagging::Field(_) => self.payload(index, &(), fields::<Empty>()),
            Tagging::Name | Tagging::Untagged => {
                self.out.serialize_unit_variant("", position, name)
            }
        }
    }

    fn payload<C: Codec>(
        self,
        index: usize,
        value: &C::Value,
        codec: C,
    ) -> Result<S::Ok, S::Error> {
        let (tagging, Self { out, variants, pass }) = (self.tagging(), self);
        let payload = Writing(codec, value, pass);
        match (variants.known.get(index), tagging) {
            (Some(&Variant(name, position, _)), Tagging::Name) => out
                .serialize_newtype_variant("", position, name, &payload)
                .map_err(|error| pass.within(name, error)),
            (Some(&Variant(name, ..)), Tagging::Field(tag)) => {
                pass.tag.set(Some((tag, name)));
                codec.encode(value, out, pass)
            }
            (None, _) if !out.is_human_readable() => {
                out.serialize_newtype_variant("", variants.open.unwrap_or_default(), "", &payload)
            }
            _ => codec.encode(value, out, pass),
        }
    }
}

impl<'de, C: Choice> Visitor<'de> for Reading<'_, OneOf<C>> {
    type Value = C;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("a variant")
    }

    fn visit_enum<A: EnumAccess<'de>>(self, input: A) -> Result<C, A::Error> {
        let (pass, Variants { known, open, tagging, .. }) = (self.1, C::VARIANTS);
        let (position, input) = input.variant_seed(Position)?;
        match known.binary_search_by_key(&position, |variant| variant.1) {
            Ok(index) => C::read(index, Positional(input, matches!(tagging, Tagging::Name), pass))
                .map_err(|error| pass.within(known[index].0, error)),
            Err(_) if open == Some(position) => {
                C::read(known.len(), Positional(input, false, pass))
            }
            Err(_) => Err(pass.fail(format!("has no variant at position {position}"))),
        }
    }
}

struct Position;

impl<'de> DeserializeSeed<'de> for Position {
    type Value = u32;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<u32, D::Error> {
        u32::deserialize(input)
    }
}

/// A variant, and whether JSON would put an object round it.
struct Positional<'a, V>(V, bool, &'a Pass);

impl<'de, V: VariantAccess<'de>> VariantReader<'de> for Positional<'_, V> {
    type Error = V::Error;

    fn unit(self) -> Result<(), V::Error> {
        self.0.unit_variant()
    }

    fn payload<C: Codec>(self, codec: C) -> Result<C::Value, V::Error> {
        let Self(input, is_nested, pass) = self;
        let _level =
            is_nested.then(|| pass.nest()).transpose().map_err(|invalid| pass.reject(invalid))?;
        input.newtype_variant_seed(Reading(codec, pass))
    }
}
