//! A sample of each thing that a client can start, for showing it in each language.

use seamwire_schema::Schema;
use seamwire_schema::model::{Decl, Payload, Record, Shape, Side, Type, TypeId, TypeKind, Value};

/// A call with its parameters.
pub(crate) struct Example<'a> {
    pub(crate) decl: &'a Decl,
    pub(crate) argument: Argument<'a>,
    pub(crate) answer: Answer,
}

pub(crate) enum Argument<'a> {
    None,
    /// The struct of a method's or a notification's parameters.
    Struct(TypeId, &'a Record, Value),
    /// The fields of the message that opens a conversation, in the client's union.
    Fields(TypeId, &'a Record, Value),
    /// What that message carries.
    Value(&'a Type, Value),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Answer {
    /// It is a notification.
    None,
    /// A result that says nothing.
    Blank,
    Result,
    /// Items, and then a result.
    Items,
    Reply,
    Replies,
}

/// Those of the protocol's own, where a sample can be made.
pub(crate) fn all(schema: &Schema) -> Vec<Example<'_>> {
    let is_own = |decl: &Decl, sender| sender == Side::Client && !schema[decl.layer].built_in;
    let parameters = |ty: &Type, example| match (&ty.kind, schema.record(ty)) {
        (&TypeKind::Named(id), Some(record)) => {
            Some(Argument::Struct(id, record, schema.example_or_sample(ty, example)?))
        }
        _ => Some(Argument::None),
    };
    let methods =
        schema.methods.iter().filter(|each| is_own(&each.decl, each.sender)).map(|method| {
            let answer = match &method.result {
                _ if method.yields.is_some() => Answer::Items,
                result if matches!(result.kind, TypeKind::Empty) || is_constant(schema, result) => {
                    Answer::Blank
                }
                _ => Answer::Result,
            };
            Some(Example {
                decl: &method.decl,
                argument: parameters(&method.params, method.example_params)?,
                answer,
            })
        });
    let notifications =
        schema.notifications.iter().filter(|each| is_own(&each.decl, each.sender)).map(|each| {
            Some(Example {
                decl: &each.decl,
                argument: parameters(&TypeKind::Named(each.params).into(), None)?,
                answer: Answer::None,
            })
        });
    let conversations = schema.conversations.iter().map(|conversation| {
        let (name, union) = (&conversation.decl.name, schema.wire.messages(Side::Client)?);
        let Shape::Union(choice) = &schema[union].shape else { return None };
        let carried = || schema.sample_variant(choice, name)?.get(name).cloned();
        let argument = match &choice.variant(name)?.payload {
            Payload::None => Argument::None,
            Payload::Type(ty) => Argument::Value(ty, carried()?),
            Payload::Fields(record) => Argument::Fields(union, record, carried()?),
        };
        let answer = if conversation.has_one_reply() { Answer::Reply } else { Answer::Replies };
        Some(Example { decl: &conversation.decl, argument, answer })
    });
    methods.chain(notifications).chain(conversations).flatten().collect()
}

fn is_constant(schema: &Schema, ty: &Type) -> bool {
    match &schema.resolve(ty).kind {
        TypeKind::Array(item, _) => is_constant(schema, item),
        kind => matches!(kind, TypeKind::Literal(_)),
    }
}
