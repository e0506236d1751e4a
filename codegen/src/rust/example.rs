//! A call, as a user writes it.

use quote::quote;
use seamwire_schema::Schema;
use seamwire_schema::model::{TypeKind, WireKind};

use super::records::stored;
use super::{Module, Place, pretty, value};
use crate::example::{Answer, Argument, Example};

pub(crate) fn call(schema: &Schema, example: &Example<'_>) -> String {
    let module = Module { schema, layer: example.decl.layer, place: Place::Outside };
    let cycle = || {
        schema.wire.messages(seamwire_schema::model::Side::Client).and_then(|id| schema[id].cycle)
    };
    let arguments = match &example.argument {
        Argument::Struct(id, _, given) => {
            vec![module.expression(&TypeKind::Named(*id).into(), given, None)]
        }
        Argument::Fields(_, record, given) => stored(record)
            .map(|field| module.field_expression(field, given.get(&field.decl.name), cycle()))
            .collect(),
        Argument::Value(ty, given) if !ty.is_constant() => {
            vec![module.expression(ty, given, cycle())]
        }
        Argument::Value(..) | Argument::None => Vec::new(),
    };
    let name = value(&example.decl.name);
    let call = quote!(client.#name(#(#arguments),*));
    let body = match example.answer {
        Answer::None if schema.wire.kind() == WireKind::Session => quote!(#call?;),
        Answer::None | Answer::Blank => quote!(#call.await?;),
        Answer::Result => quote!(let result = #call.await?;),
        Answer::Reply => quote!(let reply = #call.await?;),
        Answer::Items => quote! {
            let mut running = #call;
            while let Some(item) = running.next().await { println!("{item:?}"); }
            let result = running.await?;
        },
        Answer::Replies => quote! {
            let mut replies = #call.await?;
            while let Some(reply) = replies.next().await? { println!("{reply:?}"); }
        },
    };
    let function = pretty(quote!(fn f() { #body }));
    function
        .lines()
        .filter_map(|line| line.strip_prefix("    "))
        .flat_map(|line| [line, "\n"])
        .collect()
}
