//! JSON Schema 2020-12: one document, with a definition for every type and for each part of each message.

mod choices;
mod records;
pub mod standalone;
mod types;

use seamwire_schema::Schema;
use seamwire_schema::model::{Decl, ExportKind, Side, Type, TypeId, TypeKind, Value};

pub(crate) use self::types::Definitions;
use crate::{Files, NOTICE};

const DIALECT: &str = "https://json-schema.org/draft/2020-12/schema";
const DEFINITIONS: &str = "#/$defs/";

/// A schema's keywords, in the order that they are written.
pub(crate) type Keywords = Vec<(&'static str, Value)>;

pub(crate) fn generate(schema: &Schema) -> Files {
    let mut definitions = Definitions::new(schema, DEFINITIONS);
    let parts = parts(schema).into_iter();
    let parts: Vec<_> = parts.map(|(name, ty)| (name, definitions.of(&ty))).collect();
    let protocol = &schema[schema.own_layer()].decl;
    let mut document = vec![
        ("$schema", DIALECT.into()),
        ("$comment", NOTICE.into()),
        ("title", protocol.wire_name.as_str().into()),
    ];
    document.extend(documentation(protocol));
    document.extend(any_message(schema, &mut definitions));
    document.push(("$defs", Value::Map([parts, definitions.all()].concat())));
    let mut files = Files::default();
    files.add(format!("{}.schema.json", protocol.name), format!("{:#}\n", Value::map(document)));
    files
}

pub(crate) fn named(id: TypeId) -> Type {
    TypeKind::Named(id).into()
}

pub(crate) fn documentation(decl: &Decl) -> Keywords {
    let deprecation = decl.deprecated.as_ref().map(|advice| format!("Deprecated: {advice}"));
    let paragraphs = [Some(crate::docs::block(&decl.docs)), deprecation].into_iter().flatten();
    let paragraphs: Vec<_> = paragraphs.filter(|text| !text.is_empty()).collect();
    let description = (!paragraphs.is_empty()).then(|| Value::Text(paragraphs.join("\n\n")));
    let deprecated = decl.deprecated.is_some().then_some(("deprecated", Value::Bool(true)));
    description.map(|text| ("description", text)).into_iter().chain(deprecated).collect()
}

/// Each is named like `counter.add:params`. No type's name has a colon.
fn parts(schema: &Schema) -> Vec<(String, Type)> {
    let mut parts = Vec::new();
    let mut add = |decl: &Decl, part, ty| parts.push((format!("{}:{part}", decl.wire_name), ty));
    for method in &schema.methods {
        add(&method.decl, "params", method.params.clone());
        method.yields.iter().for_each(|item| add(&method.decl, "item", item.clone()));
        add(&method.decl, "result", method.result.clone());
    }
    schema.notifications.iter().for_each(|each| add(&each.decl, "params", named(each.params)));
    schema.events.iter().for_each(|event| add(&event.decl, "event", named(event.payload)));
    schema.errors.iter().for_each(|error| add(&error.decl, "error", named(error.fields)));
    for export in &schema.exports {
        let whole = match export.kind {
            ExportKind::Collection => TypeKind::List(Box::new(export.ty.clone())).into(),
            ExportKind::Value | ExportKind::Derived => export.ty.clone(),
        };
        add(&export.decl, "export", whole);
    }
    parts
}

/// The document's own keywords. They fit a message that names its method, which a reply does not.
fn any_message(schema: &Schema, definitions: &mut Definitions<'_>) -> Keywords {
    let unions = [Side::Client, Side::Server].map(|sender| schema.wire.messages(sender));
    if let [Some(client), Some(server)] = unions {
        let either = [client, server].map(|id| definitions.of(&named(id)));
        return vec![("anyOf", Value::List(either.into()))];
    }
    let events_are_messages = schema.wire.kind() == seamwire_schema::model::WireKind::JsonRpc;
    let events = schema.events.iter().filter(|_| events_are_messages);
    let messages = (schema.methods.iter().map(|method| (&method.decl, method.params.clone())))
        .chain(schema.notifications.iter().map(|each| (&each.decl, named(each.params))))
        .chain(events.map(|event| (&event.decl, named(event.payload))));
    let having = |name, value| Value::map([("properties", Value::map([(name, value)]))]);
    let (mut names, mut cases) = (Vec::new(), Vec::new());
    for (decl, params) in messages {
        let name = Value::from(decl.wire_name.as_str());
        // JSON-RPC may also give them as an array.
        let by_name =
            Value::map([("if", Value::map([is("object")])), ("then", definitions.of(&params))]);
        let is_named = having("method", Value::map([("const", name.clone())]));
        cases.push(Value::map([("if", is_named), ("then", having("params", by_name))]));
        names.push(name);
    }
    let mut keywords = vec![
        is("object"),
        ("required", texts(["method"])),
        ("properties", Value::map([("method", Value::map([("enum", Value::List(names))]))])),
    ];
    keywords.extend((!cases.is_empty()).then_some(("allOf", Value::List(cases))));
    keywords
}

fn is(json_type: &str) -> (&'static str, Value) {
    ("type", json_type.into())
}

fn texts<'a>(texts: impl IntoIterator<Item = &'a str>) -> Value {
    Value::List(texts.into_iter().map(Value::from).collect())
}
