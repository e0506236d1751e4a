//! The parser and the checker, and then every generator on what they accept.
#![no_main]

use seamwire_codegen::{Language, Target, generate, package};
use seamwire_fuzz::{compile, seeds};

libfuzzer_sys::fuzz_target!(init: seeds::plant("schema", seeds::schemas()), |input: &[u8]| {
    run(input)
});

fn run(input: &[u8]) {
    let schema = match compile(input) {
        Ok(schema) => schema,
        Err(refusal) => return assert!(refusal.to_string().starts_with("error")),
    };
    let sources = schema.protocols.iter().filter(|each| !each.built_in).map(|each| &*each.source);
    let described = seamwire_schema::compile_described(&Vec::from_iter(sources)).unwrap();
    assert_eq!(described.last().unwrap().digest(), schema.digest());
    assert!(seamwire_schema::diff(&schema, &schema).changes.is_empty());
    // One generator a run, since each takes longer than all of the above.
    let targets = [
        Target::Rust,
        Target::Markdown,
        Target::Html,
        Target::Proto,
        Target::JsonSchema,
        Target::OpenRpc,
    ];
    match input.len() % 10 {
        6 => drop(package(&schema, Language::TypeScript, None)),
        7 => drop(package(&schema, Language::Python, None)),
        8 => drop(package(&schema, Language::Go, None)),
        9 => drop(seamwire_codegen::sample_server(&schema)),
        nth => drop(generate(&schema, targets[nth])),
    }
}
