//! Compiles the shipped schemas, which `seamwire-schema` embeds.

// An extension brings its base, so `drive` also writes `ldp`.
fn main() {
    for schema in ["seamwire:drive", "seamwire:waos", "seamwire:hyprune"] {
        seamwire_codegen::build(schema);
    }
}
