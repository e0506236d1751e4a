//! Values as postcard.

use super::{Codec, Pass, Reader, Writing};
use crate::Invalid;

/// Appends `value` to `out`.
pub(crate) fn to_postcard<C: Codec>(
    codec: C,
    value: &C::Value,
    mut out: Vec<u8>,
) -> Result<Vec<u8>, Invalid> {
    let pass = Pass::new(Reader::Server);
    postcard::serialize_with_flavor(&Writing(codec, value, &pass), Appending(&mut out))
        .map_err(|error| pass.explain(&error))?;
    Ok(out)
}

/// postcard's own ways to add to a `Vec` go through `io::Write` or an iterator, and are slower.
pub(crate) struct Appending<'a>(pub(crate) &'a mut Vec<u8>);

impl postcard::ser_flavors::Flavor for Appending<'_> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        match bytes {
            // Most numbers and lengths.
            [byte] => self.0.push(*byte),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

/// Reads the value that `bytes` starts with. What follows it is ignored, as postcard itself does.
#[cfg(feature = "messages")]
pub(crate) fn from_postcard<C: Codec>(codec: C, bytes: &[u8]) -> Result<C::Value, Invalid> {
    let pass = Pass::new(Reader::Server);
    codec
        .decode(&mut postcard::Deserializer::from_bytes(bytes), &pass)
        .map_err(|error| pass.explain(&error))
}

/// Reads a value of `wire session`, which nothing may follow.
pub(crate) fn from_whole_postcard<C: Codec>(
    codec: C,
    bytes: &[u8],
    reader: Reader,
) -> Result<C::Value, Invalid> {
    let (pass, mut input) = (Pass::on_session(reader), postcard::Deserializer::from_bytes(bytes));
    let value = codec.decode(&mut input, &pass).map_err(|error| pass.explain(&error))?;
    match input.finalize() {
        Ok([]) => Ok(value),
        _ => Err(Invalid::new("bytes follow the value")),
    }
}

/// All the bytes that are left of a postcard message, as they are.
#[cfg(feature = "messages")]
#[derive(Clone, Copy)]
pub struct Rest;

#[cfg(feature = "messages")]
mod rest {
    use serde::de::{SeqAccess, Visitor};
    use serde::ser::SerializeTuple;
    use serde::{Deserializer, Serializer};

    use super::{Codec, Pass, Rest};

    impl Codec for Rest {
        type Value = Vec<u8>;

        fn encode<S: Serializer>(
            self,
            value: &Vec<u8>,
            out: S,
            _: &Pass,
        ) -> Result<S::Ok, S::Error> {
            let mut out = out.serialize_tuple(value.len())?;
            value.iter().try_for_each(|byte| out.serialize_element(byte))?;
            out.end()
        }

        fn decode<'de, D: Deserializer<'de>>(
            self,
            input: D,
            _: &Pass,
        ) -> Result<Vec<u8>, D::Error> {
            input.deserialize_tuple(usize::MAX, self)
        }
    }

    impl<'de> Visitor<'de> for Rest {
        type Value = Vec<u8>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("bytes")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Vec<u8>, A::Error> {
            Ok(std::iter::from_fn(|| input.next_element::<u8>().ok().flatten()).collect())
        }
    }
}
