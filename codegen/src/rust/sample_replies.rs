//! The first server of a new project on `wire messages`: each conversation runs its shortest course.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use seamwire_schema::model::{Conversation, Payload, Side};
use seamwire_schema::names;

use super::conversations::Message;
use super::records::stored;
use super::{Module, item, value};

impl Module<'_> {
    pub(super) fn sample_conversations(self) -> [TokenStream; 2] {
        let (protocol, path) = (&self.schema[self.layer].decl.name, self.path_to(self.layer));
        let (handler, service) = (item(&names::handler(protocol)), item(&names::service(protocol)));
        let methods = self.openings().map(|(conversation, opening)| {
            let parameters = opening.arguments.iter().map(|(name, ty)| {
                let name = format_ident!("_{name}");
                quote!(#name: #ty)
            });
            let (name, responder) = (value(&conversation.decl.name), item(&names::stage(&conversation.decl.name, &[])));
            let (reply, body) = match self.sample_course(conversation) {
                Some(body) => (quote!(reply), body),
                None => (quote!(_), quote!(Err(std::io::Error::other("this handler is not written yet")))),
            };
            quote! {
                async fn #name(&self, _: seamwire::messages::Peer, #(#parameters,)* #reply: #path #responder)
                    -> std::io::Result<seamwire::messages::Done> { #body }
            }
        });
        let server = quote! {
            /// The server, ready to run.
            pub fn server() -> Result<seamwire::messages::Server<#path #service<App>>, Box<dyn std::error::Error>> {
                Ok(seamwire::messages::Server::new(#path #service::new(App)))
            }
        };
        [quote!(impl #path #handler for App { #(#methods)* }), server]
    }

    fn sample_course(self, conversation: &Conversation) -> Option<TokenStream> {
        // The stages were found breadth first, so this is the nearest end.
        let end = conversation.stages.iter().find(|stage| stage.may_end)?;
        let mut course = quote!(reply);
        for (at, reply) in end.way.iter().enumerate() {
            let (method, arguments) =
                (value(reply), self.sample_arguments(&self.message(Side::Server, reply)?)?);
            let unwrap = (at > 0).then(|| quote!(?));
            course = quote!(#course #unwrap .#method(#(#arguments),*).await);
        }
        Some(match (end.next.is_empty(), end.way.is_empty()) {
            (true, _) => course,
            (false, true) => quote!(Ok(seamwire::messages::Done::from(reply))),
            (false, false) => quote!(#course.map(seamwire::messages::Done::from)),
        })
    }

    fn sample_arguments(self, message: &Message<'_>) -> Option<Vec<TokenStream>> {
        let (schema, cycle) = (self.schema, self.schema[self.union_of(Side::Server)].cycle);
        match &message.variant.payload {
            Payload::Type(ty) if !ty.is_constant() => {
                Some(vec![self.expression(ty, &schema.sample(ty)?, cycle)])
            }
            Payload::None | Payload::Type(_) => Some(Vec::new()),
            // Which of its fields may come together is more than a sample of each can tell.
            Payload::Fields(record) if !record.rules.is_empty() => None,
            Payload::Fields(record) => stored(record)
                .map(|field| {
                    Some(self.field_expression(field, Some(&schema.sample(&field.ty)?), cycle))
                })
                .collect(),
        }
    }
}
