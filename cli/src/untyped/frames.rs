//! The messages of `wire messages`, as bytes that the runtime can carry.

use std::sync::OnceLock;

use seamwire::__private::codec::{Alias, Codec, Data, wrapped};
use seamwire::__private::untyped;
use seamwire::Registry;
use seamwire::messages::Message;
use seamwire_schema::Schema;
use seamwire_schema::model::{Choice, Shape, Side, Type, TypeKind};

use super::registry;
use crate::output::{Outcome, failed};

/// A message's type names its protocol, and here that is known only at run time.
static REGISTRY: OnceLock<&Registry> = OnceLock::new();

/// What each side sends.
pub(crate) struct Unions {
    pub(crate) request: Type,
    pub(crate) requests: &'static Choice,
    pub(crate) reply: Type,
    pub(crate) replies: &'static Choice,
}

impl Unions {
    /// It also makes `schema` the protocol of every [`Frame`] in this process.
    pub(crate) fn of(schema: &'static Schema) -> Outcome<Self> {
        let union = |sender| match schema.wire.messages(sender) {
            Some(id) if let Shape::Union(choice) = &schema[id].shape => {
                Ok((TypeKind::Named(id).into(), choice))
            }
            _ => Err(failed("this schema is not on `wire messages`")),
        };
        let ((request, requests), (reply, replies)) = (union(Side::Client)?, union(Side::Server)?);
        REGISTRY.get_or_init(|| registry::build(schema, schema.own_layer(), None));
        Ok(Self { request, requests, reply, replies })
    }
}

/// A message's bytes.
#[derive(Debug)]
pub(crate) struct Frame(pub(crate) Vec<u8>);

impl Alias for Frame {
    type Inner = Vec<u8>;

    fn target() -> impl Codec<Value = Vec<u8>> {
        untyped::Rest
    }

    fn wrap(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    fn peel(&self) -> &Vec<u8> {
        &self.0
    }
}

impl Data for Frame {
    fn codec() -> impl Codec<Value = Self> {
        wrapped::<Self>()
    }
}

impl Message for Frame {
    fn registry() -> &'static Registry {
        REGISTRY.wait()
    }
}
