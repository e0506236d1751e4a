//! Turns the schema into Rust.

fn main() {
    seamwire_codegen::build("counter.seam");
}
