//! The server of `wire messages`: a handler for each conversation, and a type for each stage of it that
//! can send only what may come next.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use seamwire_schema::model::{Conversation, Payload, Shape, Side, Stage, TypeId, Variant};
use seamwire_schema::names;

use super::records::{braced, stored};
use super::{Module, attributes, doc, item, value};
use crate::docs;

/// A variant of one side's union, taken apart into the arguments of a function.
pub(super) struct Message<'a> {
    pub(super) variant: &'a Variant,
    pub(super) arguments: Vec<(Ident, TokenStream)>,
    /// What follows the union's name to make it from those, or to take it apart into them.
    pub(super) shape: TokenStream,
}

impl Message<'_> {
    pub(super) fn parameters(&self) -> impl Iterator<Item = TokenStream> {
        self.arguments.iter().map(|(name, ty)| quote!(#name: #ty))
    }

    /// `wanted`, unless an argument has that name.
    fn free_name(&self, wanted: &str) -> Ident {
        let is_taken = self.arguments.iter().any(|(name, _)| name == wanted);
        // The rule for a field's name leaves no `_` at its end, except on a keyword.
        quote::format_ident!("{wanted}{}", if is_taken { "_" } else { "" })
    }
}

impl<'a> Module<'a> {
    pub(super) fn union_of(self, sender: Side) -> TypeId {
        self.schema.wire.messages(sender).unwrap_or_default()
    }

    pub(super) fn message(self, sender: Side, name: &str) -> Option<Message<'a>> {
        let def = &self.schema[self.union_of(sender)];
        let Shape::Union(choice) = &def.shape else { return None };
        let variant = choice.variants.iter().find(|variant| variant.decl.name == name)?;
        let path = item(name);
        let (arguments, shape) = match &variant.payload {
            Payload::Type(ty) if !ty.is_constant() => {
                (vec![(value("value"), self.rust_type(ty, def.cycle))], quote!(#path(value)))
            }
            Payload::None | Payload::Type(_) => (Vec::new(), quote!(#path)),
            Payload::Fields(record) => {
                let fields = stored(record)
                    .map(|field| (value(&field.decl.name), self.field_type(field, def.cycle)));
                let fields: Vec<_> = fields.collect();
                let shape =
                    braced(&quote!(#path), fields.iter().map(|(name, _)| quote!(#name)).collect());
                (fields, shape)
            }
        };
        Some(Message { variant, arguments, shape })
    }

    /// Each conversation, with the message that opens it.
    pub(super) fn openings(self) -> impl Iterator<Item = (&'a Conversation, Message<'a>)> {
        let all = self.schema.conversations.iter();
        all.filter_map(move |conversation| {
            Some((conversation, self.message(Side::Client, &conversation.decl.name)?))
        })
    }

    pub(super) fn conversation_docs(self, conversation: &Conversation) -> TokenStream {
        let replies = docs::code(&conversation.replies.spell(&str::to_owned));
        doc(format!("{}\n\nThe replies are {replies}.", docs::block(&conversation.decl.docs))
            .trim_start())
    }

    pub(super) fn messages_server(self) -> Vec<TokenStream> {
        let name = &self.schema[self.layer].decl.name;
        let (handler, service) = (item(&names::handler(name)), item(&names::service(name)));
        let [request, reply] =
            [Side::Client, Side::Server].map(|side| self.type_path(self.union_of(side)));
        let (messages, done) =
            (quote!(::seamwire::messages), quote!(::std::io::Result<::seamwire::messages::Done>));
        let methods = self.openings().map(|(conversation, opening)| {
            let (docs, name) =
                (self.conversation_docs(conversation), value(&conversation.decl.name));
            let (peer, reply, parameters) =
                (opening.free_name("peer"), opening.free_name("reply"), opening.parameters());
            let responder = item(&names::stage(&conversation.decl.name, &[]));
            quote! {
                #docs
                fn #name(&self, #peer: #messages::Peer, #(#parameters,)* #reply: #responder)
                    -> impl ::core::future::Future<Output = #done> + ::core::marker::Send;
            }
        });
        let arms = self.openings().map(|(conversation, Message { arguments, shape, .. })| {
            let (name, responder) = (value(&conversation.decl.name), item(&names::stage(&conversation.decl.name, &[])));
            let passed = arguments.iter().map(|(name, _)| name);
            quote!(#request::#shape => <__H as #handler>::#name(&self.0, __peer, #(#passed,)* #responder(__sender)).await)
        });
        let mut unions = vec![&request];
        unions
            .extend((self.union_of(Side::Client) != self.union_of(Side::Server)).then_some(&reply));
        let mut items = vec![
            quote!(__seam::needs_messages!();),
            quote!(#(impl #messages::Message for #unions { fn registry() -> &'static ::seamwire::Registry { &REGISTRY } })*),
            quote! {
                /// What a server of this protocol does. Write each method as an `async fn`.
                ///
                /// A handler gets its `Done` by sending a conversation's last reply. If the peer has gone, it
                /// returns the error that it was given.
                pub trait #handler: ::core::marker::Send + ::core::marker::Sync + 'static { #(#methods)* }
            },
        ];
        items.extend(self.service_type(&quote!(pub), "messages::Server"));
        items.push(quote! {
            impl<__H: #handler> #messages::Service for #service<__H> {
                type Request = #request;
                type Reply = #reply;

                #[allow(unreachable_patterns, clippy::match_single_binding)]
                async fn converse(&self, __peer: #messages::Peer, __request: #request, __sender: #messages::Sender<#reply>) -> #done {
                    match __request { #(#arms,)* _ => __seam::messages::no_conversation() }
                }
            }
        });
        for conversation in &self.schema.conversations {
            let sending =
                conversation.stages.iter().enumerate().filter(|(_, stage)| !stage.next.is_empty());
            items.extend(sending.flat_map(|(at, stage)| self.stage(conversation, at, stage)));
        }
        items
    }

    fn stage(self, conversation: &Conversation, at: usize, stage: &Stage) -> Vec<TokenStream> {
        let name_of = |stage: &Stage| item(&names::stage(&conversation.decl.name, &stage.way));
        let (name, union) = (name_of(stage), self.type_path(self.union_of(Side::Server)));
        let (result, done) = (quote!(::std::io::Result), quote!(::seamwire::messages::Done));
        let methods = stage.next.iter().filter_map(|(reply, target)| {
            let message = self.message(Side::Server, reply)?;
            let (attributes, method, shape) = (attributes(&message.variant.decl), value(reply), &message.shape);
            let (parameters, next) = (message.parameters(), &conversation.stages[*target]);
            let sent = quote!(self.0.send(&#union::#shape).await);
            let (receiver, output, body) = if *target == at {
                (quote!(&mut self), quote!(()), sent)
            } else if next.next.is_empty() {
                (quote!(mut self), done.clone(), quote!(#sent.map(|()| __seam::messages::done())))
            } else {
                let next = name_of(next);
                (quote!(mut self), quote!(#next), quote!(#sent.map(|()| #next(self.0))))
            };
            Some(quote!(#attributes pub async fn #method(#receiver, #(#parameters),*) -> #result<#output> { #body }))
        });
        let opening = docs::code(&conversation.decl.name);
        let mut about = match &stage.way[..] {
            [] => format!("Sends the first reply to {opening}."),
            way => format!(
                "Sends the replies to {opening} that follow {}.",
                docs::code(&way.join(" then "))
            ),
        };
        about.extend(stage.may_end.then_some(" `.into()` ends the conversation here."));
        let (about, methods): (_, Vec<_>) = (doc(&about), methods.collect());
        let ending = stage.may_end.then(|| {
            quote!(impl ::core::convert::From<#name> for #done { fn from(_: #name) -> Self { __seam::messages::done() } })
        });
        vec![
            quote!(#about #[derive(Debug)] #[must_use] pub struct #name(::seamwire::messages::Sender<#union>);),
            quote!(impl #name { #(#methods)* }),
            ending.unwrap_or_default(),
        ]
    }
}
