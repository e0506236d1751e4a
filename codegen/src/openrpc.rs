//! OpenRPC, for `wire jsonrpc`.
//!
//! It has no place for what a server sends unasked, so that goes under `x-from-server`, in the form of methods.

use seamwire_schema::Schema;
use seamwire_schema::model::{Decl, ErrorId, GrantId, Method, Presence, Side, Type, Value};

use crate::Files;
use crate::json_schema::{Definitions, Keywords, documentation, named};

const VERSION: &str = "1.3.2";
/// The code of an error that is declared without one.
const UNNUMBERED: i32 = -32000;

pub(crate) fn generate(schema: &Schema) -> Files {
    let (mut files, name) = (Files::default(), &schema[schema.own_layer()].decl.name);
    files.add(format!("{name}.openrpc.json"), format!("{:#}\n", document(schema)));
    files
}

pub(crate) fn document(schema: &Schema) -> Value {
    let mut writer =
        Writer { schema, definitions: Definitions::new(schema, "#/components/schemas/") };
    let [methods, from_server] = [Side::Client, Side::Server].map(|sender| writer.sent_by(sender));
    let protocol = &schema[schema.own_layer()];
    let mut info: Keywords = vec![
        ("title", protocol.decl.wire_name.as_str().into()),
        ("version", protocol.version.as_str().into()),
    ];
    info.extend(documentation(&protocol.decl).into_iter().filter(|(key, _)| *key == "description"));
    Value::map([
        ("openrpc", VERSION.into()),
        ("info", Value::map(info)),
        ("methods", methods),
        ("x-from-server", from_server),
        ("components", Value::map([("schemas", Value::Map(writer.definitions.used()))])),
    ])
}

struct Writer<'a> {
    schema: &'a Schema,
    definitions: Definitions<'a>,
}

impl Writer<'_> {
    fn sent_by(&mut self, sender: Side) -> Value {
        let (schema, mut all) = (self.schema, Vec::new());
        for method in schema.methods.iter().filter(|method| method.sender == sender) {
            all.push(
                [self.message(&method.decl, &method.params, &method.grants), self.answer(method)]
                    .concat(),
            );
        }
        for each in schema.notifications.iter().filter(|each| each.sender == sender) {
            all.push(self.message(&each.decl, &named(each.params), &each.grants));
        }
        for event in schema.events.iter().filter(|_| sender == Side::Server) {
            all.push(self.message(&event.decl, &named(event.payload), &event.grants));
        }
        Value::List(all.into_iter().map(Value::map).collect())
    }

    /// With no `result` added, this is a notification.
    fn message(&mut self, decl: &Decl, params: &Type, grants: &[GrantId]) -> Keywords {
        let schema = self.schema;
        let fields = schema.record(schema.resolve(params)).map_or(&[][..], |record| &record.fields);
        let is_required = |presence| presence == Presence::Required;
        // OpenRPC lists the required ones first. If that moves any, its order is not that of an array.
        let is_in_order = fields.is_sorted_by_key(|field| !is_required(field.presence));
        let mut fields: Vec<_> = fields.iter().collect();
        fields.sort_by_key(|field| !is_required(field.presence));
        let described = fields.into_iter().map(|field| {
            let mut keywords = vec![("name", field.decl.wire_name.as_str().into())];
            keywords.extend(documentation(&field.decl));
            keywords.push(("required", Value::Bool(is_required(field.presence))));
            keywords.push(("schema", self.definitions.field(field, Vec::new())));
            Value::map(keywords)
        });
        let takes_arrays = is_in_order && schema.wire.option("params").is_none();
        let mut keywords = vec![("name", decl.wire_name.as_str().into())];
        keywords.extend(documentation(decl));
        keywords.push(("paramStructure", if takes_arrays { "either" } else { "by-name" }.into()));
        keywords.push(("params", Value::List(described.collect())));
        let grants: Vec<_> =
            grants.iter().map(|&id| schema[id].wire_name.as_str().into()).collect();
        keywords.extend((!grants.is_empty()).then_some(("x-requires", Value::List(grants))));
        keywords
    }

    fn answer(&mut self, method: &Method) -> Keywords {
        let result = [("name", "result".into()), ("schema", self.definitions.of(&method.result))];
        let errors: Vec<_> = method.throws.iter().map(|&id| self.error(id)).collect();
        let errors = (!errors.is_empty()).then_some(("errors", Value::List(errors)));
        [("result", Value::map(result))].into_iter().chain(errors).collect()
    }

    fn error(&self, id: ErrorId) -> Value {
        let error = &self.schema[id];
        let code = Value::Int(error.code.unwrap_or(UNNUMBERED).into());
        Value::map([("code", code), ("message", error.decl.wire_name.as_str().into())])
    }
}
