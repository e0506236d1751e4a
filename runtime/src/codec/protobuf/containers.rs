//! The types that hold others.

use std::collections::BTreeMap;

use prost::encoding::WireType;

use super::field::{Field, Message, Place, Source, WRAPPED};
use super::{Protobuf, Written};
use crate::Invalid;
use crate::codec::containers::ITEMS;
use crate::codec::{Array, Codec, List, Map, Nullable, Pass};
use crate::invalid::Item;

const KEY: u32 = 1;
const VALUE: u32 = 2;

fn put_items<C: Codec>(
    item: C,
    items: &[C::Value],
    place: Place,
    out: &mut Vec<u8>,
    pass: &Pass,
) -> Written {
    let put_each = |place, out: &mut Vec<u8>| {
        items.iter().enumerate().try_for_each(|(at, value)| {
            item.put(value, place, out, pass).map_err(|invalid| invalid.within(Item(at)))
        })
    };
    place.repeated(out, |tag, out| {
        match item.wire_type() == WireType::LengthDelimited || items.is_empty() {
            true => put_each(Place::Single(tag), out),
            false => Place::Single(tag).message(out, |out| put_each(Place::Packed, out)),
        }
    })
}

impl<C: Codec> Protobuf<Vec<C::Value>> for List<C> {
    fn put(self, items: &Vec<C::Value>, place: Place, out: &mut Vec<u8>, pass: &Pass) -> Written {
        put_items(self.0, items, place, out, pass)
    }

    fn get(self, source: Source<'_, '_>, pass: &Pass) -> Result<Vec<C::Value>, Invalid> {
        let (_level, wire_type, mut items) = (pass.nest()?, self.0.wire_type(), Vec::new());
        let mut push = |field: Field<'_>| {
            if items.len() == ITEMS {
                return Err(Invalid::new(format!("has more than {ITEMS} items")));
            }
            let item = self.0.get(Source::Single(field), pass);
            item.map_err(|invalid| invalid.within(Item(items.len()))).map(|item| items.push(item))
        };
        source.repeated(|field| match field {
            Field::Bytes(mut packed) if wire_type != WireType::LengthDelimited => {
                while !packed.is_empty() {
                    push(Field::read(wire_type, &mut packed)?)?;
                }
                Ok(())
            }
            _ => push(field),
        })?;
        Ok(items)
    }
}

impl<C: Codec, const N: usize> Protobuf<[C::Value; N]> for Array<C, N> {
    fn put(self, items: &[C::Value; N], place: Place, out: &mut Vec<u8>, pass: &Pass) -> Written {
        put_items(self.0, items, place, out, pass)
    }

    fn get(self, source: Source<'_, '_>, pass: &Pass) -> Result<[C::Value; N], Invalid> {
        let wrong =
            |items: Vec<_>| Invalid::new(format!("must have {N} items, and has {}", items.len()));
        List(self.0).get(source, pass)?.try_into().map_err(wrong)
    }
}

impl<C: Codec> Protobuf<BTreeMap<String, C::Value>> for Map<C> {
    fn put(
        self,
        entries: &BTreeMap<String, C::Value>,
        place: Place,
        out: &mut Vec<u8>,
        pass: &Pass,
    ) -> Written {
        place.repeated(out, |tag, out| {
            entries.iter().try_for_each(|(key, value)| {
                Place::Single(tag).message(out, |out| {
                    Field::Bytes(key.as_bytes()).write(KEY, out);
                    self.0
                        .put(value, Place::Single(VALUE), out, pass)
                        .map_err(|invalid| invalid.within(key))
                })
            })
        })
    }

    fn get(
        self,
        source: Source<'_, '_>,
        pass: &Pass,
    ) -> Result<BTreeMap<String, C::Value>, Invalid> {
        let (_level, mut entries) = (pass.nest()?, BTreeMap::new());
        source.repeated(|field| {
            let mut entry = Message(field.bytes()?);
            let key = entry.next_of(KEY)?.map_or(Ok(""), Field::text)?;
            let value =
                entry.next_of(VALUE)?.map_or_else(|| Field::zero(self.0.wire_type()), Ok)?;
            let value = entry.end().and_then(|()| self.0.get(Source::Single(value), pass));
            match entries.insert(key.to_owned(), value.map_err(|invalid| invalid.within(key))?) {
                Some(_) => Err(Invalid::new("is given twice").within(key)),
                None => Ok(()),
            }
        })?;
        Ok(entries)
    }
}

/// A message with the value, or with nothing for null.
impl<C: Codec> Protobuf<Option<C::Value>> for Nullable<C> {
    fn put(
        self,
        value: &Option<C::Value>,
        place: Place,
        out: &mut Vec<u8>,
        pass: &Pass,
    ) -> Written {
        place.message(out, |out| {
            value.iter().try_for_each(|value| self.0.put(value, Place::Single(WRAPPED), out, pass))
        })
    }

    fn get(self, source: Source<'_, '_>, pass: &Pass) -> Result<Option<C::Value>, Invalid> {
        let field = Source::Whole(source.message()?.0).given()?;
        field.map(|field| self.0.get(Source::Single(field), pass)).transpose()
    }
}
