//! Structs, and the fields of a union's variants.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use seamwire_schema::model::{Field, Presence, Quantifier, Record, TypeId};

use super::exprs::{Cycle, redacted};
use super::{Module, attributes, item, value};

/// The fields that a Rust value holds. A literal that is always there needs no place.
pub(super) fn stored(record: &Record) -> impl Iterator<Item = &Field> + Clone {
    record
        .fields
        .iter()
        .filter(|field| !field.ty.is_constant() || field.presence == Presence::Optional)
}

/// `path { parts }`, or the bare path of a struct or variant that has no fields.
pub(super) fn braced(path: &TokenStream, parts: Vec<TokenStream>) -> TokenStream {
    if parts.is_empty() { path.clone() } else { quote!(#path { #(#parts),* }) }
}

/// The local that holds a field's value. No name of a user's can be the same.
fn local(field: &Field) -> Ident {
    format_ident!("f_{}", seamwire_schema::names::snake(&field.decl.name))
}

/// A pattern that binds the fields for which `needed` holds.
pub(super) fn pattern(
    path: &TokenStream,
    record: &Record,
    needed: impl Fn(&Field) -> bool,
) -> TokenStream {
    let bind = |field: &Field| {
        let (name, local) = (value(&field.decl.name), local(field));
        quote!(#name: #local)
    };
    let bound = stored(record).filter(|field| needed(field)).map(bind);
    braced(
        path,
        bound.chain(stored(record).any(|field| !needed(field)).then(|| quote!(..))).collect(),
    )
}

pub(super) fn hides(record: &Record) -> bool {
    stored(record).any(|field| redacted(&field.ty, &quote!()).is_some())
}

/// The arm of a `Debug` impl for a struct or a variant.
pub(super) fn debug_arm(path: &TokenStream, label: &str, record: &Record) -> TokenStream {
    let is_secret = |field: &Field| field.ty.levels().any(|level| level.constraints.secret);
    let pattern = pattern(path, record, |field| !is_secret(field));
    let labels = stored(record).map(|field| value(&field.decl.name).to_string());
    let shown = stored(record).map(|field| {
        let local = local(field);
        redacted(&field.ty, &quote!(#local)).unwrap_or(quote!(#local))
    });
    quote!(#pattern => f.debug_struct(#label) #(.field(#labels, #shown))* .finish())
}

pub(super) fn debug_impl(name: &Ident, arms: &[TokenStream]) -> TokenStream {
    quote! {
        impl ::core::fmt::Debug for #name {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                match self { #(#arms),* }
            }
        }
    }
}

impl Module<'_> {
    pub(super) fn structure(self, id: TypeId, record: &Record) -> Vec<TokenStream> {
        let def = &self.schema[id];
        let (name, attributes) = (item(&def.decl.name), self.type_attributes(id));
        let (constructor, derives_default) = self.constructor(&name, record, def.cycle);
        let mut derives = self.derives(id, hides(record));
        derives.extend(derives_default.then(|| quote!(Default)));
        let fields = self.field_declarations(record, def.cycle, &quote!(pub));
        let body = if fields.is_empty() { quote!(;) } else { quote!({ #(#fields),* }) };
        let debug = hides(record)
            .then(|| debug_impl(&name, &[debug_arm(&quote!(Self), &name.to_string(), record)]));
        let codec = self.record_impl(&name, &quote!(Self), &quote!(Self), record, def.cycle, false);
        vec![
            quote!(#attributes #[derive(#(#derives),*)] pub struct #name #body),
            constructor,
            debug.unwrap_or_default(),
            quote!(#codec __seam::data!(#name, fields);),
        ]
    }

    pub(super) fn field_type(self, field: &Field, cycle: Cycle) -> TokenStream {
        let ty = self.rust_type(&field.ty, cycle);
        match field.presence {
            Presence::Optional if field.ty.is_constant() => quote!(bool),
            Presence::Optional => quote!(::core::option::Option<#ty>),
            _ => ty,
        }
    }

    pub(super) fn field_declarations(
        self,
        record: &Record,
        cycle: Cycle,
        visibility: &TokenStream,
    ) -> Vec<TokenStream> {
        let declare = |field: &Field| {
            let (attributes, name, ty) =
                (attributes(&field.decl), value(&field.decl.name), self.field_type(field, cycle));
            quote!(#attributes #visibility #name: #ty)
        };
        stored(record).map(declare).collect()
    }

    /// `new` if some fields can be left out, or `Default` if all can. True if that is to be derived.
    fn constructor(self, name: &Ident, record: &Record, cycle: Cycle) -> (TokenStream, bool) {
        let is_required = |field: &&Field| field.presence == Presence::Required;
        if stored(record).all(|field| field.presence == Presence::Optional) {
            return (quote!(), true);
        }
        let fields = stored(record).map(|field| {
            let (name, left_out) =
                (value(&field.decl.name), self.field_expression(field, None, cycle));
            if is_required(&field) { quote!(#name) } else { quote!(#name: #left_out) }
        });
        let arguments: Vec<_> = (stored(record).filter(is_required))
            .map(|field| {
                let (name, ty) = (value(&field.decl.name), self.field_type(field, cycle));
                quote!(#name: #ty)
            })
            .collect();
        let constructor = match arguments.len() {
            0 => quote! {
                #[allow(clippy::derivable_impls)]
                impl ::core::default::Default for #name {
                    fn default() -> Self {
                        Self { #(#fields),* }
                    }
                }
            },
            count if count == stored(record).count() => quote!(),
            _ => quote! {
                impl #name {
                    /// Takes the required fields, and leaves the others absent or at their defaults.
                    pub fn new(#(#arguments),*) -> Self {
                        Self { #(#fields),* }
                    }
                }
            },
        };
        (constructor, false)
    }

    /// Implements `Record` on `marker`, for the values of type `ty` that are built with `path`.
    pub(super) fn record_impl(
        self,
        marker: &Ident,
        ty: &TokenStream,
        path: &TokenStream,
        record: &Record,
        cycle: Cycle,
        has_other_variants: bool,
    ) -> TokenStream {
        let (result, ok) = (quote!(::core::result::Result), quote!(::core::result::Result::Ok));
        let take_apart = |needed: &dyn Fn(&Field) -> bool| {
            let (pattern, otherwise) = (
                pattern(path, record, needed),
                has_other_variants.then(|| quote!(else { return #ok(()) })),
            );
            quote!(let #pattern = value #otherwise;)
        };
        let layout = self.layout(record);
        let (all, writes) = (
            take_apart(&|_| true),
            record.fields.iter().map(|field| self.write_field(field, cycle)),
        );
        let writer = if record.fields.is_empty() { quote!(_) } else { quote!(fields) };
        let read = self.read_fields(path, record, cycle);
        let rules = (!record.rules.is_empty()).then(|| {
            let ruled = take_apart(&|field| {
                record
                    .rules
                    .iter()
                    .flat_map(|rule| &rule.groups)
                    .flatten()
                    .any(|name| *name == field.decl.name)
            });
            let checks = rule_checks(record);
            quote! {
                fn rules(value: &#ty) -> #result<(), ::seamwire::Invalid> {
                    #ruled
                    #(#checks?;)*
                    #ok(())
                }
            }
        });
        quote! {
            impl codec::Record for #marker {
                type Value = #ty;

                const LAYOUT: codec::Layout = #layout;

                #[inline]
                fn write<__W: codec::FieldWriter>(value: &#ty, #writer: &mut __W) -> #result<(), __W::Error> {
                    #all
                    #(#writes?;)*
                    #ok(())
                }

                #[inline]
                fn read<'de, __R: codec::FieldReader<'de>>(fields: &mut __R) -> #result<#ty, __R::Error> {
                    #read
                }

                #rules
            }
        }
    }

    fn layout(self, record: &Record) -> TokenStream {
        let names = record.fields.iter().map(|field| &field.decl.wire_name);
        let required = record
            .fields
            .iter()
            .filter(|field| field.presence == Presence::Required)
            .map(|field| &field.decl.wire_name);
        let literals = record.fields.iter().filter(|field| field.ty.is_constant()).map(|field| {
            let (name, literal) = (&field.decl.wire_name, self.codec(&field.ty, None));
            quote!((#name, #literal))
        });
        let tags = record.fields.iter().map(|field| {
            let (number, is_required) = (
                Literal::usize_unsuffixed(field.position + 1),
                field.presence == Presence::Required,
            );
            quote!(codec::Tag(#number, #is_required))
        });
        let open = record.open;
        quote!(codec::Layout { fields: &[#(#names),*], tags: &[#(#tags),*], required: &[#(#required),*], literals: &[#(#literals),*], open: #open })
    }

    fn write_field(self, field: &Field, cycle: Cycle) -> TokenStream {
        let (name, local, codec) =
            (&field.decl.wire_name, local(field), self.codec(&field.ty, cycle));
        match (field.presence, field.ty.is_constant()) {
            (Presence::Optional, true) => {
                quote!(fields.optional(#name, #local.then_some(&()), #codec))
            }
            (Presence::Optional, false) => quote!(fields.optional(#name, #local.as_ref(), #codec)),
            (_, true) => quote!(fields.value(#name, &(), #codec)),
            (_, false) => quote!(fields.value(#name, #local, #codec)),
        }
    }

    fn read_fields(self, path: &TokenStream, record: &Record, cycle: Cycle) -> TokenStream {
        let locals = record.fields.iter().map(local);
        let mut reads: Vec<_> = (record.fields.iter())
            .map(|field| {
                let (local, codec) = (local(field), self.codec(&field.ty, cycle));
                let how = if field.presence == Presence::Optional {
                    quote!(optional)
                } else {
                    quote!(value)
                };
                quote!(fields.#how(&mut #local, #codec)?)
            })
            .collect();
        let take_each = match reads.pop() {
            None => quote!(fields.next()?;),
            Some(only) if reads.is_empty() => quote!(while fields.next()?.is_some() { #only; }),
            Some(last) => {
                let indices = (0..reads.len()).map(Literal::usize_unsuffixed);
                quote! {
                    while let ::core::option::Option::Some(index) = fields.next()? {
                        match index { #(#indices => #reads,)* _ => #last }
                    }
                }
            }
        };
        let required = |field: &Field| {
            let (name, local) = (&field.decl.wire_name, local(field));
            quote!(fields.required(#name, #local)?)
        };
        let literals = record
            .fields
            .iter()
            .filter(|field| field.ty.is_constant() && field.presence == Presence::Required)
            .map(required);
        let built = stored(record).map(|field| {
            let (name, local) = (value(&field.decl.name), local(field));
            let filled = match field.presence {
                Presence::Required => required(field),
                Presence::Optional if field.ty.is_constant() => quote!(#local.is_some()),
                Presence::Optional => quote!(#local),
                Presence::Default(_) => {
                    let default = self.field_expression(field, None, cycle);
                    quote!(codec::or_default(#local, || #default))
                }
            };
            quote!(#name: #filled)
        });
        let built = braced(path, built.collect());
        quote! {
            #(let mut #locals = ::core::option::Option::None;)*
            #take_each
            #(#literals;)*
            ::core::result::Result::Ok(#built)
        }
    }
}

fn rule_checks(record: &Record) -> Vec<TokenStream> {
    let is_there = |name: &String| {
        let field = record.field(name)?;
        let local = local(field);
        Some(if field.ty.is_constant() { quote!(*#local) } else { quote!(#local.is_some()) })
    };
    let check = |rule: &seamwire_schema::model::Rule| {
        let groups = rule.groups.iter().map(|group| {
            let fields = group.iter().filter_map(is_there);
            quote!(&[#(#fields),*])
        });
        let allowed = match rule.quantifier {
            Quantifier::Exactly => quote!(1..=1),
            Quantifier::AtMost => quote!(..=1),
            Quantifier::AtLeast => quote!(1..),
        };
        let spelled = rule.spell(&|name| {
            record.field(name).map_or(name, |field| &field.decl.wire_name).to_owned()
        });
        quote!(rule::presence(&[#(#groups),*], #allowed, #spelled))
    };
    record.rules.iter().map(check).collect()
}
