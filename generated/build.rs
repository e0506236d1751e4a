//! Compiles the shipped schemas, which `seamwire-schema` embeds.

fn main() {
    for schema in ["seamwire:ldp", "seamwire:waos", "seamwire:hyprune"] {
        seamwire_codegen::build(schema);
    }
}
