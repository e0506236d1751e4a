//! Where `wire jsonrpc` differs from `wire session`: its client, positional parameters, and methods from the server.

use proc_macro2::TokenStream;
use quote::quote;
use seamwire_schema::model::{Method, Shape, Side, Type, TypeKind, WireKind};
use seamwire_schema::names;

use super::server::Handled;
use super::{Module, attributes, deprecated, item, value};

impl Module<'_> {
    /// What follows `seamwire` in the path to this wire's `Call` and `Service`.
    pub(super) fn wire_module(self) -> Option<TokenStream> {
        (self.schema.wire.kind() == WireKind::JsonRpc).then(|| quote!(::jsonrpc))
    }

    /// The argument that names the parameters, in the order that an array gives them.
    pub(super) fn positional_names(self, handled: Handled<'_>) -> Option<TokenStream> {
        let names = self.field_names(&handled.params());
        self.wire_module().map(|_| quote!(&[#(#names),*],))
    }

    fn field_names(self, params: &Type) -> Vec<String> {
        let TypeKind::Named(id) = params.kind else { return Vec::new() };
        match &self.schema[id].shape {
            Shape::Struct(record) => {
                record.fields.iter().map(|field| field.decl.wire_name.clone()).collect()
            }
            Shape::Alias(target) => self.field_names(target),
            Shape::Enum(_) | Shape::Union(_) => Vec::new(),
        }
    }

    pub(super) fn jsonrpc_client(self) -> Vec<TokenStream> {
        let name = item(&names::client(&self.schema[self.layer].decl.name));
        let methods = self.handled().map(|(_, handled)| self.jsonrpc_method(handled));
        vec![
            quote! {
                /// Calls a server of this protocol. Get one from `seamwire::jsonrpc::connect`.
                #[derive(Clone, Debug)]
                pub struct #name(::seamwire::jsonrpc::Connection);
            },
            quote!(impl #name { #(#methods)* }),
            quote! {
                impl ::seamwire::jsonrpc::TypedClient for #name {
                    fn connection(&self) -> &::seamwire::jsonrpc::Connection {
                        &self.0
                    }

                    fn registry() -> &'static ::seamwire::Registry {
                        &REGISTRY
                    }

                    fn over(connection: ::seamwire::jsonrpc::Connection) -> Self {
                        Self(connection)
                    }
                }
            },
        ]
    }

    pub(super) fn requests(self) -> Vec<TokenStream> {
        let asked_back = self.schema.methods.iter().filter(|method| method.sender == Side::Server);
        asked_back.map(move |method| self.request(method)).collect()
    }

    fn request(self, method: &Method) -> TokenStream {
        let (name, wire_name) = (item(&names::request(&method.decl.name)), &method.decl.wire_name);
        let [(params, params_coding), (result, result_coding)] = [&method.params, &method.result].map(|ty| {
            let codec = self.codec(ty, None);
            (self.rust_type(ty, None), quote!((|value| __seam::encode(value, #codec), |json| __seam::decode(json, #codec))))
        });
        let (attributes, errors) = (
            attributes(&method.decl),
            self.errors_type(method).unwrap_or(quote!(::seamwire::NoError)),
        );
        quote! {
            #attributes
            #[derive(Clone, Copy, Debug)]
            pub struct #name;

            impl ::seamwire::jsonrpc::Request for #name {
                const NAME: &'static str = #wire_name;
                type Params = #params;
                type Result = #result;
                type Error = #errors;
                const PARAMS: __seam::jsonrpc::Coding<#params> = #params_coding;
                const RESULT: __seam::jsonrpc::Coding<#result> = #result_coding;
            }
        }
    }

    fn jsonrpc_method(self, handled: Handled<'_>) -> TokenStream {
        let (decl, params) = (handled.decl(), handled.params());
        let (docs, deprecated, name, wire_name) =
            (self.call_docs(handled), deprecated(decl), value(&decl.name), &decl.wire_name);
        let (ty, codec) = (self.rust_type(&params, None), self.codec(&params, None));
        let (argument, sent) = match params.kind {
            TypeKind::Empty => (None, quote!(__seam::encode(&(), #codec))),
            _ => (Some(quote!(, params: #ty)), quote!(__seam::encode(&params, #codec))),
        };
        let (result, errors, body) = match handled {
            Handled::Notification(_) => {
                (quote!(()), None, quote!(notify(&self.0, #wire_name, #sent)))
            }
            Handled::Method(method) => {
                let codec = self.codec(&method.result, None);
                let body =
                    quote!(call(&self.0, #wire_name, #sent, |json| __seam::decode(json, #codec)));
                (self.rust_type(&method.result, None), self.errors_type(method), body)
            }
        };
        let errors = errors.map(|errors| quote!(<#errors>));
        quote! {
            #docs
            #deprecated
            pub async fn #name(&self #argument) -> ::core::result::Result<#result, ::seamwire::jsonrpc::CallError #errors> {
                __seam::jsonrpc::#body.await
            }
        }
    }
}
