//! The `build.rs` entry.

use std::path::Path;
use std::{env, process};

use crate::{markdown, rust};

/// Compiles the schema at `path`, relative to the crate's folder, for `seamwire::include_protocol!`.
///
/// It writes `<protocol>.rs` and the reference `<protocol>.md` to `OUT_DIR`, and nothing anywhere else.
/// Cargo runs it again when the schema or a file that it imports changes.
///
/// If the schema has errors, it prints them and ends the build script, which fails the build.
pub fn build(path: impl AsRef<Path>) {
    if let Err(message) = try_build(path.as_ref()) {
        eprintln!("{message}");
        process::exit(1);
    }
}

fn try_build(path: &Path) -> Result<(), String> {
    let out = env::var_os("OUT_DIR")
        .ok_or("error: OUT_DIR is not set; call `seamwire_codegen::build` from build.rs")?;
    let schema = seamwire_schema::compile(path).map_err(|diagnostics| diagnostics.to_string())?;
    // With no such line at all, cargo would run the script after a change to any file of the crate.
    println!("cargo::rerun-if-changed=build.rs");
    for path in &schema.paths {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    let files = [rust::generate(&schema, rust::Form::Included), markdown::generate(&schema)];
    files
        .iter()
        .try_for_each(|files| files.write_to(Path::new(&out)))
        .map_err(|error| format!("error: {error}"))
}
