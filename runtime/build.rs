//! Generates the built-in methods and types of `wire session` from their schema.

fn main() {
    seamwire_codegen::build("seamwire:session");
}
