//! Each wire is fuzzed through the server that `seamwire new` would write for a schema of the tests.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let (out, mut modules) = (PathBuf::from(env::var("OUT_DIR")?), String::new());
    for name in ["rig", "rig_talk", "calc", "calc_headers", "narrow"] {
        let path = format!("../tests/schemas/{name}.seam");
        seamwire_codegen::build(&path);
        let server = seamwire_codegen::sample_server(&seamwire_schema::compile(path)?);
        modules += &format!("pub mod {name}_app {{\n{server}}}\n");
    }
    Ok(fs::write(out.join("apps.rs"), modules)?)
}
