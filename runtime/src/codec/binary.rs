//! Values as postcard.

use super::{Codec, Pass, Reader, Writing};
use crate::Invalid;

/// Appends `value` to `out`.
pub(crate) fn to_postcard<C: Codec>(
    codec: C,
    value: &C::Value,
    out: Vec<u8>,
) -> Result<Vec<u8>, Invalid> {
    let pass = Pass::new(Reader::Server);
    postcard::to_io(&Writing(codec, value, &pass), out).map_err(|error| pass.explain(&error))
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
