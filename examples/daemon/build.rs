//! Compiles the schema.

fn main() {
    seamwire_codegen::build("jobs.seam");
}
