//! The encodings of `wire session`, and values in them.

use std::fmt;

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
            Self::Postcard => codec::to_postcard(codec, value, Vec::with_capacity(64)),
            #[cfg(feature = "protobuf")]
            Self::Protobuf => codec::to_protobuf(codec, value),
        };
        Ok(Body { encoding: self, bytes: bytes? })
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
    pub(crate) bytes: Vec<u8>,
}

impl Body {
    pub(crate) fn json(text: impl Into<Vec<u8>>) -> Self {
        Self { encoding: Encoding::Json, bytes: text.into() }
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
        Body { encoding, bytes: bytes.to_vec() }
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
