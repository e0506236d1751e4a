//! An enum is a number, and a union a message with one field.
//!
//! A variant that the reader does not know has a number and no name. It is kept as `#` and that number.

use base64::prelude::{BASE64_STANDARD, Engine};
use prost::encoding::WireType;

use super::field::{Field, Place, Source};
use super::{Protobuf, Written};
use crate::Invalid;
use crate::codec::*;

/// The field of an open union that carries a variant which its writer does not know, as JSON.
const UNRECOGNIZED: u32 = 2047;

impl Variants {
    fn number(&self, &Variant(_, position, number): &Variant) -> i64 {
        if matches!(self.tagging, Tagging::Number) {
            number.into()
        } else {
            i64::from(position) + 1
        }
    }

    fn find(&self, number: i64) -> Option<usize> {
        match self.tagging {
            Tagging::Number => self.known.iter().position(|variant| self.number(variant) == number),
            _ => self.known.binary_search_by_key(&number, |variant| self.number(variant)).ok(),
        }
    }
}

impl<C: Choice> Protobuf<C> for OneOf<C> {
    fn put(self, value: &C, place: Place, out: &mut Vec<u8>, pass: &Pass) -> Written {
        value.write(Writer { variants: &C::VARIANTS, place, out, pass })
    }

    fn get(self, source: Source<'_, '_>, pass: &Pass) -> Result<C, Invalid> {
        let variants = &C::VARIANTS;
        let (number, field) = if variants.is_enum {
            (source.scalar()?.varint()? as i64, Field::Bytes(&[]))
        } else {
            let mut message = source.message()?;
            let only = message.next()?.filter(|_| message.0.is_empty());
            only.map(|(tag, field)| (tag.into(), field))
                .ok_or_else(|| Invalid::new("must have one variant"))?
        };
        match variants.find(number) {
            Some(index) => {
                let is_nested = matches!(variants.tagging, Tagging::Name);
                C::read(index, Known(field, is_nested, pass))
                    .map_err(|invalid| invalid.within(variants.known[index].0))
            }
            None if variants.open.is_none() => {
                Err(Invalid::new(format!("has no variant numbered {number}")))
            }
            None if number == i64::from(UNRECOGNIZED) && !variants.is_enum => {
                C::read(variants.known.len(), Known(field, false, pass))
            }
            None => C::read(variants.known.len(), Unknown(kept(variants, number, field))),
        }
    }

    fn wire_type(self) -> WireType {
        if C::VARIANTS.is_enum { WireType::Varint } else { WireType::LengthDelimited }
    }
}

/// The JSON that stands for an unknown variant.
#[cold]
fn kept(variants: &Variants, number: i64, field: Field<'_>) -> String {
    match variants.tagging {
        Tagging::Number => number.to_string(),
        _ if variants.is_enum => format!("\"#{number}\""),
        _ => {
            let mut bytes = Vec::new();
            field.write(number as u32, &mut bytes);
            format!("{{\"#{number}\":\"{}\"}}", BASE64_STANDARD.encode(bytes))
        }
    }
}

struct Writer<'a> {
    variants: &'static Variants,
    place: Place,
    out: &'a mut Vec<u8>,
    pass: &'a Pass,
}

impl VariantWriter for Writer<'_> {
    type Ok = ();
    type Error = Invalid;

    fn unit(self, index: usize) -> Written {
        let number = self.variants.number(&self.variants.known[index]);
        match self.variants.is_enum {
            true => self.place.scalar(Field::Varint(number as u64), self.out),
            false => self.payload(index, &(), fields::<Empty>()),
        }
    }

    fn payload<C: Codec>(self, index: usize, value: &C::Value, codec: C) -> Written {
        let Self { variants, place, out, pass } = self;
        match variants.known.get(index) {
            Some(variant) => place.message(out, |out| {
                let place = Place::Single(variants.number(variant) as u32);
                codec.put(value, place, out, pass).map_err(|invalid| invalid.within(variant.0))
            }),
            None if variants.is_enum => {
                // A name that came by JSON has no number. 0 is no named variant's.
                let json = String::from_utf8(to_json(codec, value)?).unwrap_or_default();
                let digits = json
                    .strip_prefix("\"#")
                    .and_then(|rest| rest.strip_suffix('"'))
                    .unwrap_or(&json);
                place.scalar(Field::Varint(digits.parse::<i32>().unwrap_or(0) as u64), out)
            }
            None => {
                place.message(out, |out| codec.put(value, Place::Single(UNRECOGNIZED), out, pass))
            }
        }
    }
}

/// A variant's field, and whether JSON would put an object round it.
struct Known<'a>(Field<'a>, bool, &'a Pass);

impl VariantReader<'_> for Known<'_> {
    type Error = Invalid;

    fn unit(self) -> Written {
        if self.0.bytes()?.is_empty() { Ok(()) } else { self.payload(fields::<Empty>()) }
    }

    fn payload<C: Codec>(self, codec: C) -> Result<C::Value, Invalid> {
        let Self(field, is_nested, pass) = self;
        let _level = is_nested.then(|| pass.nest()).transpose()?;
        codec.get(Source::Single(field), pass)
    }
}

struct Unknown(String);

impl VariantReader<'_> for Unknown {
    type Error = Invalid;

    fn unit(self) -> Written {
        Ok(())
    }

    fn payload<C: Codec>(self, codec: C) -> Result<C::Value, Invalid> {
        from_json(codec, &self.0, Reader::Client)
    }
}
