//! A call, as a user writes it.

use seamwire_schema::Schema;
use seamwire_schema::model::{Field, Payload, Record, Shape, Type, TypeKind, Value};

use super::source::{Place, Source, indent, quote};
use super::types::holder;
use super::{Module, names};
use crate::example::{Answer, Argument, Example};

/// The longest literal that stays on one line.
const WIDTH: usize = 60;

pub(crate) fn calls(schema: &Schema, examples: &[Example<'_>]) -> Vec<String> {
    let module = Module::new(schema, None);
    let source = Source::new(&module, Place::Outside);
    examples.iter().map(|example| call(&source, example)).collect()
}

fn call(source: &Source<'_>, example: &Example<'_>) -> String {
    let name = &example.decl.name;
    let argument = match &example.argument {
        Argument::Struct(_, record, _)
            if record.fields.is_empty() && example.answer == Answer::None =>
        {
            None
        }
        Argument::Struct(id, record, given) => {
            Some(structure(source, &source.name(*id), record, given))
        }
        Argument::Fields(union, record, given) => {
            Some(structure(source, &names::variant(&source.name(*union), name), record, given))
        }
        Argument::Value(ty, given) if source.constant(ty).is_none() => {
            Some(expression(source, ty, given))
        }
        Argument::Value(..) | Argument::None => None,
    };
    let call = format!(
        "client.{}(ctx{})",
        names::method("", name),
        argument.map(|it| format!(", {it}")).unwrap_or_default()
    );
    let body = "{\n\tif err != nil {\n\t\treturn err\n\t}\n\tfmt.Println(item)\n}\n";
    match example.answer {
        Answer::None | Answer::Blank => format!("err := {call}\n"),
        Answer::Result => format!("result, err := {call}\n"),
        Answer::Reply => format!("reply, err := {call}\n"),
        Answer::Items => format!(
            "running := {call}\nfor item, err := range running.Items() {body}result, err := running.Wait()\n"
        ),
        Answer::Replies => {
            format!("for reply, err := range {call} {}", body.replace("item", "reply"))
        }
    }
}

fn literal(ty: &str, parts: impl IntoIterator<Item = String>) -> String {
    let parts = Vec::from_iter(parts);
    match parts.join(", ") {
        line if line.len() <= WIDTH && !line.contains('\n') => format!("{ty}{{{line}}}"),
        _ => format!("{ty}{{\n{}}}", indent(&parts.join(",\n")).trim_end().to_owned() + ",\n"),
    }
}

fn structure(source: &Source<'_>, ty: &str, record: &Record, given: &Value) -> String {
    let member = |field: &Field| {
        let (value, (held_as, _)) = (given.get(&field.decl.name)?, holder(source, field)?);
        let value = match &source.schema.resolve(&field.ty).kind {
            _ if source.constant(&field.ty).is_some() => "true".to_owned(),
            _ if held_as == source.go_type(&field.ty) => expression(source, &field.ty, value),
            TypeKind::Nullable(inner) if *value == Value::Null => {
                format!("seamwire.Null[{}]()", source.go_type(inner))
            }
            TypeKind::Nullable(inner) => format!(
                "seamwire.Set[{}]({})",
                source.go_type(inner),
                expression(source, inner, value)
            ),
            _ => present(source, &field.ty, value),
        };
        Some(format!("{}: {value}", names::field(&field.decl.name, false)))
    };
    literal(ty, record.fields.iter().filter_map(member))
}

/// A value where nil could be.
fn present(source: &Source<'_>, ty: &Type, value: &Value) -> String {
    let (name, value) = (source.go_type(ty), expression(source, ty, value));
    match source.with_nil(ty) == name {
        true => value,
        false if value.starts_with(&format!("{name}{{")) => format!("&{value}"),
        false => format!("seamwire.Ptr[{name}]({value})"),
    }
}

fn expression(source: &Source<'_>, ty: &Type, value: &Value) -> String {
    let (schema, name) = (source.schema, source.go_type(ty));
    match (&schema.resolve(ty).kind, value) {
        _ if source.constant(ty).is_some() => "struct{}{}".to_owned(),
        (TypeKind::Nullable(_), Value::Null) => "nil".to_owned(),
        (TypeKind::Nullable(inner), _) => present(source, inner, value),
        (TypeKind::Json, _) => format!("{name}({})", quote(&value.to_string())),
        (TypeKind::Bytes, _) => {
            literal(&name, value.as_bytes().into_iter().flatten().map(|byte| byte.to_string()))
        }
        (TypeKind::List(item) | TypeKind::Array(item, _), Value::List(items)) => {
            literal(&name, items.iter().map(|each| expression(source, item, each)))
        }
        (TypeKind::Map(item), Value::Map(entries)) => literal(
            &name,
            entries
                .iter()
                .map(|(key, each)| format!("{}: {}", quote(key), expression(source, item, each))),
        ),
        (&TypeKind::Named(id), _) => {
            let (variant, given) = value.as_variant().unwrap_or_default();
            let path = names::variant(&source.name(id), variant);
            match &schema[id].shape {
                Shape::Struct(record) => structure(source, &name, record, value),
                Shape::Union(choice) => {
                    match (choice.variant(variant).map(|each| &each.payload), given) {
                        (Some(Payload::Fields(record)), Some(given)) => {
                            structure(source, &path, record, given)
                        }
                        (Some(Payload::Type(ty)), Some(given)) if source.constant(ty).is_none() => {
                            literal(&path, [format!("Value: {}", expression(source, ty, given))])
                        }
                        _ => literal(&path, []),
                    }
                }
                _ if name == source.name(id) => path,
                _ => format!("{name}({path})"),
            }
        }
        (_, Value::Text(text)) => quote(text),
        _ => value.to_string(),
    }
}
