//! Compiles the shipped schemas, which `seamwire-schema` embeds.

fn main() {
    // An extension brings its base, so `drive` also writes `ldp`.
    for (feature, schema) in [("LDP", "drive"), ("WAOS", "waos"), ("HYPRUNE", "hyprune")] {
        if std::env::var_os(format!("CARGO_FEATURE_{feature}")).is_some() {
            seamwire_codegen::build(format!("seamwire:{schema}"));
        }
    }
}
