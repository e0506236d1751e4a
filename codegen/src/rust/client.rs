//! The typed client.

use proc_macro2::TokenStream;
use quote::quote;
use seamwire_schema::model::{Type, TypeKind};
use seamwire_schema::names;

use super::server::Handled;
use super::{Module, deprecated, item, value};

impl Module<'_> {
    pub(super) fn client(self) -> Vec<TokenStream> {
        let protocol = &self.schema[self.layer];
        let name = item(&names::client(&protocol.decl.name));
        // The connection sends the built-in notifications itself.
        let offered = self
            .handled()
            .filter(|(_, each)| !protocol.built_in || matches!(each, Handled::Method(_)));
        let methods = offered.map(|(_, handled)| self.client_method(handled));
        vec![
            quote! {
                /// Calls a server of this protocol. Get one from `seamwire::connect`.
                #[derive(Clone, Debug)]
                pub struct #name(::seamwire::Connection);
            },
            quote!(impl #name { #(#methods)* }),
            quote! {
                impl ::seamwire::TypedClient for #name {
                    fn connection(&self) -> &::seamwire::Connection {
                        &self.0
                    }

                    fn registry() -> &'static ::seamwire::Registry {
                        &REGISTRY
                    }

                    fn over(connection: ::seamwire::Connection) -> Self {
                        Self(connection)
                    }
                }
            },
        ]
    }

    fn client_method(self, handled: Handled<'_>) -> TokenStream {
        let (decl, params) = (handled.decl(), handled.params());
        let (docs, deprecated, name, wire_name) =
            (self.call_docs(handled), deprecated(decl), value(&decl.name), &decl.wire_name);
        let (ty, codec) = (self.rust_type(&params, None), self.codec(&params, None));
        let (argument, sent) = match params.kind {
            TypeKind::Empty => (quote!(), quote!((&(), #codec))),
            _ => (quote!(, params: #ty), quote!((&params, #codec))),
        };
        let decoder = |ty: &Type| {
            let codec = self.codec(ty, None);
            quote!(|body| __seam::read(body, #codec))
        };
        let (output, body) = match handled {
            Handled::Notification(_) => (
                quote!(::core::result::Result<(), ::seamwire::CallError>),
                quote!(notify((&self.0, &REGISTRY), #wire_name, #sent)),
            ),
            Handled::Method(method) => {
                let (result, decode) =
                    (self.rust_type(&method.result, None), decoder(&method.result));
                let errors = self.errors_type(method).unwrap_or(quote!(::seamwire::NoError));
                let item = method.yields.iter().map(|item| self.rust_type(item, None));
                let items = method
                    .yields
                    .as_ref()
                    .map(decoder)
                    .map_or(quote!(None), |decode| quote!(Some(#decode)));
                match method.is_operation {
                    false => (
                        quote!(::seamwire::Reply<#result, #errors>),
                        quote!(call((&self.0, &REGISTRY), #wire_name, #sent, #decode)),
                    ),
                    true => (
                        quote!(::seamwire::Running<#result, #errors #(, #item)*>),
                        quote!(start((&self.0, &REGISTRY), #wire_name, #sent, #decode, ::core::option::Option::#items)),
                    ),
                }
            }
        };
        quote!(#docs #deprecated pub fn #name(&self #argument) -> #output { __seam::#body })
    }
}
