//! Enums and unions.

use std::collections::HashMap;

use super::{Checker, Deferred};
use crate::bounds;
use crate::diagnostic::Diagnostic;
use crate::model::{Choice, Payload, Shape, Tagging, TypeId, Variant};
use crate::syntax::ast::{self, Keyword, ValueKind};

impl<'a> Checker<'a> {
    /// The variants, and whether they are all there.
    pub(super) fn choice(
        &mut self,
        id: TypeId,
        declaration: &ast::Declaration,
        written: &'a ast::Members<ast::Variant>,
    ) -> (Choice, bool) {
        let name = &declaration.head.name;
        if written.items.len() > bounds::MEMBERS {
            let message = format!("`{}` has more than {} variants", name.text, bounds::MEMBERS);
            self.error(Diagnostic::new(name.span, message).help("use a string, or split it"));
            return (Choice::default(), false);
        }
        let tagging = self.tagging(id, declaration, &written.items);
        let mut choice = Choice {
            open: declaration.open,
            tagging,
            variants: Vec::new(),
            positions: written.items.len(),
        };
        let mut whole = written.complete;
        let (mut names, mut numbers) = (HashMap::new(), HashMap::new());
        for (position, variant) in
            written.items.iter().enumerate().filter(|(_, each)| !is_reserved(each))
        {
            let Some(variant) =
                self.variant(variant, position, declaration.keyword, &choice.tagging)
            else {
                whole = false;
                continue;
            };
            let span = variant.decl.span;
            let again = match (names.insert(variant.decl.name.clone(), span), variant.number) {
                (Some(first), _) => Some((format!("the variant `{}`", variant.decl.name), first)),
                (_, Some(number)) => numbers
                    .insert(number, span)
                    .map(|first| (format!("the number {number}"), first)),
                _ => None,
            };
            match again {
                Some((what, first)) => self.error(
                    Diagnostic::new(span, format!("{what} is there twice"))
                        .also(first, "first used here")
                        .help("change or remove one of them"),
                ),
                None => choice.variants.push(variant),
            }
        }
        if choice.variants.is_empty() && whole {
            let error = Diagnostic::new(
                name.span,
                format!("`{}` has no variants, so it has no value", name.text),
            );
            self.error(error.help("add a variant"));
            whole = false;
        }
        (choice, whole)
    }

    fn tagging(
        &mut self,
        id: TypeId,
        declaration: &ast::Declaration,
        variants: &[ast::Variant],
    ) -> Tagging {
        if declaration.keyword == Keyword::Enum {
            return if variants.iter().any(|variant| variant.number.is_some()) {
                Tagging::Number
            } else {
                Tagging::Name
            };
        }
        match (declaration.head.attribute("tag"), declaration.head.attribute("untagged")) {
            (Some(tag), Some(untagged)) => {
                let error =
                    Diagnostic::new(untagged.span, "a union cannot be both tagged and untagged");
                self.error(error.also(tag.span, "tagged here").help("remove one of them"));
                Tagging::Name
            }
            (Some(tag), None) => {
                self.deferred.push(Deferred::TaggedPayloads(id));
                self.name_argument(tag, false).map_or(Tagging::Name, Tagging::Field)
            }
            (None, Some(_)) => Tagging::Untagged,
            (None, None) => Tagging::Name,
        }
    }

    fn variant(
        &mut self,
        written: &'a ast::Variant,
        position: usize,
        keyword: Keyword,
        tagging: &Tagging,
    ) -> Option<Variant> {
        let decl = self.decl(&written.head, &["name", "deprecated"], "a variant");
        let payload = match &written.payload {
            Some(payload) if keyword == Keyword::Enum => {
                let error = Diagnostic::new(payload.span, "the variants of an enum carry nothing");
                return self.refuse(error.help("declare it as a `union`"));
            }
            Some(ast::Type { kind: ast::TypeKind::Inline(fields), .. }) => {
                let (record, whole) = self.record(fields);
                whole.then_some(Payload::Fields(record))?
            }
            Some(payload) => Payload::Type(self.ty(payload)?),
            None if *tagging == Tagging::Untagged => {
                let message =
                    format!("`{}` carries nothing, so an untagged union cannot show it", decl.name);
                let help = format!("give it a literal: `{0}(null)` or `{0}(\"{0}\")`", decl.name);
                return self.refuse(Diagnostic::new(decl.span, message).help(help));
            }
            None => Payload::None,
        };
        let number = match &written.number {
            Some(number) if keyword == Keyword::Union => {
                let error = Diagnostic::new(number.span, "the variants of a union have no numbers");
                return self.refuse(error.help("remove it, or declare an `enum`"));
            }
            Some(number) => Some(self.small_number(
                number,
                "write a whole number within ±2147483647; `@name(\"…\")` gives other text",
            )?),
            None if *tagging == Tagging::Number => {
                let error = Diagnostic::new(
                    decl.span,
                    format!("`{}` has no number, and others here do", decl.name),
                );
                return self.refuse(error.help(format!("write `{} = …`", decl.name)));
            }
            None => None,
        };
        Some(Variant { decl, payload, number, position })
    }

    pub(super) fn small_number(&mut self, value: &ast::Value, help: &str) -> Option<i32> {
        match value.kind {
            ValueKind::Int(whole) if i32::try_from(whole).is_ok() => Some(whole as i32),
            _ => self.refuse(
                Diagnostic::new(value.span, "expected a number that fits `i32`").help(help),
            ),
        }
    }

    pub(super) fn check_tagged_payloads(&mut self, union: TypeId) {
        let Shape::Union(Choice { tagging: Tagging::Field(tag), variants, .. }) =
            &self.schema[union].shape
        else {
            return;
        };
        for variant in variants {
            let record = match &variant.payload {
                Payload::None => continue,
                Payload::Type(ty) => self.schema.record(ty),
                Payload::Fields(record) => Some(record),
            };
            let name = &variant.decl.name;
            let error = match record
                .map(|record| record.fields.iter().find(|field| field.decl.wire_name == *tag))
            {
                Some(None) => continue,
                Some(Some(field)) => {
                    Diagnostic::new(field.decl.span, format!("`{tag}` is both a field and the tag"))
                        .also(self.schema[union].decl.span, "this union uses it as its tag")
                        .help("remove the field: the tag already names the variant")
                }
                None => Diagnostic::new(
                    variant.decl.span,
                    format!("`{name}` has no fields for `{tag}` to stand beside"),
                )
                .help(format!("carry a struct, or write `{name} {{ value: … }}`")),
            };
            self.report.push(error);
        }
    }
}

fn is_reserved(variant: &ast::Variant) -> bool {
    variant.head.name.text == "reserved"
        && variant.head.attributes.is_empty()
        && variant.payload.is_none()
        && variant.number.is_none()
}
