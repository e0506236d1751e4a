//! The encodings of `wire session`, and values in them.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use crate::Invalid;
use crate::codec::{self, Codec, Reader};

/// How a session's parameters, results and items travel. A server takes all that it was built with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// Lines that anyone can read.
    #[default]
    Json,
    /// The smallest and fastest. Both sides must be built from the same schema.
    Postcard,
    /// For sides whose schemas may differ in compatible ways. It needs the feature `protobuf`.
    #[cfg(feature = "protobuf")]
    Protobuf,
}

impl Encoding {
    pub(crate) const BINARY: &[Self] = &[
        Self::Postcard,
        #[cfg(feature = "protobuf")]
        Self::Protobuf,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Postcard => "postcard",
            #[cfg(feature = "protobuf")]
            Self::Protobuf => "protobuf",
        }
    }

    pub(crate) fn encode<C: Codec>(self, codec: C, value: &C::Value) -> Result<Body, Invalid> {
        let bytes = match self {
            Self::Json => codec::to_json(codec, value),
            Self::Postcard => {
                codec::to_postcard(codec, value, Vec::with_capacity(codec::FIRST_CAPACITY))
            }
            #[cfg(feature = "protobuf")]
            Self::Protobuf => codec::to_protobuf(codec, value),
        };
        Ok(Body { encoding: self, bytes: bytes?.into() })
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// An encoded value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    pub(crate) encoding: Encoding,
    pub(crate) bytes: Buffer,
}

/// From this size, sharing a body costs less than copying it.
const SHARED_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Buffer {
    Own(Vec<u8>),
    Shared(Shared),
}

/// A part of a buffer that others hold too.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Shared(Arc<Vec<u8>>, Range<usize>);

impl From<Vec<u8>> for Shared {
    fn from(bytes: Vec<u8>) -> Self {
        let whole = 0..bytes.len();
        Self(Arc::new(bytes), whole)
    }
}

impl Deref for Shared {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0[self.1.clone()]
    }
}

impl Default for Buffer {
    fn default() -> Self {
        Self::Own(Vec::new())
    }
}

impl From<Vec<u8>> for Buffer {
    #[inline]
    fn from(bytes: Vec<u8>) -> Self {
        if bytes.len() < SHARED_BYTES { Self::Own(bytes) } else { Self::Shared(bytes.into()) }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Own(bytes) => bytes,
            Self::Shared(bytes) => bytes,
        }
    }
}

impl Buffer {
    pub(crate) fn into_vec(self) -> Vec<u8> {
        match self {
            Self::Own(bytes) => bytes,
            Self::Shared(bytes) => bytes.to_vec(),
        }
    }
}

impl Body {
    pub(crate) fn json(text: impl Into<Vec<u8>>) -> Self {
        Self { encoding: Encoding::Json, bytes: text.into().into() }
    }

    pub(crate) fn view(&self) -> Result<View<'_>, Invalid> {
        View::new(self.encoding, &self.bytes)
    }

    /// As a client reads it.
    pub(crate) fn decode<C: Codec>(&self, codec: C) -> Result<C::Value, Invalid> {
        self.view()?.decode(codec, Reader::Client)
    }
}

/// An encoded value, where it lies in the input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum View<'a> {
    Json(&'a str),
    Postcard(&'a [u8]),
    #[cfg(feature = "protobuf")]
    Protobuf(&'a [u8]),
}

impl<'a> View<'a> {
    pub(crate) fn new(encoding: Encoding, bytes: &'a [u8]) -> Result<Self, Invalid> {
        match encoding {
            Encoding::Json => {
                str::from_utf8(bytes).map(Self::Json).map_err(|_| Invalid::new("it is not UTF-8"))
            }
            Encoding::Postcard => Ok(Self::Postcard(bytes)),
            #[cfg(feature = "protobuf")]
            Encoding::Protobuf => Ok(Self::Protobuf(bytes)),
        }
    }

    pub(crate) fn parts(self) -> (Encoding, &'a [u8]) {
        match self {
            Self::Json(text) => (Encoding::Json, text.as_bytes()),
            Self::Postcard(bytes) => (Encoding::Postcard, bytes),
            #[cfg(feature = "protobuf")]
            Self::Protobuf(bytes) => (Encoding::Protobuf, bytes),
        }
    }

    pub(crate) fn encoding(self) -> Encoding {
        self.parts().0
    }

    pub(crate) fn to_body(self) -> Body {
        let (encoding, bytes) = self.parts();
        Body { encoding, bytes: bytes.to_vec().into() }
    }

    /// Shares `input`, which it lies in, if it fills enough of that to be worth keeping it all for.
    pub(crate) fn to_body_within(self, input: &Arc<Vec<u8>>) -> Body {
        let (encoding, bytes) = self.parts();
        match bytes.first().and_then(|first| input.element_offset(first)) {
            Some(start) if bytes.len() >= SHARED_BYTES.max(input.len() / 4) => Body {
                encoding,
                bytes: Buffer::Shared(Shared(Arc::clone(input), start..start + bytes.len())),
            },
            _ => self.to_body(),
        }
    }

    pub(crate) fn decode<C: Codec>(self, codec: C, reader: Reader) -> Result<C::Value, Invalid> {
        match self {
            Self::Json(text) => codec::from_json(codec, text, reader),
            Self::Postcard(bytes) => codec::from_whole_postcard(codec, bytes, reader),
            #[cfg(feature = "protobuf")]
            Self::Protobuf(bytes) => codec::from_protobuf(codec, bytes, reader),
        }
    }
}
