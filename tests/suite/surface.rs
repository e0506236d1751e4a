//! What is kept for good, held against its record in `tests/surface/`.
//!
//! A release may add to a record, and may change or remove nothing but the words of help.
//! `SNAPSHOTS=overwrite` writes them again.

use std::path::Path;

use snapbox::Data;

use crate::support::process::{cargo, host, program, run};
use crate::support::repository;

const LIBRARIES: [&str; 6] = [
    "seamwire",
    "seamwire-schema",
    "seamwire-codegen",
    "seamwire-protocols",
    "seamwire-drive",
    "seamwire-egui",
];

fn is_as_recorded(file: &str, text: String) {
    let record = Data::read_from(&repository().join("tests/surface").join(file), None).raw();
    snapbox::assert_data_eq!(text, record);
}

/// A derived trait's line says all that its methods would.
fn public_items(json: &Path) -> String {
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build();
    let api = api.expect("if this Rust is newer than `public-api`, update that");
    let mut is_in_trait_impl = false;
    let lines = api.items().map(ToString::to_string).filter(|line| {
        let path = line.split(['(', '<']).next().unwrap();
        let is_member =
            line.starts_with("pub ") && path.contains(" fn ") && path.contains(char::is_uppercase);
        if !is_member && !line.starts_with("pub type ") {
            is_in_trait_impl = line.starts_with("impl") && line.contains(" for ");
        }
        // Of the traits that the compiler implements, these two are the ones that programs lean on.
        let is_unpromised = ["Freeze", "Unpin", "UnwindSafe", "StructuralPartialEq"]
            .iter()
            .any(|name| line.contains(&format!("{name} for ")));
        !(is_unpromised || is_member && is_in_trait_impl)
    });
    // The modules of other crates move between their releases.
    let paths = regex_lite::Regex::new(r"\b(?:core|alloc|std|serde_core|tokio)::(?:[a-z_0-9]+::)*")
        .unwrap();
    lines.map(|line| paths.replace_all(&line, "").into_owned() + "\n").collect()
}

#[test]
fn the_rust_api() {
    let mut doc = cargo(repository());
    doc.args(["doc", "--locked", "--no-deps", "--all-features", "--features=eframe/x11"]);
    doc.args(LIBRARIES.map(|name| format!("--package={name}")));
    doc.env("RUSTDOC", repository().join("scripts/rustdoc-unstable"));
    // This is also what holds the doc comments to rustdoc's lints.
    run(doc.env("RUSTDOCFLAGS", "-D warnings -Z unstable-options --output-format json")).success();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("doc");
    for name in LIBRARIES {
        is_as_recorded(
            &format!("{name}.txt"),
            public_items(&folder.join(name.replace('-', "_") + ".json")),
        );
    }
}

fn help(program: &Path, verbs: &[&str]) -> String {
    let own =
        run(std::process::Command::new(program).args(verbs).arg("--help")).success().to_owned();
    let listed = own
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let below = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    let below =
        below.filter(|verb| *verb != "help").map(|verb| help(program, &[verbs, &[verb]].concat()));
    format!("──── {}\n{own}\n{}", verbs.join(" "), below.collect::<String>())
}

#[test]
fn the_commands_help() {
    for path in [program("seamwire"), host("seamwire-waos"), host("seamwire-hyprune")] {
        is_as_recorded(
            &format!("help-{}.txt", path.file_name().unwrap().display()),
            help(&path, &[]),
        );
    }
}

#[test]
fn the_shipped_digests() {
    let line = |name: &str| {
        let schema = seamwire_schema::compile(repository().join(format!("{name}.seam"))).unwrap();
        let (own, mut text) =
            (schema.own_layer(), format!("{name} contract {}\n", schema.digest()));
        if schema.wire.kind() == seamwire_schema::model::WireKind::Session {
            text += &format!(
                "{name} schema {}\n{name} exports {}\n",
                schema.schema_digest(),
                schema.export_schema_digest(own)
            );
        }
        text
    };
    let names = [
        "schema/ldp",
        "schema/drive",
        "schema/waos",
        "schema/hyprune",
        "examples/counter/counter",
        "tests/schemas/shapes",
    ];
    is_as_recorded("digests.txt", names.map(line).concat());
}
