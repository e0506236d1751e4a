//! Enums and unions.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use seamwire_schema::model::{Choice, Payload, Shape, Tagging, Type, TypeId, Variant};
use seamwire_schema::names::rust::UNRECOGNIZED;

use super::exprs::{Cycle, redacted};
use super::records::{braced, debug_arm, debug_impl, hides, pattern};
use super::{Module, attributes, item};

/// The generated code for one variant.
pub(super) struct Parts {
    pub(super) declaration: TokenStream,
    write: TokenStream,
    read: TokenStream,
    pub(super) debug: TokenStream,
    /// What describes its fields to the codec, if it has any.
    marker: TokenStream,
}

/// Whether `Debug` must leave out a part of any of these.
pub(super) fn has_hidden<'a>(variants: impl IntoIterator<Item = &'a Variant>) -> bool {
    variants.into_iter().any(|variant| match &variant.payload {
        Payload::None => false,
        Payload::Type(ty) => !ty.is_constant() && redacted(ty, &quote!()).is_some(),
        Payload::Fields(record) => hides(record),
    })
}

impl Module<'_> {
    pub(super) fn choice(self, id: TypeId, choice: &Choice) -> Vec<TokenStream> {
        let def = &self.schema[id];
        let (name, attributes, is_enum) =
            (item(&def.decl.name), self.type_attributes(id), matches!(def.shape, Shape::Enum(_)));
        let is_alone = choice.variants.len() == 1 && !choice.open;
        let mut parts: Vec<_> = (choice.variants.iter().enumerate())
            .map(|(index, variant)| self.variant(&name, index, variant, def.cycle, is_alone))
            .collect();
        parts.extend(choice.open.then(|| unrecognized(choice, is_enum)));
        let has_hidden = has_hidden(&choice.variants);
        let mut derives = self.derives(id, has_hidden);
        derives.extend(is_enum.then(|| {
            if choice.open { quote!(PartialOrd, Ord) } else { quote!(Copy, PartialOrd, Ord) }
        }));

        let each =
            |part: fn(&Parts) -> &TokenStream| parts.iter().map(part).cloned().collect::<Vec<_>>();
        let (declarations, writes, markers, mut reads) =
            (each(|p| &p.declaration), each(|p| &p.write), each(|p| &p.marker), each(|p| &p.read));
        let last = reads.pop();
        let indices = (0..reads.len()).map(Literal::usize_unsuffixed);
        let (index, read) = match reads.len() {
            0 => (quote!(_), quote!(#last)),
            _ => (quote!(index), quote!(match index { #(#indices => #reads,)* _ => #last })),
        };
        let (variants, result) = (variants(choice, is_enum), quote!(::core::result::Result));
        let codec = quote! {
            impl codec::Choice for #name {
                const VARIANTS: codec::Variants = #variants;

                fn write<__W: codec::VariantWriter>(&self, out: __W) -> #result<__W::Ok, __W::Error> {
                    match self { #(#writes),* }
                }

                fn read<'de, __R: codec::VariantReader<'de>>(#index: usize, input: __R) -> #result<Self, __R::Error> {
                    #read
                }
            }
        };
        let codec = if markers.iter().all(TokenStream::is_empty) {
            codec
        } else {
            quote!(const _: () = { #(#markers)* #codec };)
        };
        let text = (is_enum && matches!(choice.tagging, Tagging::Name))
            .then(|| quote!(__seam::word!(#name);));
        vec![
            quote!(#attributes #[derive(#(#derives),*)] pub enum #name { #(#declarations),* }),
            if has_hidden { debug_impl(&name, &each(|p| &p.debug)) } else { quote!() },
            quote!(#codec __seam::data!(#name, one_of); #text),
        ]
    }

    pub(super) fn variant(
        self,
        union: &Ident,
        index: usize,
        variant: &Variant,
        cycle: Cycle,
        is_alone: bool,
    ) -> Parts {
        let (name, attributes) = (item(&variant.decl.name), attributes(&variant.decl));
        let (label, marker, index) =
            (name.to_string(), format_ident!("__Fields{index}"), Literal::usize_unsuffixed(index));
        let unit = Parts {
            declaration: quote!(#attributes #name),
            write: quote!(Self::#name => out.unit(#index)),
            read: quote!(input.unit().map(|()| Self::#name)),
            debug: quote!(Self::#name => f.write_str(#label)),
            marker: quote!(),
        };
        match &variant.payload {
            Payload::None => unit,
            Payload::Type(ty) if ty.is_constant() => {
                let codec = self.codec(ty, cycle);
                let (write, read) = (
                    quote!(Self::#name => out.payload(#index, &(), #codec)),
                    quote!(input.payload(#codec).map(|()| Self::#name)),
                );
                Parts { write, read, ..unit }
            }
            Payload::Type(ty) => carrying(
                &attributes,
                &name,
                &index,
                &self.rust_type(ty, cycle),
                &self.codec(ty, cycle),
                Some(ty),
            ),
            Payload::Fields(record) => {
                let (codec, own) = (quote!(codec::fields::<#marker>()), quote!(Self::#name));
                let any = pattern(&own, record, |_| false);
                let fields = self.record_impl(
                    &marker,
                    &quote!(#union),
                    &quote!(#union::#name),
                    record,
                    cycle,
                    !is_alone,
                );
                Parts {
                    declaration: braced(
                        &quote!(#attributes #name),
                        self.field_declarations(record, cycle, &quote!()),
                    ),
                    write: quote!(#any => out.payload(#index, self, #codec)),
                    read: quote!(input.payload(#codec)),
                    debug: debug_arm(&own, &label, record),
                    marker: quote!(struct #marker; #fields),
                }
            }
        }
    }
}

fn carrying(
    attributes: &TokenStream,
    name: &Ident,
    index: &Literal,
    rust: &TokenStream,
    codec: &TokenStream,
    ty: Option<&Type>,
) -> Parts {
    let (label, shown) = (
        name.to_string(),
        ty.and_then(|ty| redacted(ty, &quote!(payload))).unwrap_or(quote!(payload)),
    );
    let is_secret = ty.is_some_and(|ty| ty.levels().any(|level| level.constraints.secret));
    let bound = if is_secret { quote!(_) } else { quote!(payload) };
    Parts {
        declaration: quote!(#attributes #name(#rust)),
        write: quote!(Self::#name(payload) => out.payload(#index, payload, #codec)),
        read: quote!(input.payload(#codec).map(Self::#name)),
        debug: quote!(Self::#name(#bound) => f.debug_tuple(#label).field(#shown).finish()),
        marker: quote!(),
    }
}

fn unrecognized(choice: &Choice, is_enum: bool) -> Parts {
    let (rust, codec) = match choice.tagging {
        Tagging::Number => (quote!(i32), quote!(codec::I32)),
        _ if is_enum => (quote!(::std::string::String), quote!(codec::Text)),
        _ => (quote!(::seamwire::Json), quote!(codec::AnyJson)),
    };
    let docs = super::doc("A variant that this version of the schema does not have, as it came.");
    carrying(
        &docs,
        &format_ident!("{UNRECOGNIZED}"),
        &Literal::usize_unsuffixed(choice.variants.len()),
        &rust,
        &codec,
        None,
    )
}

fn variants(choice: &Choice, is_enum: bool) -> TokenStream {
    let known = choice.variants.iter().map(|variant| {
        let (name, position) =
            (&variant.decl.wire_name, Literal::usize_unsuffixed(variant.position));
        let number = Literal::i32_unsuffixed(variant.number.unwrap_or(0));
        quote!(codec::Variant(#name, #position, #number))
    });
    let tagging = match &choice.tagging {
        Tagging::Name => quote!(Name),
        Tagging::Number => quote!(Number),
        Tagging::Field(tag) => quote!(Field(#tag)),
        Tagging::Untagged => quote!(Untagged),
    };
    let after_last = Literal::usize_unsuffixed(choice.positions);
    let open = if choice.open { quote!(Some(#after_last)) } else { quote!(None) };
    quote!(codec::Variants { known: &[#(#known),*], is_enum: #is_enum, tagging: codec::Tagging::#tagging, open: ::core::option::Option::#open })
}
