//! The types that hold no other.

use prost::encoding::WireType;

use super::field::{Field, Place, Source};
use super::{Protobuf, Written};
use crate::codec::*;
use crate::{Invalid, Json};

fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

fn unzigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}

macro_rules! whole {
    ($($codec:ident: $value:ty),* => $write:expr, $read:expr) => {$(
        impl Protobuf<$value> for $codec {
            #[inline]
            fn put(self, value: &$value, place: Place, out: &mut Vec<u8>, _: &Pass) -> Written {
                self.validate(value)?;
                place.scalar(Field::Varint($write((*value).into())), out)
            }

            #[inline]
            fn get(self, source: Source<'_, '_>, _: &Pass) -> Result<$value, Invalid> {
                let value = <$value>::try_from($read(source.scalar()?.varint()?))
                    .map_err(|_| Invalid::new(concat!("does not fit ", stringify!($value))))?;
                self.validate(&value).map(|()| value)
            }

            fn wire_type(self) -> WireType {
                WireType::Varint
            }
        }
    )*};
}

whole!(U8: u8, U16: u16, U32: u32, U64: u64, U64Number: u64 => std::convert::identity::<u64>, std::convert::identity);
whole!(I8: i8, I16: i16, I32: i32, I64: i64, I64Number: i64 => zigzag, unzigzag);

macro_rules! real {
    ($($codec:ident: $value:ty, $field:ident, $wire_type:ident);*) => {$(
        impl Protobuf<$value> for $codec {
            #[inline]
            fn put(self, value: &$value, place: Place, out: &mut Vec<u8>, _: &Pass) -> Written {
                place.scalar(Field::$field(value.to_le_bytes()), out)
            }

            #[inline]
            fn get(self, source: Source<'_, '_>, pass: &Pass) -> Result<$value, Invalid> {
                let Field::$field(bytes) = source.scalar()? else { return Err(Field::mistyped()) };
                let value = <$value>::from_le_bytes(bytes);
                pass.admit_real(value.is_finite()).map(|()| value)
            }

            fn wire_type(self) -> WireType {
                WireType::$wire_type
            }
        }
    )*};
}

real!(F32: f32, Fixed32, ThirtyTwoBit; F64: f64, Fixed64, SixtyFourBit);

impl Protobuf<bool> for Bool {
    #[inline]
    fn put(self, value: &bool, place: Place, out: &mut Vec<u8>, _: &Pass) -> Written {
        place.scalar(Field::Varint((*value).into()), out)
    }

    #[inline]
    fn get(self, source: Source<'_, '_>, _: &Pass) -> Result<bool, Invalid> {
        Ok(source.scalar()?.varint()? != 0)
    }

    fn wire_type(self) -> WireType {
        WireType::Varint
    }
}

/// A `bool` that is true. Where it is required, it says nothing, and may be left out.
impl Protobuf<()> for Literal {
    #[inline]
    fn put(self, (): &(), place: Place, out: &mut Vec<u8>, _: &Pass) -> Written {
        match place {
            Place::Required(_) | Place::Whole => Ok(()),
            _ => place.scalar(Field::Varint(1), out),
        }
    }

    #[inline]
    fn get(self, source: Source<'_, '_>, _: &Pass) -> Result<(), Invalid> {
        match source.given()?.map(Field::varint).transpose()? {
            Some(0) => Err(Invalid::new("stands for a constant, so it must be true or left out")),
            _ => Ok(()),
        }
    }

    fn wire_type(self) -> WireType {
        WireType::Varint
    }
}

impl Protobuf<String> for Text {
    #[inline]
    fn put(self, value: &String, place: Place, out: &mut Vec<u8>, _: &Pass) -> Written {
        place.scalar(Field::Bytes(value.as_bytes()), out)
    }

    #[inline]
    fn get(self, source: Source<'_, '_>, _: &Pass) -> Result<String, Invalid> {
        source.scalar()?.text().map(str::to_owned)
    }
}

impl Protobuf<Vec<u8>> for Bytes {
    #[inline]
    fn put(self, value: &Vec<u8>, place: Place, out: &mut Vec<u8>, _: &Pass) -> Written {
        place.scalar(Field::Bytes(value), out)
    }

    #[inline]
    fn get(self, source: Source<'_, '_>, _: &Pass) -> Result<Vec<u8>, Invalid> {
        source.scalar()?.bytes().map(<[u8]>::to_vec)
    }
}

#[cfg(feature = "messages")]
impl Protobuf<Vec<u8>> for crate::codec::Rest {
    #[inline]
    fn put(self, value: &Vec<u8>, place: Place, out: &mut Vec<u8>, pass: &Pass) -> Written {
        Bytes.put(value, place, out, pass)
    }

    #[inline]
    fn get(self, source: Source<'_, '_>, pass: &Pass) -> Result<Vec<u8>, Invalid> {
        Bytes.get(source, pass)
    }
}

impl Protobuf<Json> for AnyJson {
    #[inline]
    fn put(self, value: &Json, place: Place, out: &mut Vec<u8>, _: &Pass) -> Written {
        place.scalar(Field::Bytes(value.as_str().as_bytes()), out)
    }

    #[inline]
    fn get(self, source: Source<'_, '_>, pass: &Pass) -> Result<Json, Invalid> {
        pass.json_text(source.scalar()?.text()?.to_owned())
    }
}
