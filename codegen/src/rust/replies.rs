//! The client of `wire messages`, and for each conversation an enum of just its replies.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use seamwire_schema::model::{Conversation, Side};
use seamwire_schema::names;

use super::choices::has_hidden;
use super::records::debug_impl;
use super::{Module, deprecated, doc, item, value};
use crate::docs;

impl Module<'_> {
    pub(super) fn messages_client(self) -> Vec<TokenStream> {
        let name = item(&names::client(&self.schema[self.layer].decl.name));
        let [request, reply] =
            [Side::Client, Side::Server].map(|side| self.type_path(self.union_of(side)));
        let connection = quote!(::seamwire::messages::Connection<#request, #reply>);
        let methods = self.openings().map(|(conversation, opening)| {
            let (docs, deprecated) =
                (self.conversation_docs(conversation), deprecated(&conversation.decl));
            let (method, replies) =
                (value(&conversation.decl.name), item(&names::replies(&conversation.decl.name)));
            let (output, ask) = match conversation.has_one_reply() {
                true => (quote!(#replies), quote!(ask_once)),
                false => (quote!(::seamwire::messages::Replies<#replies>), quote!(ask)),
            };
            let (parameters, shape) = (opening.parameters(), &opening.shape);
            quote! {
                #docs #deprecated
                pub async fn #method(self, #(#parameters),*) -> ::std::io::Result<#output> {
                    __seam::messages::#ask(self.0, #request::#shape).await
                }
            }
        });
        let mut items = vec![
            quote! {
                /// Holds one conversation with a server. Make it from a `seamwire::messages::Connection`.
                #[derive(Debug)]
                pub struct #name(#connection);
            },
            quote!(impl #name { #(#methods)* }),
            quote!(impl ::core::convert::From<#connection> for #name { fn from(connection: #connection) -> Self { Self(connection) } }),
        ];
        items.extend(
            self.schema.conversations.iter().flat_map(|conversation| self.replies(conversation)),
        );
        items
    }

    fn replies(self, conversation: &Conversation) -> Vec<TokenStream> {
        let (id, name) =
            (self.union_of(Side::Server), item(&names::replies(&conversation.decl.name)));
        let (union, names) = (self.type_path(id), conversation.reply_names());
        let messages: Vec<_> =
            names.iter().filter_map(|name| self.message(Side::Server, name)).collect();
        let parts = messages
            .iter()
            .map(|message| self.variant(&name, 0, message.variant, self.schema[id].cycle, false));
        let (declarations, debugs): (Vec<_>, Vec<_>) =
            parts.map(|parts| (parts.declaration, parts.debug)).unzip();
        let hides = has_hidden(messages.iter().map(|message| message.variant));
        let (derives, about) = (
            self.derives(id, hides),
            doc(&format!("A reply to {}.", docs::code(&conversation.decl.name))),
        );
        let stages = conversation.stages.iter().map(|stage| {
            let next = stage.next.iter().map(|(reply, target)| {
                let [reply, target] =
                    [names.iter().position(|name| name == reply).unwrap_or_default(), *target]
                        .map(Literal::usize_unsuffixed);
                quote!((#reply, #target))
            });
            let may_end = stage.may_end;
            quote!(__seam::messages::Stage { may_end: #may_end, next: &[#(#next),*] })
        });
        let arms = messages.iter().enumerate().map(|(at, message)| {
            let (at, shape) = (Literal::usize_unsuffixed(at), &message.shape);
            quote!(#union::#shape => ::core::result::Result::Ok((#at, Self::#shape)))
        });
        vec![
            quote!(#about #[derive(#(#derives),*)] pub enum #name { #(#declarations),* }),
            if hides { debug_impl(&name, &debugs) } else { quote!() },
            quote! {
                impl __seam::messages::Reply for #name {
                    type Union = #union;

                    const STAGES: &'static [__seam::messages::Stage] = &[#(#stages),*];

                    #[allow(unreachable_patterns)]
                    fn narrow(message: #union) -> ::core::result::Result<(::core::primitive::usize, Self), #union> {
                        match message { #(#arms,)* other => ::core::result::Result::Err(other) }
                    }
                }
            },
        ]
    }
}
