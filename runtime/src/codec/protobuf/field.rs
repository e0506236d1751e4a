//! Protobuf's fields, and the places that a value can have among them.

use prost::DecodeError;
use prost::encoding::{self, WireType, decode_varint, encoded_len_varint};

use super::Written;
use crate::Invalid;

/// The one field of a message that only wraps a value.
pub(super) const WRAPPED: u32 = 1;

#[cold]
fn missing() -> Invalid {
    Invalid::new("is missing")
}

#[cold]
fn cut_short<E>(_: E) -> Invalid {
    Invalid::new("is cut short, or is not protobuf")
}

// Nearly every key and length is one byte, for which a call of prost costs more than the work.

#[inline(always)]
fn encode_varint(number: u64, out: &mut Vec<u8>) {
    if number < 0x80 { out.push(number as u8) } else { encoding::encode_varint(number, out) }
}

#[inline(always)]
fn encode_key(tag: u32, wire_type: WireType, out: &mut Vec<u8>) {
    encode_varint(u64::from(tag) << 3 | wire_type as u64, out);
}

#[inline(always)]
fn decode_key(input: &mut &[u8]) -> Result<(u32, WireType), DecodeError> {
    let [key @ 8..0x80, rest @ ..] = *input else { return encoding::decode_key(input) };
    *input = rest;
    Ok(((key >> 3).into(), u64::from(key & 7).try_into()?))
}

/// A field's value, with no type yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field<'a> {
    Varint(u64),
    Fixed32([u8; 4]),
    Fixed64([u8; 8]),
    Bytes(&'a [u8]),
}

impl<'a> Field<'a> {
    #[inline(always)]
    pub(super) fn read(wire_type: WireType, input: &mut &'a [u8]) -> Result<Self, Invalid> {
        fn fixed<const N: usize>(input: &mut &[u8]) -> Option<[u8; N]> {
            input.split_off(..N)?.try_into().ok()
        }
        let field = match wire_type {
            WireType::Varint => decode_varint(input).ok().map(Self::Varint),
            WireType::ThirtyTwoBit => fixed(input).map(Self::Fixed32),
            WireType::SixtyFourBit => fixed(input).map(Self::Fixed64),
            WireType::LengthDelimited => {
                let len = decode_varint(input).ok().and_then(|len| usize::try_from(len).ok());
                len.and_then(|len| input.split_off(..len)).map(Self::Bytes)
            }
            WireType::StartGroup | WireType::EndGroup => None,
        };
        field.ok_or_else(|| cut_short(()))
    }

    /// What a field that is left out of a map's entry stands for.
    pub(super) fn zero(wire_type: WireType) -> Result<Self, Invalid> {
        Self::read(wire_type, &mut &[0; 8][..])
    }

    #[inline(always)]
    pub(crate) fn write(self, tag: u32, out: &mut Vec<u8>) {
        let wire_type = match self {
            Self::Varint(_) => WireType::Varint,
            Self::Fixed32(_) => WireType::ThirtyTwoBit,
            Self::Fixed64(_) => WireType::SixtyFourBit,
            Self::Bytes(_) => WireType::LengthDelimited,
        };
        encode_key(tag, wire_type, out);
        self.write_bare(out);
    }

    #[inline(always)]
    fn write_bare(self, out: &mut Vec<u8>) {
        match self {
            Self::Varint(number) => encode_varint(number, out),
            Self::Fixed32(bytes) => out.extend_from_slice(&bytes),
            Self::Fixed64(bytes) => out.extend_from_slice(&bytes),
            Self::Bytes(bytes) => {
                encode_varint(bytes.len() as u64, out);
                out.extend_from_slice(bytes);
            }
        }
    }

    #[cold]
    pub(super) fn mistyped() -> Invalid {
        Invalid::new("has another wire type than the schema gives it")
    }

    #[inline]
    pub(crate) fn varint(self) -> Result<u64, Invalid> {
        if let Self::Varint(number) = self { Ok(number) } else { Err(Self::mistyped()) }
    }

    #[inline]
    pub(crate) fn bytes(self) -> Result<&'a [u8], Invalid> {
        if let Self::Bytes(bytes) = self { Ok(bytes) } else { Err(Self::mistyped()) }
    }

    #[inline]
    pub(crate) fn text(self) -> Result<&'a str, Invalid> {
        str::from_utf8(self.bytes()?).map_err(|_| Invalid::new("is not UTF-8"))
    }
}

/// The fields of a message that have not been read.
pub struct Message<'a>(pub(crate) &'a [u8]);

impl<'a> Message<'a> {
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Result<Option<(u32, Field<'a>)>, Invalid> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let (tag, wire_type) = decode_key(&mut self.0).map_err(cut_short)?;
        Field::read(wire_type, &mut self.0).map(|field| Some((tag, field)))
    }

    /// The next field, if it has this number.
    #[inline]
    pub(super) fn next_of(&mut self, tag: u32) -> Result<Option<Field<'a>>, Invalid> {
        let mut ahead = self.0;
        match (!ahead.is_empty()).then(|| decode_key(&mut ahead)).transpose().map_err(cut_short)? {
            Some((found, wire_type)) if found == tag => {
                self.0 = ahead;
                Field::read(wire_type, &mut self.0).map(Some)
            }
            _ => Ok(None),
        }
    }

    pub(super) fn end(&self) -> Written {
        if self.0.is_empty() {
            Ok(())
        } else {
            Err(Invalid::new("has a field too many, or out of order"))
        }
    }
}

/// Where a value is written.
#[derive(Clone, Copy)]
pub enum Place {
    /// As one field of this number. A list or a map gets a message round it.
    Single(u32),
    /// As a required field of this number, where a list or a map is `repeated`.
    Required(u32),
    /// As one of a packed list.
    Packed,
    /// As a whole message. What is no message gets one round it.
    Whole,
}

impl Place {
    #[inline(always)]
    pub(super) fn scalar(self, field: Field<'_>, out: &mut Vec<u8>) -> Written {
        match self {
            Self::Single(tag) | Self::Required(tag) => field.write(tag, out),
            Self::Packed => field.write_bare(out),
            Self::Whole => field.write(WRAPPED, out),
        }
        Ok(())
    }

    /// The length comes first but is known last. Most take one byte, and the rest are moved along.
    #[inline]
    pub(super) fn message(
        self,
        out: &mut Vec<u8>,
        write: impl FnOnce(&mut Vec<u8>) -> Written,
    ) -> Written {
        let (Self::Single(tag) | Self::Required(tag)) = self else { return write(out) };
        encode_key(tag, WireType::LengthDelimited, out);
        out.push(0);
        let start = out.len();
        write(out)?;
        let (end, len) = (out.len(), (out.len() - start) as u64);
        let more = encoded_len_varint(len) - 1;
        if more > 0 {
            out.resize(end + more, 0);
            out.copy_within(start..end, start + more);
        }
        encoding::encode_varint(len, &mut &mut out[start - 1..]);
        Ok(())
    }

    pub(super) fn repeated(
        self,
        out: &mut Vec<u8>,
        write: impl FnOnce(u32, &mut Vec<u8>) -> Written,
    ) -> Written {
        match self {
            Self::Required(tag) => write(tag, out),
            _ => self.message(out, |out| write(WRAPPED, out)),
        }
    }
}

/// Where a value is read from. Each stands for the [`Place`] of its name.
pub enum Source<'a, 'm> {
    Single(Field<'a>),
    /// The first field of this number, if there is one, and the message in which more may follow.
    Required(Option<Field<'a>>, u32, &'m mut Message<'a>),
    Whole(&'a [u8]),
}

impl<'a> Source<'a, '_> {
    #[inline(always)]
    pub(super) fn given(self) -> Result<Option<Field<'a>>, Invalid> {
        match self {
            Self::Single(field) => Ok(Some(field)),
            Self::Required(first, ..) => Ok(first),
            Self::Whole(bytes) => {
                let mut message = Message(bytes);
                message.next_of(WRAPPED).and_then(|field| message.end().map(|()| field))
            }
        }
    }

    #[inline(always)]
    pub(super) fn scalar(self) -> Result<Field<'a>, Invalid> {
        self.given()?.ok_or_else(missing)
    }

    #[inline]
    pub(super) fn message(self) -> Result<Message<'a>, Invalid> {
        match self {
            Self::Whole(bytes) => Ok(Message(bytes)),
            _ => self.scalar()?.bytes().map(Message),
        }
    }

    /// Hands each of a repeated field's values to `read`.
    pub(super) fn repeated(self, mut read: impl FnMut(Field<'a>) -> Written) -> Written {
        let mut run = |first: Option<Field<'a>>, tag, message: &mut Message<'a>| {
            let mut next = first;
            while let Some(field) = next {
                read(field)?;
                next = message.next_of(tag)?;
            }
            Ok(())
        };
        if let Self::Required(first, tag, message) = self {
            return run(first, tag, message);
        }
        let mut message = self.message()?;
        run(message.next_of(WRAPPED)?, WRAPPED, &mut message).and_then(|()| message.end())
    }
}
