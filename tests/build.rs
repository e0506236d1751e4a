//! Compiles the awkward schemas, so that building this crate is itself a test of the generator.

fn main() {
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
    }
}
