//! The Rust back end: one module for each protocol of a schema.
//!
//! Generated code names everything from outside by its full path, so that a schema's own `Option` or
//! `String` shadows nothing. Its own locals and generics start with `__` or are never a field's name.

mod aliases;
mod choices;
mod client;
mod conversations;
mod entries;
#[cfg(feature = "packages")]
pub(crate) mod example;
mod exprs;
mod jsonrpc;
mod records;
mod registry;
mod replies;
mod sample;
mod sample_replies;
mod server;
mod values;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use seamwire_schema::model::{Decl, Layer, Role, Shape, TypeDef, TypeId, WireKind};
use seamwire_schema::{Schema, names};

pub use self::sample::sample_server;
use crate::{Files, NOTICE, docs};

/// How the file gets into a crate.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// By `include!`, so it declares its own module.
    Included,
    /// By `mod name;`.
    File,
}

pub(crate) fn generate(schema: &Schema, form: Form) -> Files {
    let mut files = Files::default();
    for layer in schema.layers().filter(|&layer| layer >= schema.base_layer()) {
        let module = Module { schema, layer, place: Place::Here };
        let name = &schema[layer].decl.name;
        let (path, text) = match form {
            Form::Included => (name.clone(), module.nested()),
            Form::File => (names::rust::value(name), module.text()),
        };
        files.add(format!("{path}.rs"), format!("// {NOTICE}\n\n{text}"));
    }
    files
}

/// The module that is being written.
#[derive(Clone, Copy)]
struct Module<'a> {
    schema: &'a Schema,
    layer: Layer,
    place: Place,
}

/// Where the code stands, which decides how it names things.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Here,
    /// In a module inside this one.
    Below,
    /// In a user's own file, beside the protocols' modules.
    Outside,
}

impl Module<'_> {
    fn nested(self) -> String {
        let indent =
            |line: &str| if line.is_empty() { "\n".to_owned() } else { format!("    {line}\n") };
        let name = names::rust::value(&self.schema[self.layer].decl.name);
        format!("pub mod {name} {{\n{}}}\n", self.text().lines().map(indent).collect::<String>())
    }

    fn text(self) -> String {
        let (schema, protocol) = (self.schema, &self.schema[self.layer]);
        let summary =
            format!("The protocol {} {}.", docs::code(&protocol.decl.wire_name), protocol.version);
        let about = doc_lines(&format!("{summary}\n\n{}", docs::block(&protocol.decl.docs)));
        let mut parts = vec![pretty(quote! {
            #(#![doc = #about])*
            #![cfg_attr(rustfmt, rustfmt_skip)]
            // What these lints find follows from the schema's names, shapes and docs.
            #![allow(dead_code, deprecated, missing_docs, unreachable_pub, unused_imports, rustdoc::bare_urls)]
            #![allow(clippy::approx_constant, clippy::enum_variant_names, clippy::large_enum_variant, clippy::module_inception)]
            #![allow(clippy::new_ret_no_self, clippy::result_large_err, clippy::should_implement_trait, clippy::too_many_arguments)]
            #![allow(clippy::type_complexity, clippy::upper_case_acronyms, clippy::wrong_self_convention, clippy::disallowed_names)]
            #![allow(clippy::len_without_is_empty, clippy::redundant_closure, clippy::self_named_constructors, clippy::doc_lazy_continuation, clippy::too_long_first_doc_paragraph)]

            use ::seamwire::__private::{self as __seam, codec::{self, Codec as _, rule}};
        })];
        if self.layer == schema.base_layer() && protocol.extends_built_ins {
            parts.extend(schema.layers().next().map(|layer| Self { layer, ..self }.nested()));
        }
        let mut items = self.registry();
        items.extend(
            schema
                .type_defs()
                .filter(|(_, def)| self.owns(&def.decl))
                .flat_map(|(id, def)| self.definition(id, def)),
        );
        items.extend(self.entries());
        if schema.wire.kind() == WireKind::Session {
            // A protocol's own copy of the built-ins is for its clients. The runtime serves its own.
            if self.layer >= schema.base_layer() {
                items.extend(self.server());
            }
            items.extend(self.client());
        }
        if schema.wire.kind() == WireKind::JsonRpc {
            items.push(quote!(__seam::needs_jsonrpc!();));
            items.extend(
                self.server().into_iter().chain(self.jsonrpc_client()).chain(self.requests()),
            );
        }
        if schema.wire.kind() == WireKind::Messages {
            items.extend(self.messages_server().into_iter().chain(self.messages_client()));
        }
        parts.extend(items.into_iter().filter(|item| !item.is_empty()).map(pretty));
        parts.join("\n")
    }

    fn definition(self, id: TypeId, def: &TypeDef) -> Vec<TokenStream> {
        match &def.shape {
            Shape::Alias(target) => self.alias(id, target),
            Shape::Struct(record) => self.structure(id, record),
            Shape::Enum(choice) | Shape::Union(choice) => self.choice(id, choice),
        }
    }

    fn owns(self, decl: &Decl) -> bool {
        decl.layer == self.layer
    }

    /// The path to another layer's module, ending in `::`.
    fn path_to(self, to: Layer) -> TokenStream {
        let (schema, base) = (self.schema, self.schema.base_layer());
        let module = |layer: Layer| value(&schema[layer].decl.name);
        let up = if self.place == Place::Below { quote!(super::) } else { quote!() };
        if to < base && !schema[base].extends_built_ins {
            return if self.place == Place::Outside {
                quote!(seamwire::session::)
            } else {
                quote!(::seamwire::session::)
            };
        }
        let (owner, session) =
            if to < base { (module(base), quote!(session::)) } else { (module(to), quote!()) };
        match self.place {
            Place::Outside => quote!(#owner::#session),
            _ if to == self.layer => up,
            _ if self.layer < base => quote!(#up super::),
            _ if self.layer == base => quote!(#up session::),
            _ => quote!(#up super::#owner::#session),
        }
    }

    fn type_path(self, id: TypeId) -> TokenStream {
        let decl = &self.schema[id].decl;
        let (path, name) = (self.path_to(decl.layer), item(&decl.name));
        quote!(#path #name)
    }

    /// The attributes above a type: its docs, and whether it is deprecated.
    fn type_attributes(self, id: TypeId) -> TokenStream {
        let TypeDef { decl, role, .. } = &self.schema[id];
        let name = docs::code(&decl.wire_name);
        let (summary, is_the_declaration) = match role {
            Role::Declared | Role::Grant => return attributes(decl),
            Role::Params => (format!("The parameters of {name}."), false),
            Role::Result => (format!("The result of {name}."), false),
            Role::Item => (format!("An item of {name}."), false),
            Role::Value => (format!("The value of {name}."), false),
            Role::Error => (format!("The error {name}."), true),
            Role::Event => (format!("The event {name}."), true),
            Role::Notification => (format!("The notification {name}."), true),
        };
        doc(&if is_the_declaration {
            format!("{summary}\n\n{}", docs::block(&decl.docs))
        } else {
            summary
        })
    }
}

fn value(name: &str) -> Ident {
    format_ident!("{}", names::rust::value(name))
}

fn item(name: &str) -> Ident {
    format_ident!("{}", names::rust::item(name))
}

fn doc_lines(markdown: &str) -> Vec<String> {
    markdown.trim_end().lines().map(|line| format!(" {line}").trim_end().to_owned()).collect()
}

/// Doc attributes for Markdown that is safe already.
fn doc(markdown: &str) -> TokenStream {
    let lines = doc_lines(markdown);
    quote!(#(#[doc = #lines])*)
}

fn attributes(decl: &Decl) -> TokenStream {
    let (docs, deprecated) = (doc(&docs::block(&decl.docs)), deprecated(decl));
    quote!(#docs #deprecated)
}

fn deprecated(decl: &Decl) -> TokenStream {
    let note = decl.deprecated.iter().map(|note| docs::line(note));
    quote!(#(#[deprecated(note = #note)])*)
}

fn pretty(tokens: TokenStream) -> String {
    // Tokens that do not parse are this crate's bug. Passing them on lets rustc point at it.
    syn::parse2(tokens.clone())
        .map_or_else(|_| format!("{tokens}\n"), |file| prettyplease::unparse(&file))
}
