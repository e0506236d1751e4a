//! Named fields, as a message.

use super::field::{Field, Message, Place, Source};
use super::{Protobuf, Written};
use crate::Invalid;
use crate::codec::{Codec, FieldReader, FieldWriter, Fields, Layout, Pass, Record, Tag};

impl<R: Record> Protobuf<R::Value> for Fields<R> {
    fn put(self, value: &R::Value, place: Place, out: &mut Vec<u8>, pass: &Pass) -> Written {
        R::rules(value)?;
        place.message(out, |out| {
            R::write(value, &mut Writer { tags: R::LAYOUT.tags, written: 0, out, pass })
        })
    }

    fn get(self, source: Source<'_, '_>, pass: &Pass) -> Result<R::Value, Invalid> {
        let (_level, message) = (pass.nest()?, source.message()?);
        let mut reader = Reader {
            layout: &R::LAYOUT,
            message,
            current: (0, None),
            likely: 0,
            seen: 0,
            checked: 0,
            pass,
        };
        let value = R::read(&mut reader)?;
        R::rules(&value).map(|()| value)
    }
}

struct Writer<'a> {
    tags: &'static [Tag],
    written: usize,
    out: &'a mut Vec<u8>,
    pass: &'a Pass,
}

impl FieldWriter for Writer<'_> {
    type Error = Invalid;

    #[inline]
    fn value<C: Codec>(&mut self, name: &'static str, value: &C::Value, codec: C) -> Written {
        self.optional(name, Some(value), codec)
    }

    #[inline]
    fn optional<C: Codec>(
        &mut self,
        name: &'static str,
        value: Option<&C::Value>,
        codec: C,
    ) -> Written {
        let Tag(number, is_required) = self.tags[self.written];
        self.written += 1;
        let place = if is_required { Place::Required(number) } else { Place::Single(number) };
        let put = |value| {
            codec.put(value, place, self.out, self.pass).map_err(|invalid| invalid.within(name))
        };
        value.map_or(Ok(()), put)
    }
}

struct Reader<'a, 'p> {
    layout: &'static Layout,
    message: Message<'a>,
    /// The field to be read, and its first value.
    current: (usize, Option<Field<'a>>),
    /// One past the last field found. Fields mostly come in order.
    likely: usize,
    /// A bit for each of the first fields.
    seen: u64,
    /// How far the search for required fields that did not come has got.
    checked: usize,
    pass: &'p Pass,
}

#[cold]
fn unknown(number: u32) -> Invalid {
    Invalid::new(format!(
        "has no field numbered {number}; the client's schema may be newer than the server's"
    ))
}

#[inline]
fn bit(index: usize) -> u64 {
    1_u64.checked_shl(index as u32).unwrap_or(0)
}

impl<'de> FieldReader<'de> for Reader<'_, '_> {
    type Error = Invalid;

    /// After the message's end come the required fields that it lacks, since an empty list is left out.
    #[inline(always)]
    fn next(&mut self) -> Result<Option<usize>, Invalid> {
        let tags = self.layout.tags;
        while let Some((number, field)) = self.message.next()? {
            let found = match tags.get(self.likely) {
                Some(tag) if tag.0 == number => Ok(self.likely),
                _ => tags.binary_search_by_key(&number, |tag| tag.0),
            };
            if let Ok(index) = found {
                (self.current, self.likely) = ((index, Some(field)), index + 1);
                self.seen |= bit(index);
                return Ok(Some(index));
            }
            if self.pass.is_strict() && !self.layout.open {
                return Err(unknown(number));
            }
        }
        let lacking =
            (self.checked..tags.len()).find(|&index| tags[index].1 && self.seen & bit(index) == 0);
        Ok(lacking.inspect(|&index| (self.current, self.checked) = ((index, None), index + 1)))
    }

    #[inline(always)]
    fn value<C: Codec>(&mut self, slot: &mut Option<C::Value>, codec: C) -> Written {
        let (index, first) = self.current;
        let value = match (self.layout.tags[index], first) {
            (_, None) if slot.is_some() => return Ok(()),
            _ if slot.is_some() => Err(Invalid::new("is given twice")),
            (Tag(_, false), Some(field)) => codec.get(Source::Single(field), self.pass),
            (Tag(number, _), _) => {
                codec.get(Source::Required(first, number, &mut self.message), self.pass)
            }
        };
        *slot = Some(value.map_err(|invalid| invalid.within(self.layout.fields[index]))?);
        Ok(())
    }

    #[inline]
    fn required<T>(&self, name: &'static str, slot: Option<T>) -> Result<T, Invalid> {
        slot.ok_or_else(|| Invalid::new("is missing").within(name))
    }
}
