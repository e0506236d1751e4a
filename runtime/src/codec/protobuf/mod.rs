//! Values as protobuf, in the shapes that `seamwire gen --lang proto` declares.
//!
//! serde's model has no field numbers and no `repeated`, so each codec has this second pair of methods.

mod choice;
mod containers;
mod field;
mod record;
mod scalars;

use prost::encoding::WireType;

pub(crate) use self::field::{Field, Message};
use self::field::{Place, Source};
use super::{Alias, Boxed, Checked, Codec, Data, Named, Pass, Reader, Secret, Wrapped, hidden};
use crate::Invalid;

type Written = Result<(), Invalid>;

/// Writes and reads values of `V`.
pub trait Protobuf<V> {
    /// Writes a value.
    fn put(self, value: &V, place: Place, out: &mut Vec<u8>, pass: &Pass) -> Written;

    /// Reads a value.
    fn get(self, source: Source<'_, '_>, pass: &Pass) -> Result<V, Invalid>;

    /// How one value travels. A list of any but `LengthDelimited` is packed.
    fn wire_type(self) -> WireType
    where
        Self: Sized,
    {
        WireType::LengthDelimited
    }
}

pub(crate) fn to_protobuf<C: Codec>(codec: C, value: &C::Value) -> Result<Vec<u8>, Invalid> {
    let mut out = Vec::with_capacity(super::FIRST_CAPACITY);
    codec.put(value, Place::Whole, &mut out, &Pass::new(Reader::Server)).map(|()| out)
}

pub(crate) fn from_protobuf<C: Codec>(
    codec: C,
    bytes: &[u8],
    reader: Reader,
) -> Result<C::Value, Invalid> {
    codec.get(Source::Whole(bytes), &Pass::on_session(reader))
}

impl<T: Data> Protobuf<T> for Named<T> {
    fn put(self, value: &T, place: Place, out: &mut Vec<u8>, pass: &Pass) -> Written {
        let _level = pass.descend()?;
        T::codec().put(value, place, out, pass)
    }

    fn get(self, source: Source<'_, '_>, pass: &Pass) -> Result<T, Invalid> {
        let _level = pass.descend()?;
        T::codec().get(source, pass)
    }

    fn wire_type(self) -> WireType {
        T::codec().wire_type()
    }
}

impl<T: Alias> Protobuf<T> for Wrapped<T> {
    fn put(self, value: &T, place: Place, out: &mut Vec<u8>, pass: &Pass) -> Written {
        T::target().put(value.peel(), place, out, pass)
    }

    fn get(self, source: Source<'_, '_>, pass: &Pass) -> Result<T, Invalid> {
        T::target().get(source, pass).map(T::wrap)
    }

    fn wire_type(self) -> WireType {
        T::target().wire_type()
    }
}

impl<C: Codec> Protobuf<Box<C::Value>> for Boxed<C> {
    fn put(self, value: &Box<C::Value>, place: Place, out: &mut Vec<u8>, pass: &Pass) -> Written {
        self.0.put(value, place, out, pass)
    }

    fn get(self, source: Source<'_, '_>, pass: &Pass) -> Result<Box<C::Value>, Invalid> {
        self.0.get(source, pass).map(Box::new)
    }
}

impl<C: Codec, F: Fn(&C::Value) -> Written> Protobuf<C::Value> for Checked<C, F> {
    fn put(self, value: &C::Value, place: Place, out: &mut Vec<u8>, pass: &Pass) -> Written {
        (self.1)(value).and_then(|()| self.0.put(value, place, out, pass))
    }

    fn get(self, source: Source<'_, '_>, pass: &Pass) -> Result<C::Value, Invalid> {
        let value = self.0.get(source, pass)?;
        (self.1)(&value).map(|()| value)
    }

    fn wire_type(self) -> WireType {
        self.0.wire_type()
    }
}

impl<C: Codec> Protobuf<C::Value> for Secret<C> {
    fn put(self, value: &C::Value, place: Place, out: &mut Vec<u8>, pass: &Pass) -> Written {
        self.0.put(value, place, out, pass).map_err(|_| hidden())
    }

    fn get(self, source: Source<'_, '_>, pass: &Pass) -> Result<C::Value, Invalid> {
        self.0.get(source, pass).map_err(|_| hidden())
    }

    fn wire_type(self) -> WireType {
        self.0.wire_type()
    }
}
