//! `type Name = …`: a newtype, with a checked constructor if it has constraints.

use proc_macro2::TokenStream;
use quote::quote;
use seamwire_schema::model::{Type, TypeId, TypeKind};

use super::exprs::{is_constrained, redacted};
use super::{Module, item};

impl Module<'_> {
    pub(super) fn alias(self, id: TypeId, target: &Type) -> Vec<TokenStream> {
        let def = &self.schema[id];
        let (name, attributes) = (item(&def.decl.name), self.type_attributes(id));
        let (inner, codec) = (self.rust_type(target, def.cycle), self.codec(target, def.cycle));
        let hidden = redacted(target, &quote!(&self.0));
        let is_scalar =
            matches!(target.kind, TypeKind::Bool | TypeKind::Int(_) | TypeKind::Float(_));
        let is_plain = is_scalar || matches!(target.kind, TypeKind::String);

        let mut derives = self.derives(id, hidden.is_some());
        derives.extend(is_scalar.then(|| quote!(Copy)));
        derives.extend(
            is_plain
                .then(|| if def.has_float { quote!(PartialOrd) } else { quote!(PartialOrd, Ord) }),
        );
        let visibility = (!is_constrained(target)).then(|| quote!(pub));
        let mut items = vec![quote! {
            #attributes
            #[derive(#(#derives),*)]
            pub struct #name(#visibility #inner);
        }];
        items.extend(if is_constrained(target) {
            checked(&name, &inner, target)
        } else {
            unchecked(&name, &inner, target)
        });
        items.push(quote! {
            impl ::core::ops::Deref for #name {
                type Target = #inner;

                fn deref(&self) -> &Self::Target {
                    &self.0
                }
            }
        });
        let label = name.to_string();
        items.push(match hidden {
            Some(shown) => quote! {
                impl ::core::fmt::Debug for #name {
                    fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                        f.debug_tuple(#label).field(#shown).finish()
                    }
                }
            },
            None if is_plain => quote! {
                impl ::core::fmt::Display for #name {
                    fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                        ::core::fmt::Display::fmt(&self.0, f)
                    }
                }
            },
            None => quote!(),
        });
        items.push(quote! {
            impl codec::Alias for #name {
                type Inner = #inner;

                fn target() -> impl codec::Codec<Value = Self::Inner> {
                    #codec
                }

                fn wrap(inner: Self::Inner) -> Self {
                    Self(inner)
                }

                fn peel(&self) -> &Self::Inner {
                    &self.0
                }
            }

            __seam::data!(#name, wrapped);
        });
        items
    }

    /// What every type derives. `Debug` is written out where there is something to hide.
    pub(super) fn derives(self, id: TypeId, hides: bool) -> Vec<TokenStream> {
        let debug = (!hides).then(|| quote!(Debug));
        let total = (!self.schema[id].has_float).then(|| quote!(Eq, Hash));
        [Some(quote!(Clone)), debug, Some(quote!(PartialEq)), total].into_iter().flatten().collect()
    }
}

fn into_inner(inner: &TokenStream, target: &Type) -> Option<TokenStream> {
    (!target.is_constant()).then(|| {
        quote! {
            /// Gives up the wrapped value.
            pub fn into_inner(self) -> #inner {
                self.0
            }
        }
    })
}

fn checked(name: &proc_macro2::Ident, inner: &TokenStream, target: &Type) -> Vec<TokenStream> {
    let (result, into_inner) =
        (quote!(::core::result::Result<Self, ::seamwire::Invalid>), into_inner(inner, target));
    let from_str = matches!(target.kind, TypeKind::String).then(|| {
        quote! {
            impl ::core::str::FromStr for #name {
                type Err = ::seamwire::Invalid;

                fn from_str(text: &str) -> #result {
                    Self::new(text.to_owned())
                }
            }
        }
    });
    let constructor = quote! {
        impl #name {
            /// Checks the value against the schema's constraints.
            pub fn new(value: #inner) -> #result {
                <Self as codec::Alias>::target().validate(&value).map(|()| Self(value))
            }

            #into_inner
        }
    };
    let try_from = quote! {
        impl ::core::convert::TryFrom<#inner> for #name {
            type Error = ::seamwire::Invalid;

            fn try_from(value: #inner) -> #result {
                Self::new(value)
            }
        }
    };
    vec![constructor, try_from, from_str.unwrap_or_default()]
}

fn unchecked(name: &proc_macro2::Ident, inner: &TokenStream, target: &Type) -> Vec<TokenStream> {
    let from = quote! {
        impl ::core::convert::From<#inner> for #name {
            fn from(value: #inner) -> Self {
                Self(value)
            }
        }
    };
    vec![
        into_inner(inner, target).map(|method| quote!(impl #name { #method })).unwrap_or_default(),
        from,
    ]
}
