//! Defaults and examples, against their types.

use std::collections::HashMap;

use super::Checker;
use crate::bounds;
use crate::diagnostic::{Diagnostic, one_of};
use crate::model::{
    Choice, Float, Payload, Presence, Record, Schema, Shape, Type, TypeKind, Value, ValueId,
};
use crate::source::Span;
use crate::syntax::ast::{self, Name, ValueKind};

type Evaluated = Result<Value, Option<Box<Diagnostic>>>;

/// The number, if `float` can hold it.
pub(super) fn real(float: Float, kind: &ValueKind) -> Option<Value> {
    let real = match *kind {
        ValueKind::Int(whole) => whole as f64,
        ValueKind::Float(real) => real,
        _ => return None,
    };
    (float == Float::F64 || (real as f32).is_finite()).then_some(Value::Float(real))
}

impl<'a> Checker<'a> {
    pub(super) fn value_later(&mut self, ty: &Type, written: &'a ast::Value) -> ValueId {
        let id = ValueId(self.schema.values.len());
        self.schema.values.push(Value::Null);
        self.pending_values.push((id, ty.clone(), written));
        if is_compound(written) {
            self.compound_values.insert(id);
        }
        id
    }

    pub(super) fn evaluate_values(&mut self) {
        for (id, ty, written) in std::mem::take(&mut self.pending_values) {
            match self.value(&ty, written, 0) {
                Ok(value) => self.schema.values[id.0] = value,
                Err(Some(error)) => self.error(*error),
                Err(None) => {}
            }
        }
    }

    pub(super) fn distinct_keys(&mut self, entries: &[(Name, ast::Value)]) {
        if let Err(Some(error)) = distinct(entries) {
            self.error(*error);
        }
    }

    fn value(&self, ty: &Type, written: &ast::Value, aliases: usize) -> Evaluated {
        let value = self.unconstrained(ty, written, aliases)?;
        match ty.constraints.broken_by(&value, &self.schema.resolve(ty).kind) {
            None => Ok(value),
            Some(attribute) => fail(
                Diagnostic::new(
                    written.span,
                    format!("this value breaks the `@{attribute}` of its type"),
                )
                .help("change the value, or widen the constraint"),
            ),
        }
    }

    fn unconstrained(&self, ty: &Type, written: &ast::Value, aliases: usize) -> Evaluated {
        let mismatch = || fail(mismatch(&self.schema, ty, written.span));
        let each = |item: &Type, items: &[ast::Value]| {
            items
                .iter()
                .map(|written| self.value(item, written, 0))
                .collect::<Result<_, _>>()
                .map(Value::List)
        };
        match (&ty.kind, &written.kind) {
            (TypeKind::Named(id), _)
                if self.damaged.contains(id) || aliases > bounds::TYPE_DEPTH =>
            {
                Err(None)
            }
            (TypeKind::Named(id), _) => match (&self.schema[*id].shape, &written.kind) {
                (Shape::Alias(target), _) => self.value(target, written, aliases + 1),
                (Shape::Struct(record), ValueKind::Object(entries)) => {
                    self.fields(record, entries, written.span)
                }
                (Shape::Enum(choice) | Shape::Union(choice), ValueKind::Word(word)) => self
                    .variant_value(choice, &Name { text: word.clone(), span: written.span }, None),
                (Shape::Union(choice), ValueKind::Object(entries)) if entries.len() == 1 => {
                    self.variant_value(choice, &entries[0].0, Some(&entries[0].1))
                }
                _ => mismatch(),
            },
            (TypeKind::Nullable(_), ValueKind::Word(word)) if word == "null" => Ok(Value::Null),
            (TypeKind::Nullable(inner), _) => self.value(inner, written, aliases + 1),
            (TypeKind::Int(int), &ValueKind::Int(whole))
                if (int.range().0..=int.range().1).contains(&whole) =>
            {
                Ok(Value::Int(whole))
            }
            (TypeKind::Float(float), kind) => real(*float, kind).map_or_else(mismatch, Ok),
            (TypeKind::List(item), ValueKind::List(items)) => each(item, items),
            (TypeKind::Array(item, len), ValueKind::List(items)) if items.len() == *len => {
                each(item, items)
            }
            (TypeKind::Map(item), ValueKind::Object(entries)) => {
                map(entries, |written| self.value(item, written, 0))
            }
            (TypeKind::Empty, ValueKind::Object(entries)) => {
                self.fields(&Record::default(), entries, written.span)
            }
            (TypeKind::Json, _) => json(written),
            (kind, _) => match (kind, json(written)) {
                (TypeKind::Bool, Ok(value @ Value::Bool(_)))
                | (TypeKind::String, Ok(value @ Value::Text(_))) => Ok(value),
                (TypeKind::Bytes, Ok(value)) if value.as_bytes().is_some() => Ok(value),
                (TypeKind::Literal(literal), Ok(value)) if value == *literal => Ok(value),
                _ => mismatch(),
            },
        }
    }

    fn fields(&self, record: &Record, entries: &[(Name, ast::Value)], span: Span) -> Evaluated {
        distinct(entries)?;
        if let Some((name, _)) = entries.iter().find(|(name, _)| record.field(&name.text).is_none())
        {
            let names = record.fields.iter().map(|field| field.decl.name.as_str());
            let error = Diagnostic::new(name.span, format!("there is no field `{}`", name.text));
            return fail(error.suggest(&name.text, names, "remove it"));
        }
        let mut given = Vec::new();
        for field in &record.fields {
            let name = &field.decl.name;
            match (entries.iter().find(|(key, _)| key.text == *name), field.presence) {
                (Some((_, written)), _) => {
                    given.push((name.clone(), self.value(&field.ty, written, 0)?))
                }
                (None, Presence::Optional) => {}
                // A default that holds a struct is not taken over, so defaults can never form a loop.
                (None, Presence::Default(default)) if !self.compound_values.contains(&default) => {}
                (None, _) => {
                    let error =
                        Diagnostic::new(span, format!("this value lacks the field `{name}`"));
                    return fail(
                        error
                            .also(field.decl.span, "declared here")
                            .help(format!("add `{name}: …`; only `?` fields, and defaults without braces, can be left out")),
                    );
                }
            }
        }
        let value = Value::Map(given);
        match record.rules.iter().find(|rule| !rule.holds(|name| value.get(name).is_some())) {
            None => Ok(value),
            Some(rule) => fail(
                Diagnostic::new(span, "this value breaks a rule of its struct")
                    .help(format!("give {}", rule.spell(&str::to_owned))),
            ),
        }
    }

    fn variant_value(
        &self,
        choice: &Choice,
        name: &Name,
        payload: Option<&ast::Value>,
    ) -> Evaluated {
        let text = name.text.as_str();
        let Some(variant) = choice.variant(text) else {
            let names = || choice.variants.iter().map(|variant| variant.decl.name.as_str());
            let error = Diagnostic::new(name.span, format!("there is no variant `{text}`"));
            return fail(error.suggest(text, names(), format!("write {}", one_of(names()))));
        };
        let payload = match (&variant.payload, payload) {
            (Payload::None, None) => return Ok(text.into()),
            (Payload::Type(ty), Some(written)) => self.value(ty, written, 0)?,
            (
                Payload::Fields(record),
                Some(ast::Value { kind: ValueKind::Object(entries), span }),
            ) => self.fields(record, entries, *span)?,
            (carried, _) => {
                let form = match carried {
                    Payload::None => text.to_owned(),
                    Payload::Type(_) => format!("{{ {text}: value }}"),
                    Payload::Fields(_) => format!("{{ {text}: {{ field: value }} }}"),
                };
                let error =
                    Diagnostic::new(name.span, format!("this is not what `{text}` carries"));
                return fail(error.help(format!("write `{form}`")));
            }
        };
        Ok(Value::map([(text, payload)]))
    }
}

fn fail<T>(error: Diagnostic) -> Result<T, Option<Box<Diagnostic>>> {
    Err(Some(Box::new(error)))
}

fn is_compound(written: &ast::Value) -> bool {
    match &written.kind {
        ValueKind::Object(_) => true,
        ValueKind::List(items) => items.iter().any(is_compound),
        _ => false,
    }
}

fn distinct(entries: &[(Name, ast::Value)]) -> Result<(), Option<Box<Diagnostic>>> {
    let mut seen = HashMap::new();
    for (key, _) in entries {
        if let Some(first) = seen.insert(&key.text, key.span) {
            let error = Diagnostic::new(key.span, format!("`{}` is given twice", key.text));
            return fail(error.also(first, "first given here").help("remove one of them"));
        }
    }
    Ok(())
}

fn map(entries: &[(Name, ast::Value)], value: impl Fn(&ast::Value) -> Evaluated) -> Evaluated {
    distinct(entries)?;
    let entries = entries.iter().map(|(key, written)| Ok((key.text.clone(), value(written)?)));
    entries.collect::<Result<_, _>>().map(Value::Map)
}

fn json(written: &ast::Value) -> Evaluated {
    match &written.kind {
        ValueKind::Int(whole) => Ok(Value::Int(*whole)),
        ValueKind::Float(real) => Ok(Value::Float(*real)),
        ValueKind::Text(text) => Ok(text.as_str().into()),
        ValueKind::List(items) => items.iter().map(json).collect::<Result<_, _>>().map(Value::List),
        ValueKind::Object(entries) => map(entries, json),
        ValueKind::Word(word) => match word.as_str() {
            "null" => Ok(Value::Null),
            "true" | "false" => Ok(Value::Bool(word == "true")),
            _ => fail(
                Diagnostic::new(written.span, format!("`{word}` is not JSON"))
                    .help(format!("write `\"{word}\"`")),
            ),
        },
    }
}

fn mismatch(schema: &Schema, ty: &Type, span: Span) -> Diagnostic {
    let form = match &ty.kind {
        TypeKind::Bool => "`true` or `false`".to_owned(),
        TypeKind::Int(int) => format!("a whole number from {} to {}", int.range().0, int.range().1),
        TypeKind::Float(_) => "a finite number".to_owned(),
        TypeKind::String => "text in double quotes".to_owned(),
        TypeKind::Bytes => "padded base64 in double quotes".to_owned(),
        TypeKind::Literal(value) => format!("`{value}`"),
        TypeKind::List(_) => "`[a, b, …]`".to_owned(),
        TypeKind::Array(_, len) => format!("{len} items in `[…]`"),
        TypeKind::Named(id) if matches!(schema[*id].shape, Shape::Enum(_)) => {
            "a variant's name, without quotes".to_owned()
        }
        TypeKind::Named(id) if matches!(schema[*id].shape, Shape::Union(_)) => {
            "`variant` or `{ variant: value }`".to_owned()
        }
        _ => "`{ name: value, … }`".to_owned(),
    };
    let spelled = schema.spell(ty, &|id| schema.type_name(id));
    Diagnostic::new(span, format!("this is not a value of type `{spelled}`"))
        .help(format!("write {form}"))
}
