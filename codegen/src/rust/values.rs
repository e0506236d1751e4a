//! A constant as a Rust expression.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use seamwire_schema::model::{
    Choice, Field, Payload, Presence, Record, Shape, Type, TypeId, TypeKind, Value,
};

use super::exprs::{Cycle, is_constrained, number};
use super::{Module, Place, item, value};

impl Module<'_> {
    /// In a user's file the expression may use `?` on an `Invalid`.
    pub(super) fn expression(self, ty: &Type, constant: &Value, cycle: Cycle) -> TokenStream {
        let root = if self.place == Place::Outside { quote!() } else { quote!(::) };
        let (vec, option) =
            (self.prelude(quote!(::std)), self.prelude(quote!(::core::option::Option)));
        match (&ty.kind, constant) {
            _ if ty.is_constant() => quote!(()),
            (TypeKind::Nullable(_), Value::Null) => quote!(#option None),
            (TypeKind::Nullable(inner), _) => {
                let inner = self.expression(inner, constant, cycle);
                quote!(#option Some(#inner))
            }
            (TypeKind::Named(id), _) => {
                let (boxed, named) =
                    (self.prelude(quote!(::std::boxed)), self.named_expression(*id, constant));
                if self.is_boxed(*id, cycle) { quote!(#boxed Box::new(#named)) } else { named }
            }
            (TypeKind::Json, _) => {
                let text = constant.to_string();
                quote!(#text.parse::<#root seamwire::Json>().unwrap_or_default())
            }
            (TypeKind::Bytes, _) => {
                let bytes = Literal::byte_string(&constant.as_bytes().unwrap_or_default());
                quote!(#bytes.to_vec())
            }
            (_, Value::Bool(flag)) => quote!(#flag),
            (kind, Value::Int(_) | Value::Float(_)) => number(constant, kind).into_token_stream(),
            (_, Value::Text(text)) => {
                let string = self.prelude(quote!(::std::string));
                if text.is_empty() {
                    quote!(#string String::new())
                } else {
                    quote!(#string String::from(#text))
                }
            }
            (TypeKind::List(item), Value::List(items)) => {
                let items = items.iter().map(|each| self.expression(item, each, None));
                quote!(#vec vec![#(#items),*])
            }
            (TypeKind::Array(item, _), Value::List(items)) => {
                let items = items.iter().map(|each| self.expression(item, each, cycle));
                quote!([#(#items),*])
            }
            (TypeKind::Map(item), Value::Map(entries)) => {
                let keys = entries.iter().map(|(key, _)| key);
                let items = entries.iter().map(|(_, each)| self.expression(item, each, None));
                quote!(#root std::collections::BTreeMap::from([#((#keys.to_owned(), #items)),*]))
            }
            _ => quote!(()),
        }
    }

    fn named_expression(self, id: TypeId, constant: &Value) -> TokenStream {
        let (def, path) = (&self.schema[id], self.type_path(id));
        match &def.shape {
            Shape::Alias(target) => {
                let inner = self.expression(target, constant, def.cycle);
                match (is_constrained(target), self.place) {
                    (false, _) => quote!(#path(#inner)),
                    (true, Place::Outside) => quote!(#path::new(#inner)?),
                    (true, _) => quote!(<#path as codec::Alias>::wrap(#inner)),
                }
            }
            Shape::Struct(record) => self.record_expression(&path, record, constant, def.cycle),
            Shape::Enum(choice) | Shape::Union(choice) => {
                self.variant_expression(&path, choice, constant, def.cycle).unwrap_or_default()
            }
        }
    }

    fn variant_expression(
        self,
        path: &TokenStream,
        choice: &Choice,
        constant: &Value,
        cycle: Cycle,
    ) -> Option<TokenStream> {
        let (name, payload) = constant.as_variant()?;
        let variant = item(name);
        let path = quote!(#path::#variant);
        Some(match &choice.variant(name)?.payload {
            Payload::Type(ty) if !ty.is_constant() => {
                let payload = self.expression(ty, payload?, cycle);
                quote!(#path(#payload))
            }
            Payload::Fields(record) => self.record_expression(&path, record, payload?, cycle),
            _ => path,
        })
    }

    fn record_expression(
        self,
        path: &TokenStream,
        record: &Record,
        constant: &Value,
        cycle: Cycle,
    ) -> TokenStream {
        let fields = super::records::stored(record).map(|field| {
            let (name, given) = (
                value(&field.decl.name),
                self.field_expression(field, constant.get(&field.decl.name), cycle),
            );
            quote!(#name: #given)
        });
        super::records::braced(path, fields.collect())
    }

    /// What a field holds when `given` is given for it, or when it is left out.
    pub(super) fn field_expression(
        self,
        field: &Field,
        given: Option<&Value>,
        cycle: Cycle,
    ) -> TokenStream {
        let option = self.prelude(quote!(::core::option::Option));
        match (field.presence, given) {
            (Presence::Optional, _) if field.ty.is_constant() => {
                given.is_some().into_token_stream()
            }
            (Presence::Optional, Some(given)) => {
                let given = self.expression(&field.ty, given, cycle);
                quote!(#option Some(#given))
            }
            (_, Some(given)) => self.expression(&field.ty, given, cycle),
            (Presence::Default(default), None) => {
                self.expression(&field.ty, &self.schema[default], cycle)
            }
            (_, None) => quote!(#option None),
        }
    }
}
