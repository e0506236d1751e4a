//! `compiler SCHEMA OUT`: checks a schema, writes every target that its wire has, and prints its peak memory in MiB.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use seamwire_codegen::{Language, Target, generate, package};

fn main() -> Result<()> {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let (file, out) =
        arguments.next().zip(arguments.next()).context("give a schema and a folder")?;
    let schema = seamwire_schema::compile(file).map_err(|errors| anyhow!("{errors}"))?;
    for target in [Target::Rust, Target::Markdown, Target::Html, Target::Proto, Target::JsonSchema]
    {
        generate(&schema, target)?.write_to(&out.join(format!("{target:?}")))?;
    }
    for language in [Language::TypeScript, Language::Python, Language::Go] {
        package(&schema, language, None)?.write_to(&out.join(format!("{language:?}")))?;
    }
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next());
    println!("{}", peak.context("the system does not tell")?.parse::<f64>()? / 1024.0);
    Ok(())
}
