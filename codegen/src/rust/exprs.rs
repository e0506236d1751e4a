//! A type expression as a Rust type, and as the codec that writes and reads it.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use seamwire_schema::model::{Constraints, Float, Type, TypeId, TypeKind, Value};

use super::{Module, Place};

/// The cycle of the type whose field this is. A type in the same cycle needs a `Box`.
pub(super) type Cycle = Option<usize>;

impl Module<'_> {
    pub(super) fn is_boxed(self, id: TypeId, cycle: Cycle) -> bool {
        cycle.is_some() && self.schema[id].cycle == cycle
    }

    /// A name from the prelude: in full in generated modules, and bare in a user's file.
    pub(super) fn prelude(self, module: TokenStream) -> TokenStream {
        if self.place == Place::Outside { quote!() } else { quote!(#module::) }
    }

    pub(super) fn rust_type(self, ty: &Type, cycle: Cycle) -> TokenStream {
        let (string, vec) = (self.prelude(quote!(::std::string)), self.prelude(quote!(::std::vec)));
        let root = if self.place == Place::Outside { quote!() } else { quote!(::) };
        match &ty.kind {
            TypeKind::Empty | TypeKind::Literal(_) => quote!(()),
            TypeKind::Array(..) if ty.is_constant() => quote!(()),
            TypeKind::Bool => quote!(bool),
            TypeKind::Int(int) => format_ident!("{}", int.name()).into_token_stream(),
            TypeKind::Float(float) => format_ident!("{}", float.name()).into_token_stream(),
            TypeKind::String => quote!(#string String),
            TypeKind::Bytes => quote!(#vec Vec<u8>),
            TypeKind::Json => quote!(#root seamwire::Json),
            TypeKind::List(item) => {
                let item = self.rust_type(item, None);
                quote!(#vec Vec<#item>)
            }
            TypeKind::Array(item, len) => {
                let (item, len) = (self.rust_type(item, cycle), Literal::usize_unsuffixed(*len));
                quote!([#item; #len])
            }
            TypeKind::Map(item) => {
                let item = self.rust_type(item, None);
                quote!(#root std::collections::BTreeMap<#string String, #item>)
            }
            TypeKind::Nullable(inner) => {
                let (option, inner) =
                    (self.prelude(quote!(::core::option)), self.rust_type(inner, cycle));
                quote!(#option Option<#inner>)
            }
            TypeKind::Named(id) => {
                let (boxed, path) = (self.prelude(quote!(::std::boxed)), self.type_path(*id));
                if self.is_boxed(*id, cycle) { quote!(#boxed Box<#path>) } else { path }
            }
        }
    }

    pub(super) fn codec(self, ty: &Type, cycle: Cycle) -> TokenStream {
        if ty.is_constant() {
            return literal(ty);
        }
        let holding = |name: TokenStream, inner: &Type, cycle: Cycle| {
            let inner = self.codec(inner, cycle);
            quote!(codec::#name(#inner))
        };
        let scalar = |name: &str| {
            let name = format_ident!(
                "{}{}",
                name.to_uppercase(),
                if ty.constraints.number { "Number" } else { "" }
            );
            quote!(codec::#name)
        };
        let base = match &ty.kind {
            TypeKind::Empty | TypeKind::Literal(_) => quote!(codec::fields::<codec::Empty>()),
            TypeKind::Bool => quote!(codec::Bool),
            TypeKind::Int(int) => scalar(int.name()),
            TypeKind::Float(float) => scalar(float.name()),
            TypeKind::String => quote!(codec::Text),
            TypeKind::Bytes => quote!(codec::Bytes),
            TypeKind::Json => quote!(codec::AnyJson),
            TypeKind::List(item) => holding(quote!(List), item, None),
            TypeKind::Map(item) => holding(quote!(Map), item, None),
            TypeKind::Nullable(inner) => holding(quote!(Nullable), inner, cycle),
            TypeKind::Array(item, len) => {
                let len = Literal::usize_unsuffixed(*len);
                holding(quote!(Array::<_, #len>), item, cycle)
            }
            TypeKind::Named(id) => {
                let path = self.type_path(*id);
                let named = quote!(codec::named::<#path>());
                if self.is_boxed(*id, cycle) { quote!(codec::Boxed(#named)) } else { named }
            }
        };
        let checks = checks(&ty.constraints, &self.schema.resolve(ty).kind);
        let secret = ty.constraints.secret.then(|| quote!(.secret()));
        quote!(#base #(.check(|value| #checks))* #secret)
    }
}

/// Whether some value of the Rust type would be refused.
pub(super) fn is_constrained(ty: &Type) -> bool {
    ty.levels().any(|level| {
        level.constraints.number || !checks(&level.constraints, &TypeKind::String).is_empty()
    })
}

fn literal(ty: &Type) -> TokenStream {
    match &ty.kind {
        TypeKind::Array(item, len) => {
            let (item, len) = (literal(item), Literal::usize_unsuffixed(*len));
            quote!(codec::Literal::Array(&#item, #len))
        }
        TypeKind::Literal(Value::Bool(flag)) => quote!(codec::Literal::Bool(#flag)),
        TypeKind::Literal(Value::Text(text)) => quote!(codec::Literal::Text(#text)),
        TypeKind::Literal(whole @ Value::Int(_)) => {
            let whole = number(whole, &ty.kind);
            quote!(codec::Literal::Int(#whole))
        }
        _ => quote!(codec::Literal::Null),
    }
}

pub(super) fn number(value: &Value, kind: &TypeKind) -> Literal {
    match (value, kind) {
        (Value::Float(real), TypeKind::Float(Float::F32)) => Literal::f32_unsuffixed(*real as f32),
        (Value::Float(real), _) => Literal::f64_unsuffixed(*real),
        (Value::Int(whole), _) => Literal::i128_unsuffixed(*whole),
        _ => Literal::u8_unsuffixed(0),
    }
}

fn range(least: Option<Literal>, most: Option<Literal>) -> Option<TokenStream> {
    match (least, most) {
        (None, None) => None,
        (least, None) => Some(quote!(#least..)),
        (least, most) => Some(quote!(#least..=#most)),
    }
}

/// One expression over `value` for each constraint. Deref takes `value` through any aliases.
fn checks(limits: &Constraints, base: &TypeKind) -> Vec<TokenStream> {
    let scalar = match base {
        TypeKind::Int(int) => format_ident!("{}", int.name()),
        TypeKind::Float(float) => format_ident!("{}", float.name()),
        _ => format_ident!("_"),
    };
    let bound = |bound: &Option<Value>| bound.as_ref().map(|value| number(value, base));
    let count = |count: Option<u32>| count.map(Literal::u32_unsuffixed);
    let len = range(count(Some(limits.min_len).filter(|&least| least > 0)), count(limits.max_len));
    let all = [
        range(bound(&limits.min), bound(&limits.max))
            .map(|range| quote!(rule::range::<#scalar>(value, #range))),
        bound(&limits.above).map(|bound| quote!(rule::above::<#scalar>(value, #bound))),
        bound(&limits.below).map(|bound| quote!(rule::below::<#scalar>(value, #bound))),
        count(limits.max_bytes).map(|most| quote!(rule::count(value.len(), ..=#most, "bytes"))),
        len.map(|range| match base {
            TypeKind::String => quote!(rule::chars(value, #range)),
            TypeKind::Bytes => quote!(rule::count(value.len(), #range, "bytes")),
            _ => quote!(rule::count(value.len(), #range, "items")),
        }),
        limits.pattern.as_ref().map(|pattern| {
            quote!({
                static __PATTERN: rule::Pattern = rule::Pattern::new(#pattern);
                __PATTERN.check(value)
            })
        }),
        limits.unique.then(|| quote!(rule::unique(value.iter()))),
    ];
    all.into_iter().flatten().collect()
}

/// What `Debug` shows for `reference`, if that is not the value itself.
pub(super) fn redacted(ty: &Type, reference: &TokenStream) -> Option<TokenStream> {
    if ty.levels().any(|level| level.constraints.secret) {
        Some(quote!(&__seam::Redacted))
    } else {
        ty.levels()
            .any(|level| matches!(level.kind, TypeKind::Bytes))
            .then(|| quote!(&__seam::Sizes(#reference)))
    }
}
