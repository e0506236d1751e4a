//! Telling variants apart in JSON.
//!
//! A closed enum or plain union is read as it comes. The other kinds are taken as text first, because
//! the tag may come last, or the value may have to be tried against each variant.

use std::borrow::Cow;
use std::fmt::{self, Formatter};
use std::marker::PhantomData;

use serde::de::{self, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{
    Choice, Codec, Empty, Pass, Reader, Reading, Tagging, VariantReader, Variants, fields,
};
use crate::Invalid;
use crate::invalid::did_you_mean;
use crate::json::{Key, Members};

pub(super) fn decode<'de, C: Choice, D: Deserializer<'de>>(
    input: D,
    pass: &Pass,
) -> Result<C, D::Error> {
    let variants = &C::VARIANTS;
    match (variants.tagging, variants.open) {
        (Tagging::Name, None) => input.deserialize_any(ByName(pass, PhantomData)),
        (Tagging::Number, None) => {
            let number = i32::deserialize(input)?;
            let index = variants.known.iter().position(|variant| variant.2 == number);
            C::read(
                index.ok_or_else(|| pass.fail(unknown_number(variants)))?,
                Bare(pass, PhantomData),
            )
        }
        (Tagging::Untagged, _) => pass.reread(input, |text| by_shape(text, pass)),
        _ => pass.reread(input, |text| by_tag(text, pass)),
    }
}

fn unknown_number(variants: &Variants) -> String {
    let numbers: Vec<_> = variants.known.iter().map(|variant| variant.2.to_string()).collect();
    format!("must be one of {}", numbers.join(", "))
}

impl Variants {
    fn index(&self, name: &str) -> Option<usize> {
        self.known.iter().position(|variant| variant.0 == name)
    }

    fn unknown<E: de::Error>(&self, name: &str, pass: &Pass) -> E {
        let advice = did_you_mean(name, self.known.iter().map(|variant| variant.0));
        pass.fail(format!("has no variant `{name:.64}`; {advice}"))
    }
}

fn by_tag<C: Choice>(text: &str, pass: &Pass) -> serde_json::Result<C> {
    let variants = &C::VARIANTS;
    let mut input = serde_json::Deserializer::from_str(text);
    let unrecognized = || C::read(variants.known.len(), Whole(text, pass));
    match variants.tagging {
        Tagging::Number => {
            let number = i32::deserialize(&mut input)?;
            let index = variants.known.iter().position(|variant| variant.2 == number);
            index.map_or_else(unrecognized, |index| C::read(index, Bare(pass, PhantomData)))
        }
        Tagging::Field(tag) => {
            let found = input
                .deserialize_map(FindName(Some(tag)))
                .map_err(|error| pass.within(tag, error))?;
            let name = found
                .ok_or_else(|| pass.within(tag, pass.fail::<serde_json::Error>("is missing")))?;
            match variants.index(&name) {
                Some(index) => {
                    pass.tag.set(Some((tag, "")));
                    let read = C::read(index, Whole(text, pass));
                    pass.tag.set(None);
                    read
                }
                None if variants.open.is_some() => unrecognized(),
                None => Err(pass.within(tag, variants.unknown(&name, pass))),
            }
        }
        Tagging::Name | Tagging::Untagged => match input.deserialize_any(FindName(None))? {
            Some(name) if variants.index(&name).is_none() => unrecognized(),
            _ => {
                serde_json::Deserializer::from_str(text).deserialize_any(ByName(pass, PhantomData))
            }
        },
    }
}

/// Takes the first variant that fits exactly. A client then tries again, ignoring unknown fields.
fn by_shape<C: Choice>(text: &str, pass: &Pass) -> serde_json::Result<C> {
    let (Variants { known, open, .. }, reader) = (C::VARIANTS, pass.reader.get());
    let rounds: &[Reader] = if reader == Reader::Server {
        &[Reader::Server]
    } else {
        &[Reader::Server, Reader::Client]
    };
    let members = serde_json::from_str(text).ok();
    let mut nearest: Option<(&str, Invalid)> = None;
    for &round in rounds {
        for (index, variant) in known.iter().enumerate() {
            pass.reader.set(round);
            let read = C::read(index, Candidate(Whole(text, pass), members.as_ref()));
            pass.reader.set(reader);
            let invalid = match read {
                Ok(value) => return Ok(value),
                Err(error) if pass.is_out_of_rereads() => return Err(error),
                Err(error) => pass.explain(&error),
            };
            if nearest.as_ref().is_none_or(|(_, best)| invalid.depth() > best.depth()) {
                nearest = Some((variant.0, invalid));
            }
        }
    }
    match nearest {
        Some((name, invalid)) if open.is_none() => {
            Err(pass.fail(format!("fits no variant; as `{name}`, {invalid}")))
        }
        _ => C::read(known.len(), Whole(text, pass)),
    }
}

/// Finds a variant's name: the value under this tag, or else a bare string or an object's first key.
struct FindName(Option<&'static str>);

impl<'de> Visitor<'de> for FindName {
    type Value = Option<Cow<'de, str>>;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.is_some() {
            "an object that has this field"
        } else {
            "a variant's name"
        })
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
        Ok(Some(name.to_owned().into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Self::Value, A::Error> {
        let mut found = None;
        while let Some(Key(key)) = input.next_key()? {
            if self.0 == Some(&*key) {
                found = found.or(Some(input.next_value::<Key<'de>>()?.0));
            } else {
                input.next_value::<IgnoredAny>()?;
                found = found.or(self.0.is_none().then_some(key));
            }
        }
        Ok(found)
    }
}

/// Reads `"name"` or `{"name": payload}`.
struct ByName<'a, C>(&'a Pass, PhantomData<C>);

impl<'de, C: Choice> Visitor<'de> for ByName<'_, C> {
    type Value = C;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "a variant such as `{}`", C::VARIANTS.known[0].0)
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<C, E> {
        let index = C::VARIANTS.index(name).ok_or_else(|| C::VARIANTS.unknown(name, self.0))?;
        C::read(index, Bare(self.0, PhantomData)).map_err(|error| self.0.within(name, error))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<C, A::Error> {
        const ONE_KEY: &str = "must have one key: the name of its variant";
        let pass = self.0;
        let Key(name) = input.next_key()?.ok_or_else(|| pass.fail(ONE_KEY))?;
        let index = C::VARIANTS.index(&name).ok_or_else(|| C::VARIANTS.unknown(&name, pass))?;
        let value =
            C::read(index, Entry(&mut input, pass)).map_err(|error| pass.within(&name, error))?;
        input.next_key::<IgnoredAny>()?.map_or(Ok(value), |_| Err(pass.fail(ONE_KEY)))
    }
}

/// A variant that came as a bare name or number.
struct Bare<'a, E>(&'a Pass, PhantomData<E>);

impl<E: de::Error> VariantReader<'_> for Bare<'_, E> {
    type Error = E;

    fn unit(self) -> Result<(), E> {
        Ok(())
    }

    fn payload<C: Codec>(self, _: C) -> Result<C::Value, E> {
        Err(self.0.fail("carries a value, so write it as {\"name\": value}"))
    }
}

/// A variant that came as an object's key.
struct Entry<'a, A>(&'a mut A, &'a Pass);

impl<'de, A: MapAccess<'de>> VariantReader<'de> for Entry<'_, A> {
    type Error = A::Error;

    fn unit(self) -> Result<(), A::Error> {
        Err(self.1.fail("carries nothing, so write it as a bare \"name\""))
    }

    fn payload<C: Codec>(self, codec: C) -> Result<C::Value, A::Error> {
        self.0.next_value_seed(Reading(codec, self.1))
    }
}

/// A variant whose payload is the whole of this text.
struct Whole<'a>(&'a str, &'a Pass);

impl VariantReader<'_> for Whole<'_> {
    type Error = serde_json::Error;

    fn unit(self) -> serde_json::Result<()> {
        self.payload(fields::<Empty>())
    }

    fn payload<C: Codec>(self, codec: C) -> serde_json::Result<C::Value> {
        codec.decode(&mut serde_json::Deserializer::from_str(self.0), self.1)
    }
}

/// A variant that is being tried. Screening it first keeps a wrong guess from reading all that is nested.
struct Candidate<'a>(Whole<'a>, Option<&'a Members<'a>>);

impl VariantReader<'_> for Candidate<'_> {
    type Error = serde_json::Error;

    fn unit(self) -> serde_json::Result<()> {
        self.0.unit()
    }

    fn payload<C: Codec>(self, codec: C) -> serde_json::Result<C::Value> {
        let Self(whole @ Whole(_, pass), members) = self;
        if let Some((layout, members)) = codec.layout().zip(members) {
            layout
                .screen(members, pass)
                .map_err(|invalid| de::Error::custom(pass.refuse(invalid)))?;
        }
        whole.payload(codec)
    }
}
