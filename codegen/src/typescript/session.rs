//! The client of `wire session`.

use seamwire_schema::model::{Export, ExportKind, Type, TypeKind};

use super::client::{Plumbing, by_wire_name, connect};
use super::text::{block, list, object, quoted, table};
use super::types::Place;
use super::{Home, Package};

const IMPORTS: &str = r#"import { BuiltIn } from "./built-in.js";
import { Connection } from "./runtime/session/connection.js";
import type { Contract, ExportEntry } from "./runtime/session/contract.js";
import { Session } from "./runtime/session/session.js";
import type { Shape } from "./runtime/values/shapes.js";
"#;

impl Package<'_> {
    pub(super) fn session_client(&self) -> String {
        let connection = ("Connection<Protocol>", "new Connection(link, new BuiltIn(link))");
        let exports = self.schema.exports.iter().map(|each| match whole(each) {
            // `void` is for what a function returns.
            Type { kind: TypeKind::Empty, .. } => (&each.decl, "undefined".to_owned()),
            ty => (&each.decl, self.spell(&ty, Place::READ)),
        });
        let protocol = block([
            format!("events: {};\n", self.payload_types(self.events())),
            format!("notifications: {};\n", self.payload_types(self.told())),
            format!("exports: {};\n", by_wire_name(exports)),
            "builtIn: BuiltIn;\n".to_owned(),
        ]);
        let docs = "Opens a session. It throws a `ConnectionError` if it cannot. Close it when you are done.";
        [
            IMPORTS.to_owned(),
            connect(docs, &self.client_name(), "Session"),
            self.client_class(&Plumbing { link: "Session", connection }, self.calls(Home::Own)),
            format!("interface Protocol {protocol}\n"),
            format!("const contract: Contract = {};\n", self.session_contract()),
        ]
        .join("\n")
    }

    pub(super) fn built_in_client(&self) -> String {
        let own = format!(
            "readonly #link: Session;\n\nconstructor(link: Session) {}\n",
            block(["this.#link = link;\n".to_owned()])
        );
        let members: Vec<_> = [own].into_iter().chain(self.calls(Home::BuiltIn)).collect();
        let import = "import type { Session } from \"./runtime/session/session.js\";";
        format!("{import}\n\nexport class BuiltIn {}\n", block([members.join("\n")]))
    }

    fn session_contract(&self) -> String {
        let (schema, base) = (self.schema, self.schema.base_layer());
        let extensions = schema.layers().filter(|&layer| layer > base).map(|layer| &schema[layer]);
        let extensions =
            extensions.map(|each| quoted(&format!("{}/{}", each.decl.wire_name, each.version)));
        let controls = schema
            .methods
            .iter()
            .filter(|each| each.concurrent && self.home(&each.decl) == Home::BuiltIn);
        let exports = schema.exports.iter().map(|export| {
            let (kind, shape) = (quoted(export.kind.name()), self.shape(&whole(export)));
            (&export.decl, object([("kind", Some(kind)), ("shape", Some(shape))]))
        });
        let members = [
            ("version", schema[base].version.clone()),
            ("digest", quoted(&schema.contract_digest(base))),
            ("extensions", list("[", extensions, "]")),
            ("controls", list("[", controls.map(|each| quoted(&each.decl.wire_name)), "]")),
            ("errors", self.error_entries()),
            ("events", self.payload_shapes(self.events())),
            ("notifications", self.payload_shapes(self.told())),
            ("exports", table("ExportEntry", exports)),
        ];
        object(members.map(|(key, value)| (key, Some(value))))
    }
}

/// The type of all that an export holds.
fn whole(export: &Export) -> Type {
    match export.kind {
        ExportKind::Collection => TypeKind::List(Box::new(export.ty.clone())).into(),
        ExportKind::Value | ExportKind::Derived => export.ty.clone(),
    }
}
