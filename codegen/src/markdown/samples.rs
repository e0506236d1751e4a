//! Sample exchanges: `>` is what the client sends, and `<` what the server does.

use seamwire_schema::model::{
    Conversation, Method, Shape, Side, Type, TypeId, TypeKind, Value, ValueId, WireKind,
};

use super::Page;
use crate::docs;

impl Page<'_> {
    fn sample(&self, ty: &Type, example: Option<ValueId>) -> Option<Value> {
        let value = self.schema.example_or_sample(ty, example)?;
        Some(self.schema.to_json(ty, &value))
    }

    /// A sample of a built-in struct, as the fields of its JSON.
    fn built_in(&self, name: &str) -> Option<Vec<(String, Value)>> {
        let schema = self.schema;
        let (id, _) = schema
            .type_defs()
            .find(|(_, def)| def.decl.name == name && schema[def.decl.layer].built_in)?;
        if let Value::Map(fields) = self.sample(&TypeKind::Named(id).into(), None)? {
            Some(fields)
        } else {
            None
        }
    }

    pub(super) fn exchange(&mut self, method: &Method) {
        let lines = self
            .sample(&method.params, method.example_params)
            .zip(self.sample(&method.result, method.example_result));
        let lines = lines.and_then(|(params, result)| match self.schema.wire.kind() {
            WireKind::Session => self.session_lines(method, params, result),
            _ => Some(jsonrpc_lines(method, params, result)),
        });
        self.transcript(lines, method.sender);
    }

    fn transcript(&mut self, lines: Option<Vec<Value>>, first: Side) {
        let Some(lines) = lines else {
            return self.add(
                "No sample could be made. An `example` in the schema would give one.".to_owned(),
            );
        };
        let marked = lines.iter().enumerate().map(|(at, line)| {
            format!("{} {line}\n", if (at == 0) == (first == Side::Client) { '>' } else { '<' })
        });
        self.add(docs::fenced("text", &marked.collect::<String>()));
    }

    fn session_lines(&self, method: &Method, params: Value, result: Value) -> Option<Vec<Value>> {
        let version = Value::Int(self.schema[self.schema.base_layer()].version.parse().ok()?);
        let name = method.decl.wire_name.as_str();
        let stamp = if name == "sys.hello" { Vec::new() } else { self.built_in("Stamp")? };
        let with = |fields: Vec<(&str, Value)>, more: &[(String, Value)]| {
            Value::map(
                fields
                    .into_iter()
                    .chain(more.iter().map(|(key, value)| (key.as_str(), value.clone()))),
            )
        };
        let success = |result| {
            with(
                vec![
                    ("v", version.clone()),
                    ("id", "1".into()),
                    ("ok", Value::Bool(true)),
                    ("result", result),
                ],
                &stamp,
            )
        };
        let notice = |name: &str, params, more| {
            with(vec![("v", version.clone()), ("method", name.into()), ("params", params)], more)
        };
        let mut lines = vec![Value::map([
            ("v", version.clone()),
            ("id", "1".into()),
            ("method", name.into()),
            ("params", params),
        ])];
        if !method.is_operation {
            lines.push(success(result));
            return Some(lines);
        }
        let receipt = Value::Map(self.built_in("Receipt")?);
        let id = ("operation_id", receipt.get("operation_id")?.clone());
        lines.push(success(receipt));
        if let Some(item) = &method.yields {
            lines.push(notice(
                "op.item",
                Value::map([id.clone(), ("item", self.sample(item, None)?)]),
                &[],
            ));
        }
        let outcome =
            with(vec![id.clone(), ("state", "completed".into()), ("result", result)], &stamp);
        lines.push(notice("op.completed", Value::map([id, ("outcome", outcome)]), &stamp));
        Some(lines)
    }

    /// The messages as JSON, along the conversation's longest way.
    pub(super) fn dialogue(&mut self, conversation: &Conversation, client: TypeId, server: TypeId) {
        let schema = self.schema;
        let message = |union: TypeId, name: &str| {
            let Shape::Union(choice) = &schema[union].shape else { return None };
            Some(
                schema
                    .to_json(&TypeKind::Named(union).into(), &schema.sample_variant(choice, name)?),
            )
        };
        let replies =
            conversation.replies.longest_way().into_iter().map(|name| message(server, name));
        self.transcript(
            [message(client, &conversation.decl.name)].into_iter().chain(replies).collect(),
            Side::Client,
        );
    }
}

fn jsonrpc_lines(method: &Method, params: Value, result: Value) -> Vec<Value> {
    let start = [("jsonrpc", "2.0".into()), ("id", "1".into())];
    let request = [("method", method.decl.wire_name.as_str().into()), ("params", params)];
    vec![
        Value::map(start.clone().into_iter().chain(request)),
        Value::map(start.into_iter().chain([("result", result)])),
    ]
}
