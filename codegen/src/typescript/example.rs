//! A call, as a user writes it.

use seamwire_schema::Schema;
use seamwire_schema::model::{Payload, Record, Shape, Type, TypeKind, Value};
use seamwire_schema::names::typescript;

use super::text::{list, quoted};
use crate::example::{Answer, Argument, Example};

pub(crate) fn call(schema: &Schema, example: &Example<'_>) -> String {
    let argument = match &example.argument {
        Argument::None => String::new(),
        Argument::Fields(_, record, _) if record.fields.is_empty() => String::new(),
        Argument::Struct(_, record, given) => {
            list("{", fields(schema, record, given, typescript::field), "}")
        }
        Argument::Fields(_, record, given) => {
            list("{", fields(schema, record, given, typescript::variant_field), "}")
        }
        Argument::Value(ty, given) => expression(schema, ty, given),
    };
    let call = format!("client.{}({argument})", typescript::method(&example.decl.name));
    match example.answer {
        Answer::None | Answer::Blank => format!("await {call};\n"),
        Answer::Result => format!("const result = await {call};\n"),
        Answer::Reply => format!("const reply = await {call};\n"),
        Answer::Items => {
            format!(
                "const running = {call};\nfor await (const item of running) console.log(item);\nconst result = await running;\n"
            )
        }
        Answer::Replies => format!("for await (const reply of {call}) console.log(reply);\n"),
    }
}

fn fields(
    schema: &Schema,
    record: &Record,
    given: &Value,
    name: fn(&str) -> String,
) -> Vec<String> {
    let member = |field: &seamwire_schema::model::Field| {
        Some(format!(
            "{}: {}",
            name(&field.decl.name),
            expression(schema, &field.ty, given.get(&field.decl.name)?)
        ))
    };
    record.fields.iter().filter_map(member).collect()
}

fn expression(schema: &Schema, ty: &Type, value: &Value) -> String {
    let ty = schema.resolve(ty);
    match (&ty.kind, value) {
        (TypeKind::Nullable(inner), _) if *value != Value::Null => expression(schema, inner, value),
        (TypeKind::Int(int), _) if int.is_wide() && !ty.constraints.number => format!("{value}n"),
        (TypeKind::Bytes, _) => format!("Buffer.from({value}, \"base64\")"),
        (TypeKind::List(item) | TypeKind::Array(item, _), Value::List(items)) => {
            list("[", items.iter().map(|each| expression(schema, item, each)), "]")
        }
        (TypeKind::Map(item), Value::Map(entries)) => {
            let entry = |(key, each): &(String, Value)| {
                list("[", [quoted(key), expression(schema, item, each)], "]")
            };
            format!("new Map({})", list("[", entries.iter().map(entry), "]"))
        }
        (TypeKind::Named(id), _) => match (&schema[*id].shape, value.as_variant()) {
            (Shape::Struct(record), _) => {
                list("{", fields(schema, record, value, typescript::field), "}")
            }
            (Shape::Union(choice), Some((name, given))) => {
                let rest = match (choice.variant(name).map(|variant| &variant.payload), given) {
                    (Some(Payload::Type(ty)), Some(given)) => {
                        vec![format!("value: {}", expression(schema, ty, given))]
                    }
                    (Some(Payload::Fields(record)), Some(given)) => {
                        fields(schema, record, given, typescript::variant_field)
                    }
                    _ => Vec::new(),
                };
                list("{", [format!("kind: {}", quoted(name))].into_iter().chain(rest), "}")
            }
            _ => value.to_string(),
        },
        _ => value.to_string(),
    }
}
