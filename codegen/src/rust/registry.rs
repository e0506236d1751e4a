//! The digests and the static registry.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use seamwire_schema::model::{Decl, GrantId, Method, Side, WireKind};

use super::Module;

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

        let mut options: Vec<_> =
            schema.wire.options().map(|(name, value)| (name, value.to_owned())).collect();
        options.retain(|(name, _)| !matches!(*name, "variable" | "socket"));
        options.extend([("variable", schema.variable()), ("socket", schema.socket())]);
        let options = options.iter().map(|(name, value)| quote!((#name, #value)));
        let below =
            schema.layers().rfind(|&layer| layer < self.layer).map(|layer| self.path_to(layer));
        let below = below.map_or(quote!(None), |path| quote!(Some(&#path REGISTRY)));
        let (name, version, wire) =
            (&protocol.decl.wire_name, &protocol.version, schema.wire.kind().name());
        let (built_in, additions, entries) =
            (protocol.built_in, self.additions(), self.registry_entries());
        let source = if built_in { "" } else { &protocol.source };
        let is_plain_rpc =
            schema.wire.kind() == WireKind::JsonRpc && schema.wire.option("opens_with").is_none();
        let openrpc =
            if is_plain_rpc { crate::openrpc::document(schema).to_string() } else { String::new() };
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

    /// Methods come first and then client notifications, which is how `server` numbers them.
    pub(super) fn registry_entries(self) -> Vec<TokenStream> {
        let schema = self.schema;
        let mut entries = Vec::new();
        let mut add = |kind: TokenStream, decl: &Decl, grants: &[GrantId], more: TokenStream| {
            let (name, docs, grants) = (
                &decl.wire_name,
                &decl.docs,
                grants.iter().map(|&id| &schema[id].wire_name).collect::<Vec<_>>(),
            );
            let requires = (!grants.is_empty()).then(|| quote!(.requires(&[#(#grants),*])));
            entries.extend(
                self.owns(decl)
                    .then(|| quote!(Entry::new(Kind::#kind, #name, #docs) #requires #more)),
            );
        };
        let number = |number: i64| {
            let number = Literal::i64_unsuffixed(number);
            quote!(.number(#number))
        };
        let details = |method: &Method| {
            let errors: Vec<_> =
                method.throws.iter().map(|&id| &schema[id].decl.wire_name).collect();
            let throws = (!errors.is_empty()).then(|| quote!(.throws(&[#(#errors),*])));
            let concurrent = method.concurrent.then(|| quote!(.concurrent()));
            quote!(#throws #concurrent)
        };
        let methods = |sender| schema.methods.iter().filter(move |method| method.sender == sender);
        for method in methods(Side::Client) {
            let kind = if method.is_operation { quote!(Operation) } else { quote!(Method) };
            add(kind, &method.decl, &method.grants, details(method));
        }
        for (sender, kind) in
            [(Side::Client, quote!(ClientNotification)), (Side::Server, quote!(ServerNotification))]
        {
            for notification in schema.notifications.iter().filter(|each| each.sender == sender) {
                add(kind.clone(), &notification.decl, &notification.grants, quote!());
            }
        }
        methods(Side::Server)
            .for_each(|method| add(quote!(ServerMethod), &method.decl, &[], details(method)));
        schema
            .events
            .iter()
            .for_each(|event| add(quote!(Event), &event.decl, &event.grants, quote!()));
        schema
            .exports
            .iter()
            .for_each(|export| add(quote!(Export), &export.decl, &export.grants, quote!()));
        schema
            .conversations
            .iter()
            .for_each(|each| add(quote!(Conversation), &each.decl, &[], quote!()));
        schema.grants.iter().for_each(|grant| add(quote!(Grant), grant, &[], quote!()));
        for error in &schema.errors {
            add(
                quote!(Error),
                &error.decl,
                &[],
                error.code.map(|code| number(code.into())).unwrap_or_default(),
            );
        }
        for limit in &schema.limits {
            let (number, reported) =
                (number(limit.value as i64), limit.reported.then(|| quote!(.reported())));
            add(quote!(Limit), &limit.decl, &[], quote!(#number #reported));
        }
        entries
    }
}
