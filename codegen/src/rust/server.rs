//! The handler trait, and the service that dispatches to it.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use seamwire_schema::model::{Decl, Method, Notification, Side, Type, TypeKind};
use seamwire_schema::names;

use super::{Module, Place, doc, item, value};
use crate::docs;

/// Something that a client can send and that a handler answers.
#[derive(Clone, Copy)]
pub(super) enum Handled<'a> {
    Method(&'a Method),
    Notification(&'a Notification),
}

impl<'a> Handled<'a> {
    pub(super) fn decl(self) -> &'a Decl {
        match self {
            Self::Method(method) => &method.decl,
            Self::Notification(notification) => &notification.decl,
        }
    }

    pub(super) fn params(self) -> Type {
        match self {
            Self::Method(method) => method.params.clone(),
            Self::Notification(notification) => TypeKind::Named(notification.params).into(),
        }
    }
}

/// A handler's arguments after `&self`, and what its future gives.
pub(super) struct Signature {
    pub(super) name: Ident,
    pub(super) arguments: Vec<(TokenStream, TokenStream)>,
    pub(super) output: Option<TokenStream>,
}

impl<'a> Module<'a> {
    /// Each with its place in the registry. Hello comes before there is a session, so it has no handler.
    pub(super) fn handled(self) -> impl Iterator<Item = (usize, Handled<'a>)> {
        let sent = self
            .schema
            .notifications
            .iter()
            .filter(|each| each.sender == Side::Client)
            .map(Handled::Notification);
        let own = self
            .schema
            .methods
            .iter()
            .filter(|method| method.sender == Side::Client)
            .map(Handled::Method)
            .chain(sent)
            .filter(move |each| self.owns(each.decl()));
        own.enumerate().filter(move |(_, each)| {
            !(self.schema[self.layer].built_in && each.decl().wire_name == "sys.hello")
        })
    }

    /// The built-ins that this protocol answers itself. Their places follow the registry's own entries.
    fn taken_over(self) -> impl Iterator<Item = (usize, Handled<'a>)> {
        (self.registry_entries().len()..)
            .zip(self.schema.taken_over(self.layer).map(Handled::Method))
    }

    pub(super) fn signature(self, handled: Handled<'_>) -> Signature {
        let seamwire =
            if self.place == Place::Outside { quote!(seamwire) } else { quote!(::seamwire) };
        let method = if let Handled::Method(method) = handled { Some(method) } else { None };
        let wire = self.wire_module();
        let mut arguments = vec![match method.is_some_and(|method| method.is_operation) {
            true => (quote!(operation), quote!(#seamwire::Operation)),
            false => (quote!(call), quote!(#seamwire #wire::Call)),
        }];
        if !matches!(handled.params().kind, TypeKind::Empty) {
            arguments.push((quote!(params), self.rust_type(&handled.params(), None)));
        }
        if let Some(item) = method.and_then(|method| method.yields.as_ref()) {
            let item = self.rust_type(item, None);
            arguments.push((quote!(items), quote!(#seamwire::Items<#item>)));
        }
        let output = method.map(|method| {
            let (result, errors) =
                (self.rust_type(&method.result, None), self.errors_type(method).into_iter());
            quote!(#seamwire::Answer<#result #(, #errors)*>)
        });
        Signature { name: value(&handled.decl().name), arguments, output }
    }

    /// The docs of a handler and of its client method: the schema's, then the facts.
    pub(super) fn call_docs(self, handled: Handled<'_>) -> TokenStream {
        let (decl, grants) = match handled {
            Handled::Method(method) => (&method.decl, &method.grants),
            Handled::Notification(notification) => (&notification.decl, &notification.grants),
        };
        let grants: Vec<_> =
            grants.iter().map(|&id| docs::code(&self.schema[id].wire_name)).collect();
        let access = if grants.is_empty() {
            "is public".to_owned()
        } else {
            format!("requires {}", grants.join(" and "))
        };
        doc(format!("{}\n\n{} {access}.", docs::block(&decl.docs), docs::code(&decl.wire_name))
            .trim_start())
    }

    pub(super) fn server(self) -> Vec<TokenStream> {
        let protocol = &self.schema[self.layer];
        let (handler, service) = (
            item(&names::handler(&protocol.decl.name)),
            item(&names::service(&protocol.decl.name)),
        );
        let visibility = if protocol.built_in { quote!(pub(crate)) } else { quote!(pub) };
        let methods = self.handled().map(|(_, handled)| {
            let (docs, Signature { name, arguments, output }) = (self.call_docs(handled), self.signature(handled));
            let (arguments, output) = (arguments.iter().map(|(name, ty)| quote!(#name: #ty)), output.unwrap_or(quote!(())));
            quote!(#docs fn #name(&self, #(#arguments),*) -> impl ::core::future::Future<Output = #output> + ::core::marker::Send;)
        });
        let built_ins = self.taken_over().map(|(_, handled)| {
            let (docs, Signature { name, arguments, output }) =
                (self.call_docs(handled), self.signature(handled));
            let arguments = arguments.iter().map(|(name, ty)| quote!(#name: #ty));
            quote! {
                #docs
                ///
                /// The protocol adds to the built-ins, so it answers this one. `Call::built_in` does the wire's part.
                fn #name(&self, #(#arguments),*) -> #output;
            }
        });
        let arms: Vec<_> = (self.handled().chain(self.taken_over()))
            .map(|(index, handled)| self.dispatch(&handler, index, handled))
            .collect();
        let prepare = match arms.len() {
            0 => quote!(request.unknown()),
            _ => quote! {
                let handler = ::std::sync::Arc::clone(&self.0);
                match request.index() { #(#arms,)* _ => request.unknown() }
            },
        };
        let wire = self.wire_module();
        let server = if wire.is_some() { "jsonrpc::Server" } else { "Server" };
        let [service_type, constructors] = self.service_type(&visibility, server);
        vec![
            quote! {
                /// What a server of this protocol does. Write each method as an `async fn`.
                ///
                /// Grants and constraints have been checked by the time that one is called.
                #visibility trait #handler: ::core::marker::Send + ::core::marker::Sync + 'static { #(#methods)* #(#built_ins)* }
            },
            service_type,
            constructors,
            quote! {
                impl<__H: #handler> ::seamwire #wire::Service for #service<__H> {
                    fn registry(&self) -> &'static ::seamwire::Registry {
                        &REGISTRY
                    }

                    fn prepare(&self, request: __seam #wire::Request<'_>) -> ::core::result::Result<__seam #wire::Job, ::seamwire::Invalid> {
                        #prepare
                    }
                }
            },
        ]
    }

    /// `server` is the type in `seamwire` that serves it.
    pub(super) fn service_type(self, visibility: &TokenStream, server: &str) -> [TokenStream; 2] {
        let name = &self.schema[self.layer].decl.name;
        let (handler, service) = (item(&names::handler(name)), item(&names::service(name)));
        let about = doc(&format!(
            "Makes a [`{handler}`] into something that a `seamwire::{server}` can serve."
        ));
        [
            quote!(#about #[derive(Debug)] #visibility struct #service<__H>(::std::sync::Arc<__H>);),
            quote! {
                impl<__H: #handler> #service<__H> {
                    /// Takes the handler.
                    pub fn new(handler: __H) -> Self {
                        Self(::std::sync::Arc::new(handler))
                    }

                    /// Shares the handler with the rest of the program.
                    pub fn from_arc(handler: ::std::sync::Arc<__H>) -> Self {
                        Self(handler)
                    }
                }
            },
        ]
    }

    fn dispatch(self, handler: &Ident, index: usize, handled: Handled<'_>) -> TokenStream {
        let (index, name, params) = (
            Literal::usize_unsuffixed(index),
            value(&handled.decl().name),
            self.codec(&handled.params(), None),
        );
        let (taken, passed) = if matches!(handled.params().kind, TypeKind::Empty) {
            (quote!(()), None)
        } else {
            (quote!(params), Some(quote!(, params)))
        };
        let (how, result, item) = match handled {
            Handled::Method(method) => {
                let result = self.codec(&method.result, None);
                (
                    if method.is_operation { quote!(operation) } else { quote!(method) },
                    quote!(#result,),
                    method.yields.as_ref(),
                )
            }
            Handled::Notification(_) => (quote!(notification), quote!(), None),
        };
        let make_items = item.map(|item| {
            let codec = self.codec(item, None);
            quote!(let items = __seam::Request::items(&call, |item, encoding| __seam::write(item, encoding, #codec));)
        });
        let items = item.map(|_| quote!(, items));
        let names = self.positional_names(handled);
        let awaited = self.owns(handled.decl()).then(|| quote!(.await));
        // The trait is named, so that a method called `clone` is the handler's and not the `Arc`'s.
        quote! {
            #index => request.#how(#names #params, #result move |call, #taken| async move {
                #make_items
                <__H as #handler>::#name(&handler, call #passed #items) #awaited
            })
        }
    }
}
