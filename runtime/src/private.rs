pub use serde;

pub use crate::client::calls::{call, notify, start};
pub use crate::encoding::Body;
pub use crate::failure::{error_from_fault, error_to_fault};
pub use crate::redact::{Redacted, Sizes};
pub use crate::registry::{Additions, Contents};
pub use crate::server::service::{Job, Request};
pub use crate::{
    __data as data, __error as error, __needs_jsonrpc as needs_jsonrpc,
    __needs_messages as needs_messages, __word as word,
};

pub mod codec {
    pub use crate::codec::*;
}

/// For `seamwire mock`, which serves a schema that it was not compiled with.
pub mod untyped {
    #[cfg(feature = "messages")]
    pub use crate::codec::Rest;
    use crate::{Hub, Invalid, Json};

    /// `path` starts with its outermost step.
    pub fn invalid(path: &[String], cause: &str) -> Invalid {
        path.iter().rev().fold(Invalid::new(cause), Invalid::within)
    }

    pub fn publish(hub: &Hub, event: &'static str, payload: &Json) -> Result<(), Invalid> {
        hub.publish_json(event, payload)
    }

    #[cfg(feature = "jsonrpc")]
    pub fn tell(
        peer: &crate::jsonrpc::Peer,
        entry: &crate::registry::Entry,
        params: &Json,
    ) -> Result<(), Invalid> {
        peer.tell(entry.kind, entry.name, params)
    }
}

#[cfg(feature = "jsonrpc")]
pub mod jsonrpc {
    pub use crate::jsonrpc::asking::Coding;
    pub use crate::jsonrpc::client::{call, notify};
    pub use crate::jsonrpc::service::{Job, Request};
}

#[cfg(feature = "jsonrpc")]
#[doc(hidden)]
#[macro_export]
macro_rules! __needs_jsonrpc {
    () => {};
}

#[cfg(not(feature = "jsonrpc"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __needs_jsonrpc {
    () => {
        ::core::compile_error!("this schema is on `wire jsonrpc`; add `features = [\"jsonrpc\"]` to the dependency `seamwire`");
    };
}

#[cfg(feature = "messages")]
pub mod messages {
    pub use crate::messages::replies::{Reply, Stage, ask, ask_once};
    pub use crate::messages::server::{done, no_conversation};
}

#[cfg(feature = "messages")]
#[doc(hidden)]
#[macro_export]
macro_rules! __needs_messages {
    () => {};
}

#[cfg(not(feature = "messages"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __needs_messages {
    () => {
        ::core::compile_error!("this schema is on `wire messages`; add `features = [\"messages\"]` to the dependency `seamwire`");
    };
}

/// Encodes an export's value, or what goes into JSON-RPC.
pub fn encode<C: codec::Codec>(value: &C::Value, codec: C) -> Result<crate::Json, crate::Invalid> {
    crate::Json::encode(codec, value)
}

/// Encodes an operation's item.
pub fn write<C: codec::Codec>(
    value: &C::Value,
    encoding: crate::Encoding,
    codec: C,
) -> Result<Body, crate::Invalid> {
    encoding.encode(codec, value)
}

/// Decodes a result or an item.
pub fn read<C: codec::Codec>(body: &Body, codec: C) -> Result<C::Value, crate::Invalid> {
    body.decode(codec)
}

/// Decodes JSON as a client does.
pub fn decode<C: codec::Codec>(json: &str, codec: C) -> Result<C::Value, crate::Invalid> {
    codec::from_json(codec, json, codec::Reader::Client)
}

/// Makes a generated type `Data`, and gives it serde's traits.
#[doc(hidden)]
#[macro_export]
macro_rules! __data {
    ($type:ty, $definition:ident) => {
        impl $crate::__private::codec::Data for $type {
            fn codec() -> impl $crate::__private::codec::Codec<Value = Self> {
                $crate::__private::codec::$definition::<Self>()
            }
        }

        impl $crate::__private::serde::Serialize for $type {
            fn serialize<__S: $crate::__private::serde::Serializer>(
                &self,
                out: __S,
            ) -> ::core::result::Result<__S::Ok, __S::Error> {
                $crate::__private::codec::serialize(self, out)
            }
        }

        impl<'de> $crate::__private::serde::Deserialize<'de> for $type {
            fn deserialize<__D: $crate::__private::serde::Deserializer<'de>>(
                input: __D,
            ) -> ::core::result::Result<Self, __D::Error> {
                $crate::__private::codec::deserialize(input)
            }
        }
    };
}

/// Reads an enum from its name on the wire.
pub fn parse_word<T: codec::Data>(word: &str) -> Result<T, crate::Invalid> {
    codec::from_json(T::codec(), &serde_json::Value::from(word).to_string(), codec::Reader::Server)
}

/// Writes and reads a generated enum as its names on the wire.
#[doc(hidden)]
#[macro_export]
macro_rules! __word {
    ($type:ty) => {
        impl ::core::fmt::Display for $type {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                $crate::__private::codec::serialize(self, f)
            }
        }

        impl ::core::str::FromStr for $type {
            type Err = $crate::Invalid;

            fn from_str(
                word: &::core::primitive::str,
            ) -> ::core::result::Result<Self, $crate::Invalid> {
                $crate::__private::parse_word(word)
            }
        }
    };
}

/// Makes a generated struct an error.
#[doc(hidden)]
#[macro_export]
macro_rules! __error {
    ($type:ty, $code:literal, retryable: $retryable:literal) => {
        impl $crate::SchemaError for $type {
            fn to_fault(&self) -> ::core::result::Result<$crate::session::Fault, $crate::Invalid> {
                $crate::__private::error_to_fault(self, $code, $retryable)
            }

            fn from_fault(fault: &$crate::session::Fault) -> ::core::option::Option<Self> {
                $crate::__private::error_from_fault(fault, $code)
            }
        }

        impl ::core::fmt::Display for $type {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.write_str($code)
            }
        }

        impl ::std::error::Error for $type {}
    };
}
