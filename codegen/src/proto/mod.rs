//! The `.proto` file of a protocol on `wire session`: its messages, the wire's own, and the envelope.
//!
//! `seamwire`'s `codec::protobuf` reads and writes these shapes, so the two change together.

mod messages;
mod text;

use seamwire_schema::Schema;
use seamwire_schema::model::{Decl, Method, Role, Type};
use seamwire_schema::names::proto as names;

use self::messages::Writer;
use crate::{Files, NOTICE};

const ENVELOPE: &str = include_str!("envelope.proto");

pub(crate) fn generate(schema: &Schema) -> Files {
    let protocol = &schema[schema.own_layer()];
    let mut writer = Writer::new(schema);
    writer.text.line(format!("// {NOTICE}"));
    writer.text.gap();
    writer.text.line("syntax = \"proto3\";");
    writer.text.gap();
    writer.text.docs(&protocol.decl);
    writer.text.line(format!("package {};", writer.package));
    writer.text.gap();
    writer.text.line(format!(
        "// Open with the line `seamwire/1 protobuf {}`.",
        schema[schema.base_layer()].version
    ));
    writer.declarations(false);

    writer.text.gap();
    writer.text.line("// What every protocol on this wire has.");
    writer.text.open(format!("message {}", names::BUILT_IN));
    ENVELOPE.lines().for_each(|line| writer.text.line(line));
    writer.declarations(true);
    writer.text.close();

    let mut files = Files::default();
    files.add(format!("{}.proto", writer.package), writer.text.finish());
    files
}

impl Writer<'_> {
    fn declarations(&mut self, built_in: bool) {
        let schema = self.schema;
        self.is_in_built_ins = built_in;
        let is_wanted = |decl: &Decl| schema[decl.layer].built_in == built_in;
        let (mut wrapped, mut bodies) = (Vec::new(), Vec::new());
        for method in schema.methods.iter().filter(|method| is_wanted(&method.decl)) {
            bodies.push(self.signature(method, &mut wrapped));
        }
        for each in schema.notifications.iter().filter(|each| is_wanted(&each.decl)) {
            let (name, params) = (&each.decl.wire_name, self.reference(each.params));
            bodies.push(format!("{name}({params}) from {}", each.sender.name()));
        }
        self.text.gap();
        self.text.comment(&bodies.join("\n"));
        for (name, ty) in wrapped {
            self.text.gap();
            self.wrapper(&name, ty);
        }
        // Events, errors' fields and exports travel as JSON text.
        let travels = |role| !matches!(role, Role::Event | Role::Error | Role::Value);
        for (_, def) in
            schema.type_defs().filter(|(_, def)| is_wanted(&def.decl) && travels(def.role))
        {
            self.text.gap();
            self.definition(def);
        }
    }

    /// Names the messages of a method's bodies. One that is no message needs a wrapper.
    fn signature<'m>(&self, method: &'m Method, wrapped: &mut Vec<(String, &'m Type)>) -> String {
        let mut body = |ty: &'m Type, part: &str| {
            self.message_of(ty).unwrap_or_else(|| {
                let name = names::inner(&format!("{}.{part}", method.decl.name));
                wrapped.push((name.clone(), ty));
                name
            })
        };
        let params = body(&method.params, "params");
        let yields = method.yields.as_ref().map(|item| format!(" yields {}", body(item, "item")));
        let result = body(&method.result, "result");
        format!("{}({params}){} -> {result}", method.decl.wire_name, yields.unwrap_or_default())
    }
}
