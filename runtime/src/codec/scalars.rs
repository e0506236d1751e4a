//! The codecs of the types that hold no other.

use std::fmt::{self, Formatter};
use std::marker::PhantomData;
use std::str::FromStr;

use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::value::RawValue;

use super::{Codec, Pass, bytes_in_json};
use crate::{Invalid, Json};

const MAX_SAFE_INTEGER: i128 = (1 << 53) - 1;

macro_rules! plain {
    ($($codec:ident: $value:ty),*) => {$(
        #[doc = concat!("`", stringify!($value), "`, as serde has it.")]
        #[derive(Clone, Copy)]
        pub struct $codec;

        impl Codec for $codec {
            type Value = $value;

            #[inline]
            fn encode<S: Serializer>(self, value: &$value, out: S, _: &Pass) -> Result<S::Ok, S::Error> {
                value.serialize(out)
            }

            #[inline]
            fn decode<'de, D: Deserializer<'de>>(self, input: D, _: &Pass) -> Result<$value, D::Error> {
                <$value>::deserialize(input)
            }
        }
    )*};
}

plain!(Bool: bool, U8: u8, U16: u16, U32: u32, I8: i8, I16: i16, I32: i32, Text: String);

macro_rules! wide {
    ($($decimal:ident, $number:ident: $value:ty);*) => {$(
        #[doc = concat!("`", stringify!($value), "`, which JSON carries as a decimal string.")]
        #[derive(Clone, Copy)]
        pub struct $decimal;

        impl Codec for $decimal {
            type Value = $value;

            #[inline]
            fn encode<S: Serializer>(self, value: &$value, out: S, _: &Pass) -> Result<S::Ok, S::Error> {
                if out.is_human_readable() {
                    out.serialize_str(itoa::Buffer::new().format(*value))
                } else {
                    value.serialize(out)
                }
            }

            #[inline]
            fn decode<'de, D: Deserializer<'de>>(self, input: D, _: &Pass) -> Result<$value, D::Error> {
                if input.is_human_readable() {
                    input.deserialize_str(Decimal(PhantomData))
                } else {
                    <$value>::deserialize(input)
                }
            }
        }

        #[doc = concat!("`", stringify!($value), " @number`.")]
        #[derive(Clone, Copy)]
        pub struct $number;

        impl Codec for $number {
            type Value = $value;

            #[inline]
            fn encode<S: Serializer>(self, value: &$value, out: S, pass: &Pass) -> Result<S::Ok, S::Error> {
                self.validate(value).map_err(|invalid| ser::Error::custom(pass.refuse(invalid)))?;
                value.serialize(out)
            }

            #[inline]
            fn decode<'de, D: Deserializer<'de>>(self, input: D, pass: &Pass) -> Result<$value, D::Error> {
                let value = <$value>::deserialize(input)?;
                self.validate(&value).map_err(|invalid| de::Error::custom(pass.refuse(invalid)))?;
                Ok(value)
            }

            fn validate(self, value: &$value) -> Result<(), Invalid> {
                match i128::from(*value).abs() <= MAX_SAFE_INTEGER {
                    true => Ok(()),
                    false => Err(Invalid::new("must be within ±(2^53-1)")),
                }
            }
        }
    )*};
}

wide!(U64, U64Number: u64; I64, I64Number: i64);

/// The number, if `text` is its one canonical spelling.
pub(crate) fn canonical<T: FromStr>(text: &str) -> Option<T> {
    let starts_well =
        matches!(text.as_bytes(), [b'0'] | [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..]);
    text.parse().ok().filter(|_| starts_well)
}

struct Decimal<T>(PhantomData<T>);

impl<T: FromStr> Visitor<'_> for Decimal<T> {
    type Value = T;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} as a decimal string in quotes, such as \"42\"", std::any::type_name::<T>())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        canonical(text).ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }
}

macro_rules! real {
    ($($codec:ident: $value:ty),*) => {$(
        #[doc = concat!("`", stringify!($value), "`, which must be finite in JSON.")]
        #[derive(Clone, Copy)]
        pub struct $codec;

        impl Codec for $codec {
            type Value = $value;

            #[inline]
            fn encode<S: Serializer>(self, value: &$value, out: S, pass: &Pass) -> Result<S::Ok, S::Error> {
                if out.is_human_readable() && !value.is_finite() {
                    return Err(ser::Error::custom(pass.refuse(Invalid::new("is not finite, and JSON cannot carry that"))));
                }
                value.serialize(out)
            }

            #[inline]
            fn decode<'de, D: Deserializer<'de>>(self, input: D, pass: &Pass) -> Result<$value, D::Error> {
                let must_be_finite = input.is_human_readable();
                match <$value>::deserialize(input)? {
                    value if must_be_finite && !value.is_finite() => {
                        Err(pass.fail(concat!("is too large for ", stringify!($value))))
                    }
                    value => pass.admit_real(value.is_finite()).map(|()| value).map_err(|invalid| pass.reject(invalid)),
                }
            }
        }
    )*};
}

real!(F32: f32, F64: f64);

/// `bytes`, which JSON carries as base64.
#[derive(Clone, Copy)]
pub struct Bytes;

impl Codec for Bytes {
    type Value = Vec<u8>;

    fn encode<S: Serializer>(
        self,
        value: &Vec<u8>,
        out: S,
        pass: &Pass,
    ) -> Result<S::Ok, S::Error> {
        match out.is_human_readable() && !pass.is_own_json {
            true => out.serialize_str(&bytes_in_json::encode(value)),
            false => out.serialize_bytes(value),
        }
    }

    fn decode<'de, D: Deserializer<'de>>(self, input: D, pass: &Pass) -> Result<Vec<u8>, D::Error> {
        match input.is_human_readable() {
            // serde_json finds the end of bytes faster than that of text, and the decoder refuses all that it lets by.
            true if pass.is_own_json => input.deserialize_bytes(Base64),
            true => input.deserialize_str(Base64),
            false => input.deserialize_byte_buf(self),
        }
    }
}

impl Visitor<'_> for Bytes {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("bytes")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Ok(bytes.to_vec())
    }

    fn visit_byte_buf<E: de::Error>(self, bytes: Vec<u8>) -> Result<Vec<u8>, E> {
        Ok(bytes)
    }
}

struct Base64;

impl Visitor<'_> for Base64 {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("bytes as padded base64 in quotes")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<u8>, E> {
        self.visit_bytes(text.as_bytes())
    }

    fn visit_bytes<E: de::Error>(self, text: &[u8]) -> Result<Vec<u8>, E> {
        bytes_in_json::decode(text).map_err(|_| E::custom("is not padded standard base64"))
    }
}

/// `json`, which the binary encodings carry as text.
#[derive(Clone, Copy)]
pub struct AnyJson;

impl Codec for AnyJson {
    type Value = Json;

    fn encode<S: Serializer>(self, value: &Json, out: S, _: &Pass) -> Result<S::Ok, S::Error> {
        if out.is_human_readable() {
            value.raw().serialize(out)
        } else {
            out.serialize_str(value.as_str())
        }
    }

    fn decode<'de, D: Deserializer<'de>>(self, input: D, pass: &Pass) -> Result<Json, D::Error> {
        let json = match input.is_human_readable() {
            true => Json::from_raw(Box::<RawValue>::deserialize(input)?, pass.is_strict()),
            false => pass.json_text(String::deserialize(input)?),
        };
        json.map_err(|invalid| pass.reject(invalid))
    }
}

/// A type with one value, which the binary encodings therefore leave out.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Literal {
    Null,
    Bool(bool),
    Int(i64),
    Text(&'static str),
    /// An array of this many of one literal.
    Array(&'static Literal, usize),
}

impl Literal {
    fn to_value(self) -> serde_json::Value {
        match self {
            Self::Null => serde_json::Value::Null,
            Self::Bool(flag) => flag.into(),
            Self::Int(whole) => whole.into(),
            Self::Text(text) => text.into(),
            Self::Array(item, len) => vec![item.to_value(); len].into(),
        }
    }
}

impl Serialize for Literal {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Null => out.serialize_unit(),
            Self::Bool(flag) => out.serialize_bool(flag),
            Self::Int(whole) => out.serialize_i64(whole),
            Self::Text(text) => out.serialize_str(text),
            Self::Array(item, len) => out.collect_seq(std::iter::repeat_n(item, len)),
        }
    }
}

impl Codec for Literal {
    type Value = ();

    fn encode<S: Serializer>(self, (): &(), out: S, _: &Pass) -> Result<S::Ok, S::Error> {
        if out.is_human_readable() { self.serialize(out) } else { out.serialize_unit() }
    }

    fn decode<'de, D: Deserializer<'de>>(self, input: D, pass: &Pass) -> Result<(), D::Error> {
        if !input.is_human_readable() {
            return <()>::deserialize(input);
        }
        let expected = self.to_value();
        match serde_json::Value::deserialize(input)? == expected {
            true => Ok(()),
            false => Err(pass.fail(format!("must be {expected}"))),
        }
    }
}
