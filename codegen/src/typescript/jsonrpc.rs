//! The client of `wire jsonrpc`.

use seamwire_schema::model::{Method, Side, TypeKind};

use super::client::{Plumbing, by_wire_name, connect};
use super::text::{block, object, quoted, table};
use super::types::Place;
use super::{Home, Package};

const IMPORTS: &str = r#"import { Connection } from "./runtime/jsonrpc/connection.js";
import type { Contract, RequestEntry } from "./runtime/jsonrpc/contract.js";
import { Peer } from "./runtime/jsonrpc/peer.js";
import type { Shape } from "./runtime/values/shapes.js";
"#;

impl Package<'_> {
    pub(super) fn jsonrpc_client(&self) -> String {
        let connection = ("Connection<Protocol>", "new Connection(link)");
        let handlers = self.asked_back().map(|method| (&method.decl, self.handler_type(method)));
        let protocol = block([
            format!("events: {};\n", self.payload_types(self.events().chain(self.told()))),
            format!("requests: {};\n", by_wire_name(handlers)),
        ]);
        let docs =
            "Connects. It throws a `ConnectionError` if it cannot. Close it when you are done.";
        [
            IMPORTS.to_owned(),
            connect(docs, &self.client_name(), "Peer"),
            self.client_class(&Plumbing { link: "Peer", connection }, self.calls(Home::Own)),
            format!("interface Protocol {protocol}\n"),
            format!("const contract: Contract = {};\n", self.jsonrpc_contract()),
        ]
        .join("\n")
    }

    fn asked_back(&self) -> impl Iterator<Item = &Method> {
        self.schema.methods.iter().filter(|method| method.sender == Side::Server)
    }

    fn handler_type(&self, Method { params, result, .. }: &Method) -> String {
        let params = match params.kind {
            TypeKind::Empty => String::new(),
            _ => format!("params: {}", self.spell(params, Place::READ)),
        };
        let result = self.spell(result, Place::SENT);
        format!("({params}) => {result} | Promise<{result}>")
    }

    fn jsonrpc_contract(&self) -> String {
        let option = |name, usual| Some(quoted(self.schema.wire.option(name).unwrap_or(usual)));
        let requests = self.asked_back().map(|Method { decl, params, result, .. }| {
            (
                decl,
                object([
                    ("params", Some(self.shape(params))),
                    ("result", Some(self.shape(result))),
                ]),
            )
        });
        object([
            ("framing", option("framing", "lines")),
            ("errorData", option("error_data", "fields")),
            ("frameBytes", self.limit("frame_bytes", 4 << 20)),
            ("frameSeconds", self.limit("frame_seconds", 10)),
            ("jsonDepth", self.limit("json_depth", 64)),
            ("requestsInFlight", self.limit("requests_in_flight", 64)),
            ("errors", Some(self.error_entries())),
            ("events", Some(self.payload_shapes(self.events().chain(self.told())))),
            ("requests", Some(table("RequestEntry", requests))),
        ])
    }
}
