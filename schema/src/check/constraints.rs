//! The attributes that narrow a type.

use std::cmp::Ordering;

use super::attributes::find;
use super::types::scalar;
use super::{Checker, Deferred};
use crate::diagnostic::Diagnostic;
use crate::model::{Constraints, Float, Int, MAX_SAFE_INTEGER, Type, TypeKind, Value};
use crate::pattern;
use crate::source::Span;
use crate::syntax::ast::{self, Attribute, ValueKind};

/// What kind of thing is constrained, once aliases are followed.
#[derive(Clone, Copy, PartialEq)]
enum Base {
    Int(Int),
    Float(Float),
    String,
    Bytes,
    List,
    Map,
    Array,
    Other,
}

impl Base {
    fn of(kind: &TypeKind) -> Self {
        match kind {
            TypeKind::Int(int) => Self::Int(*int),
            TypeKind::Float(float) => Self::Float(*float),
            TypeKind::String => Self::String,
            TypeKind::Bytes => Self::Bytes,
            TypeKind::List(_) => Self::List,
            TypeKind::Map(_) => Self::Map,
            TypeKind::Array(..) => Self::Array,
            _ => Self::Other,
        }
    }

    fn of_written(ty: &ast::Type) -> Self {
        match &ty.kind {
            ast::TypeKind::Named(name, _) if name.text == "list" => Self::List,
            ast::TypeKind::Named(name, _) if name.text == "map" => Self::Map,
            ast::TypeKind::Named(name, _) => {
                scalar(&name.text).map_or(Self::Other, |kind| Self::of(&kind))
            }
            ast::TypeKind::Array(..) => Self::Array,
            _ => Self::Other,
        }
    }

    /// `Err` names the types that the attribute is for.
    fn accepts(self, attribute: &str) -> Result<(), &'static str> {
        let (accepted, types) = match attribute {
            "range" => {
                (matches!(self, Self::Int(_) | Self::Float(_)), "numbers; `@len` bounds a length")
            }
            "above" | "below" => {
                (matches!(self, Self::Float(_)), "`f32` and `f64`; `@range` bounds the rest")
            }
            "len" => (
                matches!(self, Self::String | Self::Bytes | Self::List | Self::Map),
                "strings, bytes, lists and maps; `@range` bounds a number",
            ),
            "max_bytes" => (
                matches!(self, Self::String | Self::Bytes),
                "strings and bytes; `@budget` bounds an export",
            ),
            "pattern" => (self == Self::String, "strings"),
            "unique" => (matches!(self, Self::List | Self::Array), "lists and arrays"),
            "number" => (matches!(self, Self::Int(int) if int.is_wide()), "`u64` and `i64`"),
            _ => (true, ""),
        };
        if accepted { Ok(()) } else { Err(types) }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn constrain(&mut self, ty: &mut Type, written: &'a ast::Type) {
        if written.attributes.is_empty() {
            return;
        }
        let target = match &mut ty.kind {
            TypeKind::Nullable(inner) => &mut **inner,
            _ => &mut *ty,
        };
        let base = match target.kind {
            TypeKind::Named(id) => self.written_base(id).map_or(Base::Other, Base::of_written),
            _ => Base::of(&target.kind),
        };
        // `@number` narrows what `@range` may say, so it is first.
        for name in ["number"]
            .into_iter()
            .chain(Attribute::OF_TYPES.into_iter().filter(|name| *name != "number"))
        {
            if let Some(attribute) = find(&written.attributes, name)
                && self.fits(attribute, target, base)
            {
                self.apply(attribute, target, base);
            }
        }
        if let Some(example) = find(&written.attributes, "example") {
            ty.example = Some(self.value_later(ty, &example.arguments[0]));
        }
    }

    fn fits(&mut self, attribute: &Attribute, target: &Type, base: Base) -> bool {
        let name = attribute.name.text.as_str();
        let is_alias = matches!(target.kind, TypeKind::Named(_));
        let help = match base.accepts(name) {
            Ok(()) if name == "number" && is_alias => {
                "put it on the type's own declaration".to_owned()
            }
            Ok(()) => return true,
            Err(_) if matches!(target.kind, TypeKind::Named(id) if self.written.get(&id).is_some_and(|each| each.body.is_none())) =>
            {
                return false;
            }
            Err(_)
                if target
                    .inner()
                    .is_some_and(|item| Base::of(&item.kind).accepts(name).is_ok()) =>
            {
                format!("to constrain each item, move `@{name}` inside the brackets")
            }
            Err(types) => format!("it is for {types}"),
        };
        let spelled = self.schema.spell(target, &|id| self.schema.type_name(id));
        self.error(
            Diagnostic::new(attribute.span, format!("`@{name}` does not apply to `{spelled}`"))
                .help(help),
        );
        false
    }

    fn apply(&mut self, attribute: &Attribute, target: &mut Type, base: Base) {
        let arguments = &attribute.arguments;
        let before = target.constraints.clone();
        let limits = &mut target.constraints;
        let mut bound = |at: usize| self.bound(attribute, &arguments[at], base, before.number);
        match attribute.name.text.as_str() {
            "range" => (limits.min, limits.max) = (bound(0), bound(1)),
            "above" => limits.above = bound(0),
            "below" => limits.below = bound(0),
            "len" => {
                let mut count = |at: usize| {
                    let given = Some(&arguments[at]).filter(|argument| !is_open(argument));
                    self.count_argument(attribute, given?, u32::MAX)
                };
                (limits.min_len, limits.max_len) = (count(0).unwrap_or(0), count(1));
            }
            "max_bytes" => {
                limits.max_bytes = self.count_argument(attribute, &arguments[0], u32::MAX)
            }
            "pattern" => limits.pattern = self.pattern(attribute),
            "unique" => limits.unique = true,
            "number" => limits.number = true,
            "secret" => limits.secret = true,
            _ => {}
        }
        if allows_nothing(limits) {
            let error = Diagnostic::new(attribute.span, "no value fits these bounds");
            self.error(
                error.help(
                    "no lower bound may be above an upper one, and the lower is written first",
                ),
            );
            *limits = before;
        } else if attribute.name.text == "unique" {
            self.deferred.push(Deferred::Unique(target.clone(), attribute.span));
        }
    }

    fn bound(
        &mut self,
        attribute: &Attribute,
        argument: &ast::Value,
        base: Base,
        as_number: bool,
    ) -> Option<Value> {
        match (base, &argument.kind) {
            _ if is_open(argument) => None,
            (Base::Int(int), kind) => {
                let (mut low, mut high) = int.range();
                if as_number {
                    (low, high) = (low.max(-MAX_SAFE_INTEGER), high.min(MAX_SAFE_INTEGER));
                }
                match kind {
                    ValueKind::Int(whole) if (low..=high).contains(whole) => {
                        Some(Value::Int(*whole))
                    }
                    _ => self.bad_argument(
                        attribute,
                        argument,
                        &format!("a whole number from {low} to {high}"),
                    ),
                }
            }
            (Base::Float(float), kind) => super::values::real(float, kind).or_else(|| {
                self.bad_argument(
                    attribute,
                    argument,
                    &format!("a number that fits `{}`", float.name()),
                )
            }),
            _ => None,
        }
    }

    fn pattern(&mut self, attribute: &Attribute) -> Option<String> {
        let text = self.text_argument(attribute)?;
        match pattern::parse(&text) {
            Ok(_) => Some(text),
            Err((cause, fix)) => {
                let message = format!("this pattern cannot be used: {cause}");
                self.refuse(Diagnostic::new(attribute.arguments[0].span, message).help(fix))
            }
        }
    }

    pub(super) fn check_unique(&mut self, list: &Type, span: Span) {
        if self.schema.holds_float(list) {
            let error = Diagnostic::new(span, "`@unique` cannot compare items that hold a float");
            self.error(
                error.help("remove it, and check in the handler what should count as equal"),
            );
        }
    }
}

fn is_open(argument: &ast::Value) -> bool {
    matches!(&argument.kind, ValueKind::Word(word) if word == "_")
}

fn allows_nothing(limits: &Constraints) -> bool {
    let order = |low: &Option<Value>, high: &Option<Value>| low.as_ref()?.compare(high.as_ref()?);
    let open_pairs = [
        (&limits.above, &limits.below),
        (&limits.above, &limits.max),
        (&limits.min, &limits.below),
    ];
    order(&limits.min, &limits.max) == Some(Ordering::Greater)
        || open_pairs.iter().any(|(low, high)| order(low, high).is_some_and(Ordering::is_ge))
        || [limits.max_len, limits.max_bytes].iter().flatten().any(|&most| most < limits.min_len)
}
