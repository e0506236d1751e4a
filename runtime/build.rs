//! Generates the built-in methods and types of `wire session` from their schema, and the docs' example.

fn main() {
    seamwire_codegen::build("seamwire:session");
    seamwire_codegen::build("greeter.seam");
}
