//! Compiles the awkward schemas, so that building this crate is itself a test of the generator.

use std::path::Path;

use seamwire_schema::names::{self, rust};

/// A function for each call that the site shows in Rust. None is run.
fn calls(path: &str) -> String {
    let schema = seamwire_schema::compile(path).unwrap();
    let own = &schema[schema.own_layer()].decl.name;
    let client = format!("{}::{}", rust::value(own), rust::item(&names::client(own)));
    let is_of_base = |name: &str| {
        let decls = schema
            .methods
            .iter()
            .map(|each| &each.decl)
            .chain(schema.notifications.iter().map(|each| &each.decl));
        decls.filter(|decl| decl.layer != schema.own_layer()).any(|decl| decl.name == name)
    };
    let calls =
        seamwire_codegen::site::calls(&schema).into_iter().filter(|call| !is_of_base(&call.name));
    let function = |call: seamwire_codegen::site::Call| {
        let head =
            format!("async fn call(client: {client}) -> Result<(), Box<dyn std::error::Error>>");
        format!("const _: () = {{ {head} {{\n{}Ok(()) }} }};\n", call.code[0])
    };
    calls.map(function).collect()
}

fn main() {
    let mut all_calls = String::new();
    for name in [
        "names",
        "recursion",
        "prose",
        "shapes",
        "bare",
        "chatty",
        "stamped",
        "probe_more",
        "talk",
        "calc",
        "narrow",
        "calc_headers",
        "lsp",
        "rig",
        "rig_next",
        "rig_rpc",
        "rig_talk",
    ] {
        seamwire_codegen::build(format!("schemas/{name}.seam"));
        all_calls += &calls(&format!("schemas/{name}.seam"));
    }
    std::fs::write(Path::new(&std::env::var("OUT_DIR").unwrap()).join("site-calls.rs"), all_calls)
        .unwrap();
}
