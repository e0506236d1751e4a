//! JSON Schemas that each stand alone and describe an object, as MCP's tools need.

#![allow(missing_docs)]

use seamwire_schema::Schema;
use seamwire_schema::model::{Record, Type, Value};

use super::{DEFINITIONS, Definitions, Keywords, is, texts};

#[derive(Debug)]
pub struct Member {
    name: &'static str,
    ty: Type,
    is_required: bool,
}

impl Member {
    pub fn required(name: &'static str, ty: Type) -> Self {
        Self { name, ty, is_required: true }
    }

    pub fn optional(name: &'static str, ty: Type) -> Self {
        Self { name, ty, is_required: false }
    }
}

/// Its own rules are left out, because models' APIs refuse `allOf` at the top.
pub fn record(schema: &Schema, record: &Record) -> Value {
    let mut definitions = Definitions::new(schema, DEFINITIONS);
    let mut keywords = definitions.record(record, None);
    keywords.retain(|(name, _)| *name != "allOf");
    document(keywords, definitions)
}

pub fn object(schema: &Schema, members: &[Member]) -> Value {
    let mut definitions = Definitions::new(schema, DEFINITIONS);
    let properties =
        Value::map(members.iter().map(|member| (member.name, definitions.of(&member.ty))));
    let required =
        texts(members.iter().filter(|member| member.is_required).map(|member| member.name));
    document(vec![is("object"), ("properties", properties), ("required", required)], definitions)
}

fn document(mut keywords: Keywords, definitions: Definitions<'_>) -> Value {
    let used = definitions.used();
    keywords.extend((!used.is_empty()).then_some(("$defs", Value::Map(used))));
    Value::map(keywords)
}
