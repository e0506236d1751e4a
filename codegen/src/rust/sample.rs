//! The first server of a new project: handlers that answer with the schema's samples.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use seamwire_schema::model::{ExportKind, Layer, WireKind};
use seamwire_schema::{Schema, names};

use super::server::{Handled, Signature};
use super::{Module, Place, item, pretty, value};

/// The `lib.rs` of a project that serves `schema`.
pub fn sample_server(schema: &Schema) -> String {
    let modules: Vec<_> = schema
        .layers()
        .filter(|&layer| layer >= schema.base_layer())
        .map(|layer| outside(schema, layer))
        .collect();
    let includes = modules.iter().map(|module| &schema[module.layer].decl.name);
    let mut services = modules.iter().map(|module| {
        let (path, service) =
            (module.path_to(module.layer), item(&names::service(&schema[module.layer].decl.name)));
        quote!(#path #service::new(App))
    });
    let (base, exports) =
        (services.next(), modules.iter().flat_map(|module| module.register_exports()));
    let has_deprecations =
        schema.protocols.iter().any(|protocol| protocol.source.contains("@deprecated"));
    let allow = has_deprecations.then(
        || quote!(#![allow(deprecated, reason = "the server must still serve what is deprecated")]),
    );
    let has_decimals =
        schema.protocols.iter().filter(|protocol| !protocol.built_in).any(|protocol| {
            protocol
                .source
                .as_bytes()
                .windows(3)
                .any(|three| matches!(three, [b'.', b'0'..=b'9', b'0'..=b'9']))
        });
    let allow_decimals = has_decimals.then(
        || quote!(#![allow(clippy::approx_constant, reason = "the samples are the schema's")]),
    );
    let mut parts = vec![
        quote!(#![doc = " The handlers of the server."] #allow #allow_decimals),
        quote!(#(seamwire::include_protocol!(#includes);)*),
        quote! {
            /// The app's state. Each handler below answers with a sample: replace them one by one.
            pub struct App;
        },
    ];
    if schema.wire.kind() == WireKind::Messages {
        parts.extend(modules.iter().flat_map(|module| module.sample_conversations()));
    } else if schema.wire.kind() == WireKind::JsonRpc {
        parts.extend(modules.iter().map(|module| module.sample_handlers()));
        parts.push(quote! {
            /// The server, ready to run. Keep the peers to publish events.
            pub fn server() -> Result<seamwire::jsonrpc::Server<impl seamwire::jsonrpc::Service>, Box<dyn std::error::Error>> {
                let peers = seamwire::jsonrpc::Peers::new();
                Ok(seamwire::jsonrpc::Server::new(#base).peers(&peers))
            }
        });
    } else {
        parts.extend(modules.iter().map(|module| module.sample_handlers()));
        parts.push(quote! {
            /// The server, ready to run. Keep the hub to publish events, and an export's handle to change it.
            pub fn server() -> Result<seamwire::Server, Box<dyn std::error::Error>> {
                let hub = seamwire::Hub::new();
                #(#exports)*
                Ok(seamwire::Server::new(#base) #(.extension(#services))* .hub(&hub))
            }
        });
    }
    let text = parts.into_iter().map(pretty).collect::<Vec<_>>().join("\n");
    text.replace("    }\n    async fn", "    }\n\n    async fn")
}

fn outside(schema: &Schema, layer: Layer) -> Module<'_> {
    Module { schema, layer, place: Place::Outside }
}

impl Module<'_> {
    fn sample_handlers(self) -> TokenStream {
        let (schema, path) = (self.schema, self.path_to(self.layer));
        let handler = item(&names::handler(&schema[self.layer].decl.name));
        let methods = self.handled().map(|(_, handled)| {
            let Signature { name, arguments, output } = self.signature(handled);
            let arguments = arguments.iter().map(|(name, ty)| {
                let name = format_ident!("_{name}");
                quote!(#name: #ty)
            });
            let (Handled::Method(method), Some(output)) = (handled, output) else {
                return quote!(async fn #name(&self, #(#arguments),*) {});
            };
            let sample = method
                .example_result
                .map(|example| schema[example].clone())
                .or_else(|| schema.sample(&method.result));
            let body = match sample.map(|sample| self.expression(&method.result, &sample, None)) {
                Some(result) => quote!(Ok(#result)),
                None => quote!(Err(seamwire::Failure::invalid_params(
                    "this handler is not written yet"
                ))),
            };
            quote!(async fn #name(&self, #(#arguments),*) -> #output { #body })
        });
        quote!(impl #path #handler for App { #(#methods)* })
    }

    fn register_exports(self) -> impl Iterator<Item = TokenStream> {
        let module = value(&self.schema[self.layer].decl.name);
        self.schema.exports.iter().filter(move |export| self.owns(&export.decl)).map(
            move |export| {
                let constant = format_ident!("{}", names::rust::constant(&export.decl.name));
                let sample = self
                    .schema
                    .sample(&export.ty)
                    .filter(|_| export.kind != ExportKind::Collection);
                let set =
                    sample.map(|sample| self.expression(&export.ty, &sample, None)).into_iter();
                quote!(hub.export(#module::exports::#constant)? #(.set(&#set)?)*;)
            },
        )
    }
}
