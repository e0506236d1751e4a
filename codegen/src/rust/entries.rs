//! What makes a struct an error, an event or a notification; each method's errors; and the exports.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use seamwire_schema::model::{Export, ExportKind, Method, Shape, Side, WireKind};
use seamwire_schema::names;

use super::records::stored;
use super::{Module, Place, attributes, doc, item};
use crate::docs;

impl Module<'_> {
    pub(super) fn entries(self) -> Vec<TokenStream> {
        let schema = self.schema;
        let errors = schema.errors.iter().filter(|error| self.owns(&error.decl)).map(|error| {
            let (ty, code, retryable) =
                (self.type_path(error.fields), &error.decl.wire_name, error.retryable);
            quote!(__seam::error!(#ty, #code, retryable: #retryable);)
        });
        let events = schema.events.iter().map(|event| (&event.decl, event.payload, quote!(Event)));
        let sent = schema.notifications.iter().filter(|each| each.sender == Side::Server);
        let notifications = sent.map(|each| (&each.decl, each.params, quote!(Notification)));
        let named = events.chain(notifications).filter(|(decl, ..)| self.owns(decl)).map(
            |(decl, id, kind)| {
                let (ty, name) = (self.type_path(id), &decl.wire_name);
                quote!(impl ::seamwire::#kind for #ty { const NAME: &'static str = #name; })
            },
        );
        let mut items = vec![errors.collect()];
        items.extend(named);
        items.extend(
            schema
                .methods
                .iter()
                .filter(|method| self.owns(&method.decl))
                .flat_map(|method| self.thrown(method)),
        );
        items.extend((schema.wire.kind() == WireKind::Session).then(|| self.exports()));
        items
    }

    /// The type of the errors that a method throws, if it throws any.
    pub(super) fn errors_type(self, method: &Method) -> Option<TokenStream> {
        let (path, name) =
            (self.path_to(method.decl.layer), item(&names::errors_of(&method.decl.name)));
        (!method.throws.is_empty()).then(|| quote!(#path #name))
    }

    fn thrown(self, method: &Method) -> Vec<TokenStream> {
        let Some(name) = self.errors_type(method) else { return Vec::new() };
        let (mut variants, mut conversions, mut to_faults, mut from_faults, mut displays) =
            (vec![], vec![], vec![], vec![], vec![]);
        for error in method.throws.iter().map(|&id| &self.schema[id]) {
            let (variant, ty, attributes, code) = (
                item(&error.decl.name),
                self.type_path(error.fields),
                attributes(&error.decl),
                &error.decl.wire_name,
            );
            let has_fields = matches!(&self.schema[error.fields].shape, Shape::Struct(record) if stored(record).next().is_some());
            let (payload, binding, held, any) = match has_fields {
                true => (quote!((#ty)), quote!((error)), quote!(error), quote!((_))),
                false => (quote!(), quote!(), quote!(&#ty), quote!()),
            };
            let argument = if has_fields { quote!(error) } else { quote!(_) };
            variants.push(quote!(#attributes #variant #payload));
            conversions.push(quote!(impl ::core::convert::From<#ty> for #name { fn from(#argument: #ty) -> Self { Self::#variant #binding } }));
            to_faults
                .push(quote!(Self::#variant #binding => ::seamwire::SchemaError::to_fault(#held)));
            from_faults.push(quote!(#code => <#ty as ::seamwire::SchemaError>::from_fault(fault).map(::core::convert::From::from)));
            displays.push(quote!(Self::#variant #any => #code));
        }
        let summary =
            doc(&format!("The errors that {} throws.", docs::code(&method.decl.wire_name)));
        let total = method
            .throws
            .iter()
            .all(|&id| !self.schema[self.schema[id].fields].has_float)
            .then(|| quote!(, Eq));
        let fault = quote!(::seamwire::session::Fault);
        let traits = quote! {
            #(#conversions)*

            impl ::seamwire::SchemaError for #name {
                fn to_fault(&self) -> ::core::result::Result<#fault, ::seamwire::Invalid> {
                    match self { #(#to_faults),* }
                }

                fn from_fault(fault: &#fault) -> ::core::option::Option<Self> {
                    match fault.code.as_str() { #(#from_faults,)* _ => ::core::option::Option::None }
                }
            }

            impl ::core::fmt::Display for #name {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    f.write_str(match self { #(#displays),* })
                }
            }

            impl ::std::error::Error for #name {}
        };
        vec![
            quote!(#summary #[derive(Clone, Debug, PartialEq #total)] pub enum #name { #(#variants),* }),
            traits,
        ]
    }

    fn exports(self) -> TokenStream {
        let below = Self { place: Place::Below, ..self };
        let exports: Vec<_> = self
            .schema
            .exports
            .iter()
            .filter(|export| self.owns(&export.decl))
            .map(|export| below.export(export))
            .collect();
        if exports.is_empty() {
            return quote!();
        }
        quote! {
            /// The protocol's exports: for `Hub::export` in the server, and `Connection::read` in a client.
            pub mod exports {
                use ::seamwire::__private::{self as __seam, codec::{self, Codec as _, rule}};

                #(#exports)*
            }
        }
    }

    fn export(self, export: &Export) -> TokenStream {
        let Export { decl, label, .. } = export;
        let (constant, name, attributes) = (
            format_ident!("{}", names::rust::constant(&decl.name)),
            &decl.wire_name,
            attributes(decl),
        );
        let (ty, codec) = (self.rust_type(&export.ty, None), self.codec(&export.ty, None));
        let handle = match export.kind {
            ExportKind::Value => quote!(Value),
            ExportKind::Collection => quote!(Collection),
            ExportKind::Derived => quote!(Derived),
        };
        let grants = export.grants.iter().map(|&id| &self.schema[id].wire_name);
        let (budget, view) =
            (Literal::u32_unsuffixed(export.max_bytes), export.is_view.then(|| quote!(.view())));
        quote! {
            #attributes
            pub const #constant: ::seamwire::export::Export<::seamwire::export::#handle<#ty>> =
                ::seamwire::export::Export::declared(#name, #label, |value| __seam::encode(value, #codec), |json| __seam::decode(json, #codec))
                    .requires(&[#(#grants),*])
                    .budget(#budget)
                    #view;
        }
    }
}
