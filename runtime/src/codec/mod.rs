//! How schema types are written and read.
//!
//! A [`Codec`] is a small value that mirrors a type expression: `list<u64> @len(1, 8)` is
//! `List(U64).check(…)`. Generated code builds these, and they drive serde. A human-readable format
//! gets the JSON mapping, and any other gets the positional one. Constraints hold in both directions.

mod binary;
mod bytes_in_json;
mod choice;
mod containers;
mod pass;
#[cfg(feature = "protobuf")]
pub(crate) mod protobuf;
mod record;
pub mod rule;
mod scalars;
mod tagging;

use std::marker::PhantomData;

use serde::de::DeserializeSeed;
use serde::{Deserializer, Serialize, Serializer, de, ser};

#[cfg(feature = "messages")]
pub use self::binary::Rest;
#[cfg(feature = "messages")]
pub(crate) use self::binary::from_postcard;
pub(crate) use self::binary::{Appending, from_whole_postcard, to_postcard};
pub use self::choice::{Choice, OneOf, Tagging, Variant, VariantReader, VariantWriter, Variants};
pub use self::containers::{Array, Boxed, List, Map, Nullable};
pub use self::pass::Pass;
#[cfg(feature = "protobuf")]
use self::protobuf::Protobuf;
#[cfg(feature = "protobuf")]
pub(crate) use self::protobuf::{from_protobuf, to_protobuf};
pub use self::record::{Empty, FieldReader, FieldWriter, Fields, Layout, Record, Tag};
pub use self::scalars::*;
use crate::Invalid;

/// What an encoded value starts with, which spares most a second allocation.
pub(crate) const FIRST_CAPACITY: usize = 112;

/// Without its feature, protobuf asks nothing of a codec.
#[cfg(not(feature = "protobuf"))]
pub trait Protobuf<V> {}

#[cfg(not(feature = "protobuf"))]
impl<C, V> Protobuf<V> for C {}

/// Writes and reads one type expression.
pub trait Codec: Copy + Protobuf<<Self as Codec>::Value> {
    /// The Rust type that holds its values.
    type Value;

    /// Writes a value.
    fn encode<S: Serializer>(
        self,
        value: &Self::Value,
        out: S,
        pass: &Pass,
    ) -> Result<S::Ok, S::Error>;

    /// Reads a value.
    fn decode<'de, D: Deserializer<'de>>(
        self,
        input: D,
        pass: &Pass,
    ) -> Result<Self::Value, D::Error>;

    /// Checks the constraints written in this expression, but not those inside named types.
    fn validate(self, _value: &Self::Value) -> Result<(), Invalid> {
        Ok(())
    }

    /// The record that its values are, if they are one.
    fn layout(self) -> Option<&'static Layout> {
        None
    }

    /// Adds a constraint.
    fn check<F: Fn(&Self::Value) -> Result<(), Invalid> + Copy>(self, rule: F) -> Checked<Self, F> {
        Checked(self, rule)
    }

    /// Keeps the value out of errors.
    fn secret(self) -> Secret<Self> {
        Secret(self)
    }
}

/// A generated type.
pub trait Data: Sized {
    /// Its definition.
    fn codec() -> impl Codec<Value = Self>;
}

/// A reference to a generated type. This is where recursion passes, so it is where depth is bounded.
pub struct Named<T>(PhantomData<fn() -> T>);

/// Refers to the generated type `T`.
pub fn named<T: Data>() -> Named<T> {
    Named(PhantomData)
}

impl<T: Data> Codec for Named<T> {
    type Value = T;

    fn layout(self) -> Option<&'static Layout> {
        T::codec().layout()
    }

    fn encode<S: Serializer>(self, value: &T, out: S, pass: &Pass) -> Result<S::Ok, S::Error> {
        let _level = pass.descend().map_err(|invalid| ser::Error::custom(pass.refuse(invalid)))?;
        T::codec().encode(value, out, pass)
    }

    fn decode<'de, D: Deserializer<'de>>(self, input: D, pass: &Pass) -> Result<T, D::Error> {
        let _level = pass.descend().map_err(|invalid| pass.reject(invalid))?;
        T::codec().decode(input, pass)
    }
}

/// A generated `type Name = …`.
pub trait Alias: Sized {
    /// The Rust type that it wraps.
    type Inner;

    /// The right-hand side.
    fn target() -> impl Codec<Value = Self::Inner>;

    /// Wraps a value without checking it.
    fn wrap(inner: Self::Inner) -> Self;

    /// The wrapped value.
    fn peel(&self) -> &Self::Inner;
}

/// The definition of an [`Alias`].
pub struct Wrapped<T>(PhantomData<fn() -> T>);

/// The codec of the alias `T`.
pub fn wrapped<T: Alias>() -> Wrapped<T> {
    Wrapped(PhantomData)
}

impl<T: Alias> Codec for Wrapped<T> {
    type Value = T;

    fn layout(self) -> Option<&'static Layout> {
        T::target().layout()
    }

    fn encode<S: Serializer>(self, value: &T, out: S, pass: &Pass) -> Result<S::Ok, S::Error> {
        T::target().encode(value.peel(), out, pass)
    }

    fn decode<'de, D: Deserializer<'de>>(self, input: D, pass: &Pass) -> Result<T, D::Error> {
        T::target().decode(input, pass).map(T::wrap)
    }
}

/// The codec of the record `R`.
pub fn fields<R: Record>() -> Fields<R> {
    Fields(PhantomData)
}

/// A default fills only a field that was absent.
pub fn or_default<T>(given: Option<T>, default: impl FnOnce() -> T) -> T {
    given.unwrap_or_else(default)
}

/// The codec of the enum or union `C`.
pub fn one_of<C: Choice>() -> OneOf<C> {
    OneOf(PhantomData)
}

/// `derive` would ask the same of `T`.
macro_rules! always_copy {
    ($($marker:ident),*) => {$(
        impl<T> Clone for $marker<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $marker<T> {}
    )*};
}

always_copy!(Named, Wrapped, Fields, OneOf);

/// A codec with a constraint.
#[derive(Clone, Copy)]
pub struct Checked<C, F>(C, F);

impl<C: Codec, F: Fn(&C::Value) -> Result<(), Invalid> + Copy> Codec for Checked<C, F> {
    type Value = C::Value;

    fn encode<S: Serializer>(
        self,
        value: &C::Value,
        out: S,
        pass: &Pass,
    ) -> Result<S::Ok, S::Error> {
        (self.1)(value).map_err(|invalid| ser::Error::custom(pass.refuse(invalid)))?;
        self.0.encode(value, out, pass)
    }

    fn decode<'de, D: Deserializer<'de>>(
        self,
        input: D,
        pass: &Pass,
    ) -> Result<C::Value, D::Error> {
        let value = self.0.decode(input, pass)?;
        (self.1)(&value).map_err(|invalid| de::Error::custom(pass.refuse(invalid)))?;
        Ok(value)
    }

    fn validate(self, value: &C::Value) -> Result<(), Invalid> {
        self.0.validate(value).and_then(|()| (self.1)(value))
    }
}

/// A codec whose errors never quote the value.
#[derive(Clone, Copy)]
pub struct Secret<C>(C);

fn hidden() -> Invalid {
    Invalid::new("does not fit its type; it is secret, so no more is said")
}

impl<C: Codec> Codec for Secret<C> {
    type Value = C::Value;

    fn encode<S: Serializer>(
        self,
        value: &C::Value,
        out: S,
        pass: &Pass,
    ) -> Result<S::Ok, S::Error> {
        self.0.encode(value, out, pass).map_err(|_| ser::Error::custom(pass.refuse(hidden())))
    }

    fn decode<'de, D: Deserializer<'de>>(
        self,
        input: D,
        pass: &Pass,
    ) -> Result<C::Value, D::Error> {
        self.0.decode(input, pass).map_err(|_| de::Error::custom(pass.refuse(hidden())))
    }

    fn validate(self, value: &C::Value) -> Result<(), Invalid> {
        self.0.validate(value).map_err(|_| hidden())
    }
}

/// A value on its way out, for serde's sequences and maps.
struct Writing<'a, C: Codec>(C, &'a C::Value, &'a Pass);

impl<C: Codec> Serialize for Writing<'_, C> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.0.encode(self.1, out, self.2)
    }
}

/// A value on its way in, for serde's sequences and maps.
struct Reading<'a, C>(C, &'a Pass);

impl<'de, C: Codec> DeserializeSeed<'de> for Reading<'_, C> {
    type Value = C::Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<C::Value, D::Error> {
        self.0.decode(input, self.1)
    }
}

/// The body of a generated type's `Serialize`.
pub fn serialize<T: Data, S: Serializer>(value: &T, out: S) -> Result<S::Ok, S::Error> {
    let pass = Pass::new(Reader::Server);
    T::codec()
        .encode(value, out, &pass)
        .map_err(|error| pass.located().map_or(error, ser::Error::custom))
}

/// The body of a generated type's `Deserialize`, which is as strict as a server.
pub fn deserialize<'de, T: Data, D: Deserializer<'de>>(input: D) -> Result<T, D::Error> {
    let pass = Pass::new(Reader::Server);
    T::codec().decode(input, &pass).map_err(|error| de::Error::custom(pass.explain(&error)))
}

/// Who reads, which decides what happens to an unknown field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// Refuses it.
    Server,
    /// Ignores it.
    Client,
}

/// Writes `value` as compact JSON.
pub fn to_json<C: Codec>(codec: C, value: &C::Value) -> Result<Vec<u8>, Invalid> {
    let (mut json, pass) = (Vec::with_capacity(FIRST_CAPACITY), Pass::of_json(Reader::Server));
    let written = codec.encode(
        value,
        &mut serde_json::Serializer::with_formatter(&mut json, bytes_in_json::Formatter),
        &pass,
    );
    written.map(|()| json).map_err(|error| pass.explain(&error))
}

/// Reads the value that `json` starts with. For a server nothing may follow it. A client is given the
/// rest of a reply's line, so that a result need not be read once just to find its end.
pub fn from_json<C: Codec>(codec: C, json: &str, reader: Reader) -> Result<C::Value, Invalid> {
    let (mut input, pass) = (serde_json::Deserializer::from_str(json), Pass::of_json(reader));
    let value = codec.decode(&mut input, &pass).map_err(|error| pass.explain(&error))?;
    if reader == Reader::Server {
        input.end().map_err(|error| pass.explain(&error))?;
    }
    Ok(value)
}
