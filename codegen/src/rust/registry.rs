//! The digests and the static registry.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::Module;
use crate::registry::{self, Entry};

impl Module<'_> {
    pub(super) fn registry(self) -> Vec<TokenStream> {
        let (schema, protocol) = (self.schema, &self.schema[self.layer]);
        let (contract, methods, exports) = (
            schema.contract_digest(self.layer),
            schema.schema_digest(),
            schema.export_schema_digest(self.layer),
        );
        let label = seamwire_schema::EXPORT_DIGEST_LABEL;
        let export_label =
            protocol.built_in.then(|| quote!(pub(crate) const EXPORT_DIGEST_LABEL: &str = #label;));
        let digests = quote! {
            /// Covers every shape, bound, default, grant and error of the protocol.
            pub const CONTRACT_DIGEST: &str = #contract;
            /// Covers the base protocol's name, its version and the names of its methods.
            pub const SCHEMA_DIGEST: &str = #methods;
            /// Covers the exports that the schema declares.
            pub const EXPORT_SCHEMA_DIGEST: &str = #exports;
            #export_label
        };

        let options = registry::options(schema);
        let options = options.iter().map(|(name, value)| quote!((#name, #value)));
        let below =
            schema.layers().rfind(|&layer| layer < self.layer).map(|layer| self.path_to(layer));
        let below = below.map_or(quote!(None), |path| quote!(Some(&#path REGISTRY)));
        let (name, version, wire) =
            (&protocol.decl.wire_name, &protocol.version, schema.wire.kind().name());
        let (built_in, additions, entries) =
            (protocol.built_in, self.additions(), self.registry_entries());
        let source = if built_in { "" } else { &protocol.source };
        let openrpc = registry::openrpc(schema);
        let registry = quote! {
            /// Everything that the protocol declares.
            pub static REGISTRY: ::seamwire::Registry = {
                use ::seamwire::registry::{Entry, Kind};

                ::seamwire::Registry::new(__seam::Contents {
                    name: #name,
                    version: #version,
                    wire: #wire,
                    options: &[#(#options),*],
                    contract_digest: CONTRACT_DIGEST,
                    schema_digest: SCHEMA_DIGEST,
                    below: ::core::option::Option::#below,
                    built_in: #built_in,
                    additions: #additions,
                    entries: &[#(#entries),*],
                    source: #source,
                    openrpc: #openrpc,
                })
            };
        };
        vec![digests, registry]
    }

    fn additions(self) -> TokenStream {
        if !self.schema[self.layer].extends_built_ins {
            return quote!(__seam::Additions::NONE);
        }
        let [stamp, receipt, status] = ["Stamp", "Receipt", "Status"].map(|built_in| {
            let names = self.schema.added_to(built_in).map(|field| &field.decl.wire_name);
            quote!(&[#(#names),*])
        });
        let taken = self.schema.taken_over(self.layer).map(|method| &method.decl.wire_name);
        quote!(__seam::Additions { any: true, stamp: #stamp, receipt: #receipt, status: #status, taken_over: &[#(#taken),*] })
    }

    pub(super) fn registry_entries(self) -> Vec<TokenStream> {
        let entry = |Entry { kind, decl, grants, errors, number, concurrent, reported }| {
            let (kind, name, docs) =
                (format_ident!("{}", format!("{kind:?}")), &decl.wire_name, &decl.docs);
            let requires = (!grants.is_empty()).then(|| quote!(.requires(&[#(#grants),*])));
            let throws = (!errors.is_empty()).then(|| quote!(.throws(&[#(#errors),*])));
            let number = number.map(Literal::i64_unsuffixed).map(|number| quote!(.number(#number)));
            let concurrent = concurrent.then(|| quote!(.concurrent()));
            let reported = reported.then(|| quote!(.reported()));
            quote!(Entry::new(Kind::#kind, #name, #docs) #requires #throws #number #concurrent #reported)
        };
        registry::entries(self.schema, self.layer).into_iter().map(entry).collect()
    }
}
